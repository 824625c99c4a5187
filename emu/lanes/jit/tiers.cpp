#include "emu/lanes/jit/tiers.h"

#include <algorithm>

#include "emu/lanes/jit/emit.h"
#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::lanes::jit {

std::optional<Tiers::Compiled> Tiers::compile(const Block& block) const {
  const unsigned width = host_vector_lanes();
  if (width < 8) return std::nullopt;
  Compiled compiled;
  std::vector<Graph> graphs;
  for (uint32_t first = block.first_step, end = first; first < block.end_step; first = end) {
    while (end < block.end_step && can_compile(program_, end, width)) ++end;
    // A mask or a scalar is quicker on its own kernel, which takes a whole chunk at once.
    const auto steps = std::span(program_.steps).subspan(first, end - first);
    const auto on_vectors = [](const Step& step) {
      return step.dst.is_vector() || step.src[0].is_vector() || step.src[1].is_vector();
    };
    if (std::ranges::any_of(steps, on_vectors)) {
      graphs.push_back(build_graph(program_, first, end, width));
      compiled.steps.push_back({.origin = steps.back().origin});
      continue;
    }
    end = std::max(end, first + 1);
    compiled.steps.insert(compiled.steps.end(), &program_.steps[first],
                          program_.steps.data() + end);
  }
  const std::optional<HostCode> code = graphs.empty() ? std::nullopt : emit(graphs, width);
  if (!code) return std::nullopt;
  compiled.memory = code->memory;
  auto kernel = code->kernels.begin();
  for (Step& step : compiled.steps) {
    if (step.kernel == nullptr) step.kernel = *kernel++;
  }
  return compiled;
}

std::span<const Step> Tiers::warm(uint32_t block, uint32_t runs_before_compiling) {
  const Block& source = program_.blocks[block];
  std::span<const Step> steps(program_.steps.data() + source.first_step,
                              source.end_step - source.first_step);
  Tier& tier = blocks_[block];
  if (tier.runs.fetch_add(1, std::memory_order_relaxed) < runs_before_compiling) return steps;

  // Another thread goes on with the kernels in the meantime.
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || tier.first.load() != nullptr) return steps;
  if (std::optional<Compiled> compiled = compile(source))
    steps = compiled_.emplace_back(std::move(*compiled)).steps;
  tier.count = steps.size();
  tier.first.store(steps.data(), std::memory_order_release);
  return steps;
}

}  // namespace lockstep::emu::lanes::jit

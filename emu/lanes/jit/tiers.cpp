#include "emu/lanes/jit/tiers.h"

#include <algorithm>

#include "emu/lanes/jit/emit.h"
#include "emu/lanes/kernels/inline_loads.h"
#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::lanes::jit {
namespace {

// The step is followed by its compiled code, by its loads, of which there are `under`, and by steps
// that do the same work without that code. All these are `detail` steps.
void run_with_loads(const Step& step, Frame& frame) {
  const Step& compiled = (&step)[1];
  const std::span loads(&compiled + 1, step.under);
  LoadSite sites[kMaxInlineLoads];
  frame.skipped_steps = 1 + loads.size();
  for (size_t i = 0; i < loads.size(); ++i) {
    if (!open_inline_load(loads[i], frame, sites[i])) return;
  }
  frame.sites = sites;
  frame.loaded_outside = false;
  compiled.kernel(compiled, frame);
  frame.sites = nullptr;
  for (size_t i = 0; i < loads.size(); ++i) close_inline_load(loads[i], frame, sites[i]);
  frame.skipped_steps = step.detail;
}

// Cuts a block into kernels of its own and graphs. A graph's place has a step with no kernel.
class Cutter {
 public:
  Cutter(const Program& program, unsigned width) : program_(program), width_(width) {}

  void cut(uint32_t first, uint32_t end, bool with_loads) {
    while (first < end) {
      uint32_t last = end_of_run(first, end, with_loads);
      // What makes a mask for all lanes would keep the vectors from skipping any.
      uint32_t begin = first;
      while (begin < last && makes_whole_mask(begin)) ++begin;
      while (last > begin && makes_whole_mask(last - 1)) --last;
      if (!is_worth_a_graph(begin, last)) {
        last = std::max(last, first + 1);
        while (last < end && makes_whole_mask(last)) ++last;
        begin = last;
      }
      add_others(first, begin);
      if (begin < last) add_run(begin, last);
      first = last;
    }
  }

  std::vector<Step> steps;
  std::vector<Graph> graphs;

 private:
  static bool is_on_vectors(const Step& step) {
    return step.dst.is_vector() || step.src[0].is_vector() || step.src[1].is_vector();
  }

  uint32_t end_of_run(uint32_t first, uint32_t end, bool with_loads) const {
    unsigned loads = 0;
    for (uint32_t step = first; step < end; ++step) {
      if (with_loads && loads < kMaxInlineLoads && can_inline_load(program_, first, step)) {
        ++loads;
        continue;
      }
      // A load's faults are reported after its run, and only for lanes that were covered.
      const bool discards = program_.infos[step].code == Code::kMaskOp &&
                            program_.steps[step].dst.offset < kFixedMasks;
      if (!can_compile(program_, step, width_) || (loads != 0 && discards)) return step;
    }
    return end;
  }

  void add_run(uint32_t first, uint32_t end) {
    add(build_graph(program_, first, end, width_), end);
    const size_t place = steps.size() - 1;
    steps[place].under = graphs.back().loads;
    if (steps[place].under == 0) return;
    steps[place].kernel = run_with_loads;
    steps.emplace_back();
    for (uint32_t step = first; step < end; ++step) {
      if (program_.infos[step].code == Code::kLoad) steps.push_back(program_.steps[step]);
    }
    cut(first, end, false);
    steps[place].detail = steps.size() - 1 - place;
  }

  bool makes_whole_mask(uint32_t index) const {
    const Step& step = program_.steps[index];
    const Code code = program_.infos[index].code;
    return code == Code::kAny || (step.under == kAllMask && !is_on_vectors(step) &&
                                  (code == Code::kMaskOp || code == Code::kCompare));
  }

  bool is_worth_a_graph(uint32_t first, uint32_t end) const {
    const auto is_arithmetic = [](const StepInfo& info) { return info.code == Code::kAlu; };
    return std::ranges::any_of(std::span(program_.steps).subspan(first, end - first),
                               is_on_vectors) ||
           (end > first + 1 &&
            std::ranges::all_of(std::span(program_.infos).subspan(first, end - first),
                                is_arithmetic));
  }

  void add(Graph graph, uint32_t end) {
    graphs.push_back(std::move(graph));
    steps.push_back({.origin = program_.steps[end - 1].origin});
  }

  void add_others(uint32_t first, uint32_t end) {
    while (first < end) {
      uint32_t last = first;
      while (last < end && can_compile_on_whole_masks(program_, last)) ++last;
      if (last == first) {
        steps.push_back(program_.steps[last++]);
      } else {
        add(build_mask_graph(program_, first, last), last);
      }
      first = last;
    }
  }

  const Program& program_;
  unsigned width_;
};

}  // namespace

std::optional<Tiers::Compiled> Tiers::compile(const Block& block) const {
  const unsigned width = host_vector_lanes();
  if (width < 8) return std::nullopt;
  Cutter cutter(program_, width);
  cutter.cut(block.first_step, block.end_step, true);
  Compiled compiled{std::move(cutter.steps)};
  const std::vector<Graph>& graphs = cutter.graphs;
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

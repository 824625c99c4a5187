#include "harness/script/bare/bare.h"

#include <algorithm>
#include <numeric>

#include "harness/script/bare/constants.h"
#include "harness/script/bare/draft.h"
#include "harness/script/shaders/interface.h"
#include "harness/script/shaders/shaders.h"
#include "harness/script/shaders/varyings.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;
using spv::BuiltIn;

constexpr uint32_t kInvocationsInARow = 128;
constexpr uint32_t kInvocationsInASide = 16;
// A shader with more descriptors gets one set of inputs, since making several would take too long.
constexpr uint64_t kMostDescriptorsVaried = 128;

spirv::Specializations constants_of(const ShaderStage& stage) {
  spirv::Specializations constants;
  for (const Specialization& constant : stage.specializations)
    constants[constant.id] = constant.bits;
  return constants;
}

uint32_t count_sets(const Subject& subject) {
  uint64_t descriptors = 0;
  for (const frontend::Binding& binding : subject.reflection.bindings) descriptors += binding.count;
  if (descriptors > kMostDescriptorsVaried) return 1;
  const Demands& demands = subject.demands;
  const isa::Stage stage = subject.reflection.stage;
  if (!demands.decides()) return stage == isa::Stage::kCompute ? 2 : Seeded::kKindsOfSet;
  const uint32_t sets = stage == isa::Stage::kCompute ? kUsualSets / 2 : kUsualSets;
  return demands.has_cases() ? 2 * sets : sets;
}

// A square of invocations for a kernel that has two dimensions, and otherwise a row. There are two
// workgroups at least, unless they are large or an array is too short for them.
Grid grid_of(Subject& kernel) {
  const auto [x, y, z] = kernel.reflection.workgroup_size;
  Demands& demands = kernel.demands;
  Grid grid{.workgroup = x, .has_barrier = demands.uses(spv::Op::OpControlBarrier)};
  grid.is_square = (demands.of_built_in(BuiltIn::GlobalInvocationId, 1).has(Demand::kUsed) ||
                    demands.of_built_in(BuiltIn::WorkgroupId, 1).has(Demand::kUsed)) &&
                   std::lcm(x, y) <= kInvocationsInARow * 2;
  const uint32_t step = grid.is_square ? std::lcm(x, y) : x;
  const uint32_t wanted = grid.is_square ? kInvocationsInASide : kInvocationsInARow;
  uint64_t steps = std::max(divide_up(wanted, step), step <= 2 * wanted ? 2U : 1U);
  steps = std::min({steps,
                    (uint64_t{demands.of_built_in(BuiltIn::GlobalInvocationId).largest} + 1) / step,
                    uint64_t{demands.of_built_in(BuiltIn::WorkgroupId).largest} + 1});
  grid.extent = std::max<uint64_t>(steps, 1) * step;
  return grid;
}

// A kernel that never reads its workgroup's number gets one workgroup, since two would race.
std::array<uint32_t, 3> workgroups(Subject& kernel, const Grid& grid) {
  const auto [x, y, z] = kernel.reflection.workgroup_size;
  const auto count = [&](uint32_t axis, uint32_t size) {
    const bool is_read =
        kernel.demands.of_built_in(BuiltIn::GlobalInvocationId, axis).has(Demand::kUsed) ||
        kernel.demands.of_built_in(BuiltIn::WorkgroupId, axis).has(Demand::kUsed);
    return is_read ? grid.extent / size : 1;
  };
  return {count(0, x), grid.is_square ? count(1, y) : 1, 1};
}

class Builder {
 public:
  Builder(std::vector<Shader> shaders, const LoadOptions& options, bool will_run)
      : draft_{will_run, Seeded(options.seed), Tokens("", shaders[0].file, 0, Dialect::kVkRunner)} {
    test_.path = shaders[0].file;
    test_.has_invented_inputs = true;
    check_constant_ids(shaders, options, will_run);
    for (Shader& shader : shaders) add_shader(std::move(shader), options);
    mix_in_preprocessing(test_, options);
    std::ranges::sort(pipeline_.stages, {}, &ShaderStage::stage);
  }

  Test build() {
    auto& [vertex, fragment, compute] = subjects_;
    Subject& subject = compute ? *compute : fragment ? *fragment : *vertex;
    if (draft_.will_run) draft_.sets = count_sets(subject);
    draft_.seeded.grid = compute ? grid_of(subject) : Grid{kImageExtent, 1, fragment.has_value()};
    if (vertex) declare_attributes(draft_, vertex->reflection);
    if (fragment) attach_outputs(draft_, *fragment);
    if (fragment && !vertex) prepare_fragments(draft_, *fragment);
    std::vector<Binding> outputs;
    if (vertex && !fragment) outputs.push_back(prepare_vertices(draft_, *vertex));

    for (uint32_t& set = draft_.seeded.set; set < draft_.sets; ++set) {
      pipeline_.bindings = outputs;
      for (std::optional<Subject>& each : subjects_) {
        if (each) bind_resources(draft_, *each);
      }
      if (compute) {
        add_command(Dispatch{.groups = workgroups(subject, draft_.seeded.grid)});
      } else {
        add_command(vertex ? draw_vertices(draft_, *vertex) : draw_fragments(draft_, *fragment));
      }
    }
    // A recording is of no use once the same seed gives other inputs.
    for (const Resource& resource : test_.resources) mix_in(resource.contents);
    return std::move(test_);
  }

 private:
  void mix_in(const Bytes& bytes) {
    test_.mix_into_fingerprint({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  }

  void add_command(auto command) {
    for (std::optional<Subject>& subject : subjects_) {
      if (!subject) continue;
      for (const spirv::Variable& variable : subject->module.used_variables()) {
        if (variable.storage != spv::StorageClass::PushConstant) continue;
        Bytes own = fill_block(draft_.seeded, subject->demands, variable.pointee);
        if (own.size() > command.push_constants.size()) command.push_constants = std::move(own);
      }
    }
    mix_in(command.push_constants);
    if (draft_.seeded.set != 0) pipeline_.variant_of = PipelineId(0);
    command.pipeline = test_.add(pipeline_);
    test_.commands.push_back({1, std::move(command)});
  }

  void add_shader(Shader shader, const LoadOptions& options) {
    ShaderStage stage{ShaderId(test_.shaders.size()), shader.stage.value_or(isa::Stage::kCompute),
                      shader.name, specialize(shader, options)};
    for (const Specialization& constant : stage.specializations)
      test_.mix_into_fingerprint(fmt::format("{}={}", constant.id, constant.bits));
    test_.mix_into_fingerprint(
        fmt::format("{} {} {}", options.seed, stage.entry_point, shader.source));
    const Shader& added = test_.shaders.emplace_back(std::move(shader));
    auto reflection = reflect(test_, stage);
    if (!reflection)
      throw Error(reflection.error().kind(),
                  fmt::format("{}: {}", added.file, reflection.error().what()));
    if (draft_.will_run && (reflection->device_address.read || reflection->device_address.written))
      draft_.tokens.refuse("a shader with device addresses without a script");
    if (static_cast<size_t>(stage.stage) >= subjects_.size())
      draft_.tokens.refuse("geometry and tessellation shaders without a script");
    subjects_[static_cast<size_t>(stage.stage)].emplace(added, stage,
                                                        std::move(reflection).value());
    pipeline_.stages.push_back(stage);
  }

  Draft draft_;
  Test& test_ = draft_.test;
  Pipeline& pipeline_ = draft_.pipeline;
  std::array<std::optional<Subject>, 3> subjects_;  // By isa::Stage.
};

}  // namespace

Subject::Subject(const Shader& shader, const ShaderStage& stage, frontend::Reflection reflection)
    : reflection(std::move(reflection)),
      module(shader.spirv, spirv::model_of(stage.stage), stage.entry_point, constants_of(stage)) {}

bool shows_nothing(const Test& test, std::span<const Bytes> contents) {
  for (size_t i = 0; i < contents.size(); ++i) {
    if (!contents[i].empty() && contents[i] != test.resources[i].contents) return false;
  }
  return true;
}

Test test_around(Shader shader, const LoadOptions& options) {
  return Builder({std::move(shader)}, options, true).build();
}

Test pipeline_around(std::vector<Shader> shaders, const LoadOptions& options) {
  const bool is_pair = shaders.size() == 2 && shaders[0].stage != shaders[1].stage &&
                       shaders[0].stage != isa::Stage::kCompute &&
                       shaders[1].stage != isa::Stage::kCompute;
  if (shaders.size() != 1 && !is_pair)
    invalid("a pipeline is one shader, or a vertex and a fragment shader");
  if (is_pair) {
    const size_t vertex = shaders[0].stage == isa::Stage::kVertex ? 0 : 1;
    match_varyings(shaders[vertex], shaders[1 - vertex]);
  }
  return Builder(std::move(shaders), options, false).build();
}

}  // namespace lockstep::harness::script

#include "harness/script/bare/bare.h"

#include <algorithm>

#include "compiler/frontend/reflect.h"
#include "harness/script/bare/constants.h"
#include "harness/script/bare/draft.h"
#include "harness/script/shaders.h"
#include "support/bits.h"

namespace lockstep::harness::script {
namespace {

namespace frontend = compiler::frontend;

constexpr uint32_t kInvocations = 256;

// A square of invocations for a workgroup of two dimensions, and otherwise a row.
std::array<uint32_t, 3> workgroups(const frontend::Reflection& shader) {
  const auto [x, y, z] = shader.workgroup_size;
  if (y == 1) return {divide_up(kInvocations, x * z), 1, 1};
  return {divide_up(kImageExtent / 2, x), divide_up(kImageExtent / 2, y), 1};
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
  }

  Test build() {
    const auto& [vertex, fragment, compute] = stages_;
    Bytes push_constants;
    std::ranges::sort(pipeline_.stages, {}, &ShaderStage::stage);
    for (const ShaderStage& stage : pipeline_.stages) {
      const frontend::Reflection& shader = *stages_[static_cast<size_t>(stage.stage)];
      if (draft_.will_run && (shader.device_address.read || shader.device_address.written))
        draft_.tokens.refuse("a shader with device addresses without a script");
      bind_resources(draft_, test_[stage.shader], shader);
      Bytes own = draft_.seeded.fill_block(shader.push_constants, draft_.largest_uniform);
      if (own.size() > push_constants.size()) push_constants = std::move(own);
    }
    // A recording is of no use once the same seed gives other inputs.
    for (const Resource& resource : test_.resources) {
      test_.mix_into_fingerprint(
          {reinterpret_cast<const char*>(resource.contents.data()), resource.contents.size()});
    }
    if (compute) {
      test_.commands.push_back(
          {1, Dispatch{test_.add(pipeline_), push_constants, workgroups(*compute)}});
      return std::move(test_);
    }
    Draw draw = vertex ? feed_vertices(draft_, *vertex) : feed_fragments(draft_, *fragment);
    fragment ? attach_outputs(draft_, *fragment) : show_outputs(draft_, *vertex);
    std::ranges::sort(pipeline_.stages, {}, &ShaderStage::stage);
    draw.pipeline = test_.add(pipeline_);
    draw.push_constants = push_constants;
    test_.commands.push_back({1, Clear{pipeline_.framebuffer}});
    test_.commands.push_back({1, draw});
    return std::move(test_);
  }

 private:
  void add_shader(Shader shader, const LoadOptions& options) {
    ShaderStage stage{ShaderId(test_.shaders.size()), shader.stage.value_or(isa::Stage::kCompute),
                      shader.name};
    stage.specializations = specialize(shader, options);
    std::vector<compiler::Specialization> constants;
    for (const Specialization& constant : stage.specializations) {
      constants.push_back({constant.id, constant.bits});
      test_.mix_into_fingerprint(fmt::format("{}={}", constant.id, constant.bits));
    }
    auto reflection = frontend::reflect(shader.spirv, stage.stage, stage.entry_point, constants);
    if (!reflection)
      throw Error(reflection.error().kind(),
                  fmt::format("{}: {}", shader.file, reflection.error().what()));
    // Any integer may pick a descriptor, and one past the end of an array means nothing.
    for (const frontend::Binding& binding : reflection->bindings) {
      if (binding.count > 1)
        draft_.largest_uniform = std::min<uint64_t>(draft_.largest_uniform, binding.count - 1);
    }
    stages_[static_cast<size_t>(stage.stage)] = std::move(reflection).value();
    test_.mix_into_fingerprint(
        fmt::format("{} {} {}", options.seed, stage.entry_point, shader.source));
    test_.shaders.push_back(std::move(shader));
    pipeline_.stages.push_back(stage);
  }

  Draft draft_;
  Test& test_ = draft_.test;
  Pipeline& pipeline_ = draft_.pipeline;
  std::array<std::optional<frontend::Reflection>, 3> stages_;  // By isa::Stage.
};

}  // namespace

Test test_around(Shader shader, const LoadOptions& options) {
  return Builder({std::move(shader)}, options, true).build();
}

Test pipeline_around(std::vector<Shader> shaders, const LoadOptions& options) {
  const bool is_pair = shaders.size() == 2 && shaders[0].stage != shaders[1].stage &&
                       shaders[0].stage != isa::Stage::kCompute &&
                       shaders[1].stage != isa::Stage::kCompute;
  if (shaders.size() != 1 && !is_pair)
    invalid("a pipeline is one shader, or a vertex and a fragment shader");
  return Builder(std::move(shaders), options, false).build();
}

}  // namespace lockstep::harness::script

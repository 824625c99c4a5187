// Any text gets an error that blames the text, or else a test. Empty modules stand in for its
// shaders, since glslang is not ours to fuzz.
#include "compiler/frontend/source/source.h"
#include "harness/script/check.h"
#include "harness/script/common.h"

namespace {

const std::vector<uint32_t>& empty_module(std::optional<lockstep::isa::Stage> stage) {
  using lockstep::isa::Stage;
  const auto compile = [](Stage each) {
    const char* layout = each == Stage::kControl      ? "layout(vertices = 1) out;"
                         : each == Stage::kEvaluation ? "layout(quads) in;"
                         : each == Stage::kGeometry
                             ? "layout(points) in; layout(points, max_vertices = 1) out;"
                             : "";
    const std::string text = fmt::format("#version 450\n{} void main() {{}}", layout);
    return lockstep::compiler::frontend::compile_glsl(text, each, {}).value();
  };
  static const std::array modules{compile(Stage::kVertex),     compile(Stage::kFragment),
                                  compile(Stage::kCompute),    compile(Stage::kControl),
                                  compile(Stage::kEvaluation), compile(Stage::kGeometry)};
  return modules[static_cast<size_t>(stage.value_or(Stage::kCompute))];
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep;
  using namespace lockstep::harness::script;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  // What a script that names other files does is not decided by its bytes.
  if (text.find("FILE") != text.npos) return -1;
  for (const Dialect dialect : {Dialect::kAmber, Dialect::kVkRunner}) {
    const auto test = attempt([&] {
      Test read{.path = "fuzz"};
      if (dialect == Dialect::kAmber && text.starts_with("#!amber")) {
        read_amber(text, read);
      } else {
        read_vkrunner(text, dialect, read);
      }
      for (Shader& shader : read.shaders) shader.spirv = empty_module(shader.stage);
      check_test(read);
      return read;
    });
    LOCKSTEP_ASSERT(test || test.error().kind() != Error::Kind::kInternal);
  }
  return 0;
}

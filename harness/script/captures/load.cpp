// From a capture and its data to a test.
#include <algorithm>

#include "compiler/frontend/source/source.h"
#include "harness/script/captures/capture.h"
#include "harness/script/check.h"
#include "harness/script/shaders/embedded_source.h"

namespace lockstep::harness::script {
namespace {

Shader load_module(const Capture::Stage& stage, const DataFolder& data, const std::string& path) {
  const std::string name(isa::name(stage.stage.stage));
  Shader shader{
      .name = name, .stage = stage.stage.stage, .language = Language::kSpirvBinary, .file = path};
  std::string assembly;
  for (const std::string& line : stage.assembly) assembly += line + '\n';
  const std::string origin = fmt::format("the {} shader", name);
  shader.spirv = assembly.empty()
                     ? compiler::frontend::load_spirv(data.get(stage.module), origin).value()
                     : compiler::frontend::assemble_spirv(assembly, {.file = origin}).value();
  EmbeddedSource source = embedded_source(shader.spirv);
  if (!source.file.empty()) shader.file = std::move(source.file);
  if (!source.text.empty()) shader.language = Language::kGlsl;
  shader.source = std::move(source.text);
  return shader;
}

Resource load_resource(const Capture::Memory& memory, const DataFolder& data) {
  Resource resource = memory.resource;
  if (const TexelFormat* format = find_format(resource.type.format))
    resource.type = format->data_type();
  if (memory.pieces.empty()) return resource;
  const std::vector<uint64_t>& last = memory.pieces.back().runs;
  resource.contents.resize(last.end()[-2] + last.back());
  for (const auto& [file, runs] : memory.pieces) {
    const Bytes bytes = data.get(file);
    size_t used = 0;
    for (size_t i = 0; i < runs.size(); used += runs[i + 1], i += 2) {
      if (runs[i + 1] > bytes.size() - used)
        invalid("the runs of '{}' are longer than their file", resource.name);
      std::copy_n(bytes.data() + used, runs[i + 1], resource.contents.data() + runs[i]);
    }
  }
  return resource;
}

void fill(Test& test, Capture capture) {
  const DataFolder data(test.path);
  test.requirements.features = std::move(capture.features);
  // A negative viewport, and a dispatch that starts elsewhere, need no less.
  test.requirements.api_version = VK_API_VERSION_1_1;
  test.samplers = std::move(capture.samplers);
  for (Capture::Stage& stage : capture.stages) {
    stage.stage.shader = ShaderId(test.shaders.size());
    test.shaders.push_back(load_module(stage, data, test.path));
    capture.pipeline.stages.push_back(stage.stage);
  }
  for (const Capture::Memory& memory : capture.memories) {
    const ResourceId id = test.add(load_resource(memory, data));
    for (WriteAddress address : memory.addresses) {
      address.resource = id;
      test.commands.push_back({1, address});
    }
  }
  Framebuffer cleared = capture.pipeline.framebuffer;
  cleared.colours.clear();
  if (cleared.depth_stencil && test.samples_of(cleared) > 1)
    test.commands.push_back({1, Clear{cleared, {}, capture.multisampled_start}});
  std::visit(
      [&](auto& launch) {
        launch.pipeline = test.add(capture.pipeline);
        test.commands.push_back({1, std::move(launch)});
      },
      capture.launch);
}

}  // namespace

Test load_capture(std::string_view text, const std::string& path) {
  Capture capture = parse_capture(text, path);
  Test test{.path = path};
  // The same launch may come at another time in the next run of its program.
  capture.origin.clear();
  test.mix_into_fingerprint(to_text(capture));
  try {
    fill(test, std::move(capture));
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: cannot read this capture: {}", path, error.what()));
  }
  check_test(test);
  return test;
}

}  // namespace lockstep::harness::script

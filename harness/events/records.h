// What the events of compiling and running a shader say, as values that last and can be sent.
#pragma once

#include <string>
#include <tuple>
#include <vector>

#include "harness/protocol/extension.h"
#include "isa/common/listing.h"
#include "isa/common/target.h"

namespace lockstep::harness::events {

struct Figure {
  std::string name;
  uint64_t value = 0;

  auto fields() { return std::tie(name, value); }
};

struct CompiledShader {
  isa::Stage stage = isa::Stage::kCompute;
  isa::Code code;
  std::vector<protocol::SourceLine> lines;
  std::vector<Figure> figures;

  auto fields() { return std::tie(stage, code, lines, figures); }
};

// One stage's part in one draw or dispatch.
struct ShaderRun {
  isa::Stage stage = isa::Stage::kCompute;
  std::vector<Figure> counts;
  std::vector<Figure> busy;
  std::vector<Figure> stalls;
  std::string limit;
  std::vector<protocol::Profile::Instruction> instructions;  // Those that ran.
  std::vector<protocol::Profile::Span> timeline;

  uint64_t count(std::string_view name) const;
  auto fields() { return std::tie(stage, counts, busy, stalls, limit, instructions, timeline); }
};

// Of kCompiled, and of kExecuted.
CompiledShader compiled_shader(const protocol::Event& event);
ShaderRun shader_run(const protocol::Event& event);

}  // namespace lockstep::harness::events

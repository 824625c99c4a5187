// Any text gets an error, or else IR. Valid IR prints as text that parses to the same.
#include "compiler/ir/text.h"
#include "compiler/ir/validate.h"
#include "support/error.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep;
  using namespace lockstep::compiler;
  auto text = attempt([&] {
    const ir::Shader shader = ir::parse({reinterpret_cast<const char*>(data), size});
    ir::validate(shader, ir::Form::kFrontEnd);
    return ir::print(shader);
  });
  if (text) LOCKSTEP_ASSERT(ir::print(ir::parse(text.value())) == text.value());
  return 0;
}

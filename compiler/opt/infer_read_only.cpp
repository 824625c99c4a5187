#include <algorithm>

#include "compiler/opt/cost.h"
#include "compiler/opt/passes.h"

namespace lockstep::compiler::opt {

using namespace ir;

// Any two bindings may be the same memory, so one store anywhere rules out all of them.
void infer_read_only(Shader& shader) {
  const auto writes = [](const Instruction& each) { return writes_device_memory(each.op); };
  if (std::ranges::any_of(shader.instructions, writes)) return;
  for (Instruction& load : shader.instructions) {
    if (load.op == Op::kLoadBuffer || load.op == Op::kLoadGlobal) {
      auto memory = load.as<Memory>();
      memory.access |= kReadOnly;
      load.immediate = to_immediate(memory);
    } else if (load.op == Op::kImageLoad) {
      auto image = load.as<Image>();
      image.access |= kReadOnly;
      load.immediate = to_immediate(image);
    }
  }
}

}  // namespace lockstep::compiler::opt

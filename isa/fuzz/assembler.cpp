// Any text gets an error that blames the text, or else code.
#include "isa/isa.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep;
  const auto code = isa::assemble(isa::Target::LOCKSTEP_FUZZ_TARGET,
                                  {reinterpret_cast<const char*>(data), size}, "fuzz.s");
  LOCKSTEP_ASSERT(code || code.error().kind() != Error::Kind::kInternal);
  return 0;
}

// Any bytes get an error, or else text that assembles to the same text.
#include "isa/isa.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace lockstep::isa;
  constexpr Target kTarget = Target::LOCKSTEP_FUZZ_TARGET;
  auto listing = disassemble(kTarget, {data, size});
  if (!listing) return 0;
  const std::string text = to_text(listing.value());
  LOCKSTEP_ASSERT(
      to_text(disassemble(kTarget, assemble(kTarget, text, "fuzz.s").value()).value()) == text);
  return 0;
}

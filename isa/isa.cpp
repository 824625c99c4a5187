#include "isa/isa.h"

#include "isa/adreno/text.h"
#include "isa/gcn/text.h"

namespace lockstep::isa {

Result<Listing> disassemble(Target target, [[maybe_unused]] CodeView code) {
  return attempt([&]() -> Listing {
    switch (target) {
      case Target::kAdreno: return adreno::disassemble(code);

      case Target::kGcn: return gcn::disassemble(code);

      case Target::kGen: break;
    }
    unsupported("no disassembler for {}", name(target));
  });
}

Result<Code> assemble(Target target, [[maybe_unused]] std::string_view text,
                      [[maybe_unused]] std::string_view file) {
  return attempt([&]() -> Code {
    switch (target) {
      case Target::kAdreno: return adreno::assemble(text, file);

      case Target::kGcn: return gcn::assemble(text, file);

      case Target::kGen: break;
    }
    unsupported("no assembler for {}", name(target));
  });
}

}  // namespace lockstep::isa

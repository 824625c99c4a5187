#include "isa/isa.h"

#include "isa/adreno/text.h"
#include "isa/gcn/text.h"
#include "isa/gen/text.h"

namespace lockstep::isa {

Result<Listing> disassemble(Target target, CodeView code) {
  return attempt([&] {
    switch (family(target)) {
      case Family::kAdreno: return adreno::disassemble(code, adreno::model(target));
      case Family::kGcn: return gcn::disassemble(code, target);
      case Family::kGen: break;
    }
    return gen::disassemble(code, gen::model(target));
  });
}

Result<Code> assemble(Target target, std::string_view text, std::string_view file,
                      SourceLines* lines) {
  return attempt([&] {
    switch (family(target)) {
      case Family::kAdreno: return adreno::assemble(text, file, lines, adreno::model(target));
      case Family::kGcn: return gcn::assemble(text, file, lines, target);
      case Family::kGen: break;
    }
    return gen::assemble(text, file, lines, gen::model(target));
  });
}

}  // namespace lockstep::isa

#include "isa/isa.h"

#include "isa/adreno/text.h"
#include "isa/gcn/text.h"
#include "isa/gen/text.h"

namespace lockstep::isa {

Result<Listing> disassemble(Target target, CodeView code) {
  constexpr std::array kDisassemblers{adreno::disassemble, gcn::disassemble, gen::disassemble};
  return attempt([&] { return kDisassemblers[static_cast<int>(family(target))](code); });
}

Result<Code> assemble(Target target, std::string_view text, std::string_view file,
                      SourceLines* lines) {
  constexpr std::array kAssemblers{adreno::assemble, gcn::assemble, gen::assemble};
  return attempt([&] { return kAssemblers[static_cast<int>(family(target))](text, file, lines); });
}

}  // namespace lockstep::isa

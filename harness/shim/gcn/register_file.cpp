#include "harness/shim/gcn/register_file.h"

#include "emu/raster/draw.h"
#include "isa/gcn/graphics_registers.h"

namespace lockstep::harness::shim::gcn {

using namespace isa::gcn::regs;

std::vector<uint32_t> RegisterFile::row(uint32_t first, unsigned count) const {
  std::vector<uint32_t> words(count);
  for (unsigned i = 0; i < count; ++i) words[i] = (*this)[first + 4 * i];
  return words;
}

// Of the defaults in Mesa's ac_shadowed_regs.c, these are the ones that a draw reads here.
void RegisterFile::clear_state() {
  clear(kFirstContextRegister, kFirstUconfigRegister);
  const auto put = [&](isa::Field field, uint32_t value) {
    set(field.word, (*this)[field.word] | value << field.first);
  };
  for (const uint32_t scissor :
       {pa::kScreenScissor, pa::kWindowScissor, pa::kGenericScissor, pa::kViewportScissor}) {
    put(pa::kScissorX + (scissor + 4), emu::raster::kMaxFramebufferSize);
    put(pa::kScissorY + (scissor + 4), emu::raster::kMaxFramebufferSize);
  }
  for (const isa::Field field : {pa::kClipRule, pa::kAaMask}) put(field, low_bits(field.count));
  for (const isa::Field field :
       {pa::kClipDisable, pa::kDxClipSpaceDef, pa::kFace, pa::kPixCenter,
        db::kOpVal + db::kFront.ref_mask, db::kOpVal + db::kBack.ref_mask}) {
    put(field, 1);
  }
  put(spi::kNumInterp, 2);
  set(cb::kTargetMask, ~0u);
  set(cb::kShaderMask, ~0u);
  set(pa::kViewportZMax, float_bits(1));
}

}  // namespace lockstep::harness::shim::gcn

// Where the channels of texels go. Swizzles are settled once for a call, and a channel that nobody
// wants is not computed.
#if defined(LOCKSTEP_TEXTURE_OUTPUTS) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_TEXTURE_OUTPUTS
#undef LOCKSTEP_TEXTURE_OUTPUTS
#else
#define LOCKSTEP_TEXTURE_OUTPUTS
#endif

#include "emu/texture/convert-inl.h"
#include "emu/texture/texture.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::texture::HWY_NAMESPACE {

class Outputs {
 public:
  HWY_INLINE Outputs(const Surface& surface, const ChannelsOut& out)
      : surface_(surface), out_(out) {
    for (unsigned c = 0; c < 4; ++c) {
      if (out[c] != nullptr && is_stored(c) && rows[source(c)] == nullptr) rows[source(c)] = out[c];
    }
  }

  // Once `rows` are written: makes the outputs that are constants, or repeat another.
  HWY_INLINE void finish(Masks masks) const {
    for (unsigned c = 0; c < 4; ++c) {
      const uint32_t* const from = is_stored(c) ? rows[source(c)] : nullptr;
      if (out_[c] == nullptr || out_[c] == from) continue;
      const isa::Swizzle swizzle = surface_.swizzles[c];
      const bool is_one = swizzle == isa::Swizzle::kOne || swizzle == isa::Swizzle::kAlpha;
      const Ints constant = is_one ? one_in(surface_.format) : ints(0);
      for_each_vector(masks, [&](unsigned first, uint64_t bits) HWY_ATTR {
        store_lanes(from != nullptr ? load_ints(from, first) : constant, bits, out_[c], first);
      });
    }
  }

  ChannelsOut rows{};  // By the format's channel.

 private:
  unsigned source(unsigned c) const { return static_cast<unsigned>(surface_.swizzles[c]); }
  bool is_stored(unsigned c) const {
    return source(c) < 4 && surface_.format.channels[source(c)].bits != 0;
  }

  const Surface& surface_;
  const ChannelsOut& out_;
};

}  // namespace lockstep::emu::texture::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

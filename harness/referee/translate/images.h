// The instructions on images and texel buffers.
#pragma once

#include "harness/referee/translate/atomics.h"
#include "harness/referee/translate/sampling.h"

namespace lockstep::harness::referee {

class Images {
 public:
  using Lookup = std::function<Item(uint32_t id)>;

  Images(Emitter& e, const spirv::Module& module, Handles& handles, Subgroups& quads,
         Monitor& monitor)
      : e_(e), module_(module), handles_(handles), quads_(quads), monitor_(monitor) {}

  // Nothing for an instruction that is not on an image.
  std::optional<Scalars> translate(const spirv::Instruction& in, const Lookup& item_of);

  // A texel's pointer is its image, with the coordinates and the sample after the handle.
  static Item texel_pointer(Item image, const Scalars& coordinates, const Scalar& sample);
  Scalar atomic(const Item& pointer, AtomicRequest request);

 private:
  // The optional operands, by their bit.
  struct Extras {
    const Scalars* find(spv::ImageOperandsShift which) const;

    uint32_t mask = 0;
    std::map<spv::ImageOperandsShift, Scalars> operands;
  };

  struct Texel {
    emu::lanes::ImageAccess access;
    Location location;
    Value mark;
  };

  static Extras read_extras(const spirv::Instruction& in, size_t first, const Lookup& item_of);
  const spirv::Type& image_type(const Item& image) const;
  emu::lanes::ImageAccess access_to(emu::lanes::ImageOp op, const Item& image);
  Texel find_texel(emu::lanes::ImageOp op, const Item& image, Scalars coordinates,
                   const Extras& extras);
  Mask is_outside(const Item& image, const Texel& texel);
  Site site_of(const Item& image, Use use, const Extras& extras) const;
  Scalars results(uint32_t type, const std::array<Value, 4>& words, Value mark,
                  const Sampler* sampler);

  Scalars sample(const spirv::Instruction& in, spv::Op op, const Lookup& item_of);
  Scalars fetch(const spirv::Instruction& in, const Lookup& item_of);
  void write(const spirv::Instruction& in, const Lookup& item_of);
  Scalars query(const spirv::Instruction& in, const Lookup& item_of);

  Emitter& e_;
  const spirv::Module& module_;
  Handles& handles_;
  Subgroups& quads_;
  Monitor& monitor_;
};

}  // namespace lockstep::harness::referee

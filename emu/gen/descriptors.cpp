#include "emu/gen/descriptors.h"

#include "emu/gen/fixed_function.h"
#include "isa/gen/message.h"
#include "support/error.h"

namespace lockstep::emu::gen {
namespace {

constexpr uint32_t kSurfaceStateAlignment = sizeof(SurfaceState);
constexpr uint32_t kSamplerTableAlignment = 32;

bool is_bindless(const Sender& sender) {
  return extract_bits(sender.send.descriptor, 0, 8) == kBindlessSurface;
}

// A binding table index, or a bindless state's offset in bytes.
Value surface_key(Sender& sender, Value descriptor) {
  lanes::Builder& b = sender.b;
  if (!is_bindless(sender)) return b.op(Op::kAnd, descriptor, b.constant(0xFF));
  const Value number = b.op(Op::kShrU, sender.extended_descriptor(), b.constant(12));
  return b.op(Op::kMul, number, b.constant(kSurfaceStateAlignment));
}

SurfaceState read_surface(const lanes::Lookup& lookup, bool bindless) {
  const uint32_t key = lookup.key[0];
  if (!bindless) {
    return bound_surface(lookup.memory,
                         {.surface_state_base = lookup.address_at(uniform::kSurfaceStateBase),
                          .binding_table = lookup.uniforms[uniform::kBindingTable]},
                         key);
  }
  SurfaceState state;
  lookup.memory.read(lookup.address_at(uniform::kBindlessBase) + key, state);
  return state;
}

}  // namespace

lanes::Resource<isa::BufferView> find_buffer(Sender& sender, Value descriptor) {
  return {{surface_key(sender, descriptor)},
          [bindless = is_bindless(sender)](const lanes::Lookup& lookup) {
            const lanes::Texels surface = decode_surface(read_surface(lookup, bindless));
            if (const auto* buffer = std::get_if<isa::BufferView>(&surface)) return *buffer;
            if (std::get<isa::ImageView>(surface).format) {
              invalid("an untyped message names an image");
            }
            return isa::BufferView{};
          }};
}

lanes::Resource<lanes::Texels> find_texels(Sender& sender, Value descriptor) {
  return {{surface_key(sender, descriptor)},
          [bindless = is_bindless(sender)](const lanes::Lookup& lookup) {
            return decode_surface(read_surface(lookup, bindless));
          }};
}

lanes::Resource<lanes::Texels> find_texels_for_typed_read(Sender& sender, Value descriptor) {
  lanes::Resource<lanes::Texels> texels = find_texels(sender, descriptor);
  texels.resolve = [resolve = texels.resolve,
                    &model = sender.thread.program.model](const lanes::Lookup& lookup) {
    lanes::Texels surface = resolve(lookup);
    const auto as_read = [&](auto& view) {
      const isa::Format format = typed_read_format(view.format, model);
      if (format != view.format) view.swizzles = isa::kIdentitySwizzles;
      view.format = format;
    };
    std::visit(as_read, surface);
    return surface;
  };
  return texels;
}

lanes::Resource<isa::Sampler> find_sampler(Sender& sender, Value descriptor, bool compares) {
  lanes::Builder& b = sender.b;
  const Value table =
      sender.send.has_header() ? sender.payload_dword(0, 3) : b.uniform(uniform::kSamplerTable);
  const Value number = b.op(Op::kExtractU, descriptor, b.constant(8), b.constant(4));
  return {{table, number}, [compares](const lanes::Lookup& lookup) {
            const isa::GpuAddress states = lookup.address_at(uniform::kDynamicStateBase);
            SamplerState state;
            lookup.memory.read(states + (lookup.key[0] & ~(kSamplerTableAlignment - 1)) +
                                   lookup.key[1] * sizeof(SamplerState),
                               state);
            isa::Sampler sampler = decode_sampler(state);
            sampler.compare_enabled = compares;
            sampler.divides_cube_directions = false;
            if (sampler.reaches_border()) {
              sampler.border = isa::Border::kCustom;
              lookup.memory.read(states + border_color_offset(state), sampler.border_color);
            }
            return sampler;
          }};
}

std::vector<Value> load_surface_state(Sender& sender, Value descriptor, unsigned words) {
  lanes::Builder& b = sender.b;
  const unsigned base_word =
      is_bindless(sender) ? uniform::kBindlessBase : uniform::kSurfaceStateBase;
  lanes::Access access{.address = {b.uniform(base_word), b.uniform(base_word + 1)},
                       .offset = surface_key(sender, descriptor)};
  const Mask under = b.either(sender.mask(0), sender.mask(1));
  if (!is_bindless(sender)) {
    access.offset =
        b.op(Op::kShlAdd, access.offset, b.constant(2), b.uniform(uniform::kBindingTable));
    access.offset =
        b.op(Op::kAndNot, b.load(access, 1, under)[0], b.constant(kSurfaceStateAlignment - 1));
  }
  std::vector<Value> state;
  for (; state.size() < words; access.immediate += 4) state.push_back(b.load(access, 1, under)[0]);
  return state;
}

}  // namespace lockstep::emu::gen

// Hands an image step's lanes to the texture unit.
#include "emu/lanes/kernels/atomics.h"
#include "emu/lanes/kernels/binding.h"
#include "emu/lanes/kernels/float_mode.h"
#include "emu/lanes/kernels/kernels.h"

namespace lockstep::emu::lanes {
namespace {

[[gnu::noinline]] BoundImage resolve(const ImageAccess& access, const Worker& worker,
                                     std::span<const uint32_t> key) {
  const size_t image_words = access.image.key.size();
  const Texels texels =
      access.image.resolve({key.first(image_words), worker.uniforms, worker.memory});
  BoundImage bound;
  if (const auto* buffer = std::get_if<isa::BufferView>(&texels)) {
    bound = {{*buffer, worker.memory.find(buffer->address)}, {}, 1, false, true, buffer->address};
  } else {
    const auto& view = std::get<isa::ImageView>(texels);
    constexpr std::array kDimensions{1u, 2u, 3u, 2u};
    const unsigned faces = view.dimension == isa::Dimension::kCube ? 6 : 1;
    bound = {{view, worker.memory.find(view.address)},
             {},
             kDimensions[static_cast<int>(view.dimension)],
             view.dimension != isa::Dimension::k3D && (view.arrayed || view.layers > faces),
             false,
             view.address};
    if (view.format && bound.surface.empty()) {
      invalid("the image at {:#x} is not all mapped", raw(view.address));
    }
  }
  if (access.sampler.resolve) {
    bound.sampler =
        access.sampler.resolve({key.subspan(image_words), worker.uniforms, worker.memory});
  }
  return bound;
}

// One step, on lanes that share their descriptors.
class Request {
 public:
  // `masks` are of the chunks from `first_chunk` on.
  Request(const Step& step, Frame& frame, const BoundImage& image, unsigned first_chunk,
          texture::Masks masks)
      : step_(step),
        frame_(frame),
        operands_(frame.program->operand_lists[step.detail]),
        access_(frame.program->tables.images[operands_.entry]),
        image_(image),
        first_chunk_(first_chunk),
        masks_(masks) {}

  [[gnu::noinline, gnu::flatten]] void run() {
    const texture::Surface& surface = image_.surface;
    texture::ChannelsOut out{};
    for (size_t c = 0; c < std::min(out.size(), operands_.dst.size()); ++c) {
      if (operands_.dst[c].present()) out[c] = frame_.chunk(operands_.dst[c], first_chunk_);
    }
    switch (access_.op) {
      case ImageOp::kSample:
        return texture::sample(surface, image_.sampler, sampling(), masks_, out);
      case ImageOp::kGather:
        return texture::gather(surface, image_.sampler, sampling(), access_.gather_component,
                               masks_, out);
      case ImageOp::kQueryLod:
        return texture::query_lod(surface, image_.sampler, sampling(), masks_, out);
      case ImageOp::kQuerySize: return query_size(out);
      case ImageOp::kQuerySamples: return query_samples(out[0]);
      case ImageOp::kFetch: return fetch(out);
      case ImageOp::kStore: return store();
      case ImageOp::kAtomic: return atomic();
    }
  }

 private:
  // Calls `visit(index of the mask, its first lane in the request)` for each that has a lane.
  template <class Visit>
  void for_each_mask(const Visit& visit) const {
    for (unsigned i = 0; i < masks_.size(); ++i) {
      if (masks_[i] != 0) visit(i, i * kChunkLanes);
    }
  }

  // Null if the step has no such source.
  const uint32_t* source(unsigned index) {
    const Operand operand = operands_.src[index];
    if (!operand.present()) return nullptr;
    if (operand.is_vector()) return frame_.chunk(operand, first_chunk_);
    const size_t words = operand.chunk_stride == 0 ? masks_.size() * kChunkLanes : kChunkLanes;
    for (size_t first = 0; first < masks_.size() * kChunkLanes; first += words) {
      fill_words(&widened_[index][first], words,
                 *frame_.chunk(operand, first_chunk_ + first / kChunkLanes));
    }
    return widened_[index].data();
  }

  // The same for a source that may as well be absent when it is a constant zero.
  const uint32_t* unless_zero(unsigned index) {
    const Operand operand = operands_.src[index];
    return operand.chunk_stride == 0 && *frame_.chunk(operand, 0) == 0 ? nullptr : source(index);
  }

  bool is_cube() const { return image_.surface.dimension == isa::Dimension::kCube; }

  texture::SampleRequest sampling() {
    texture::SampleRequest request;
    if (frame_.listening)
      request.on_taps = [this](unsigned i, const texture::Taps& taps) { tell(i, taps); };
    const unsigned dimensions = is_cube() ? 3 : image_.dimensions;
    for (unsigned i = 0; i < dimensions; ++i) {
      request.coordinates[i] = source(kCoordinates + i);
      request.offsets[i] = unless_zero(kOffsets + i);
      if (!access_.ddx[0]) continue;
      request.ddx[i] = source(kDdx + i);
      request.ddy[i] = source(kDdy + i);
    }
    request.cube_faces = is_cube() && access_.cube_by_face;
    if (image_.layered && !request.cube_faces) request.layer = source(kCoordinates + dimensions);
    request.lod = unless_zero(access_.lod ? kLod : kBias);
    request.min_lod = source(kMinLod);
    request.reference = source(kReference);
    if (access_.lod || access_.ddx[0]) {
      request.lod_mode = access_.lod ? texture::LodMode::kExplicit : texture::LodMode::kGradients;
    }
    return request;
  }

  const uint32_t* coordinate_with_offset(unsigned axis) {
    const uint32_t* coordinate = source(kCoordinates + axis);
    const uint32_t* offset = unless_zero(kOffsets + axis);
    if (offset == nullptr || coordinate == nullptr) return offset != nullptr ? offset : coordinate;
    auto& sum = widened_[kDdx + axis];
    for (unsigned lane = 0; lane < masks_.size() * kChunkLanes; ++lane)
      sum[lane] = coordinate[lane] + offset[lane];
    return sum.data();
  }

  texture::TexelRequest texels() {
    texture::TexelRequest request{.x = coordinate_with_offset(0)};
    if (image_.dimensions >= 2) request.y = coordinate_with_offset(1);
    if (image_.dimensions == 3) request.slice = coordinate_with_offset(2);
    if (image_.layered || is_cube()) request.slice = source(kCoordinates + image_.dimensions);
    request.level = unless_zero(kLod);
    request.sample = source(kSample);
    return request;
  }

  void query_size(const texture::ChannelsOut& out) {
    const uint32_t* const levels = unless_zero(kLod);
    for_each_mask([&](unsigned i, unsigned first) {
      texture::query_size(image_.surface, texture::lanes_from(levels, first), masks_[i],
                          texture::lanes_from(out, first));
      if (is_cube() && out[2] != nullptr)
        for_each_bit(masks_[i], [&](unsigned lane) { out[2][first + lane] /= 6; });
    });
  }

  void query_samples(uint32_t* out) {
    const uint32_t samples = image_.surface.empty() ? 0 : image_.surface.samples;
    for_each_mask([&](unsigned i, unsigned first) {
      for_each_bit(out != nullptr ? masks_[i] : 0,
                   [&](unsigned lane) { out[first + lane] = samples; });
    });
  }

  void check_bounds(unsigned i, uint64_t inside) {
    // The first may be a helper, which does not count.
    for_each_bit(masks_[i] & ~inside, [&](unsigned lane) {
      frame_.group->reporter().report_outside_image(step_, (first_chunk_ + i) * kChunkLanes + lane);
    });
  }

  void tell(unsigned i, const texture::Taps& taps) {
    using enum AccessEvent::Kind;
    AccessEvent event{.kind = access_.op == ImageOp::kAtomic  ? kAtomic
                              : access_.op == ImageOp::kStore ? kWrite
                                                              : kRead,
                      .route = AccessEvent::Route::kImage,
                      .instruction = access_.instruction,
                      .origin = step_.origin,
                      .chunk = first_chunk_ + i,
                      .lanes = taps.lanes,
                      .repeated = taps.lanes & told_[i],
                      .address = raw(image_.address),
                      .bytes = image_.surface.format.bytes};
    std::array<uint32_t, kChunkLanes> offsets;
    if (image_.is_buffer) {
      offsets.fill(0);
      texture::locate(image_.surface, {.x = taps.x[0]}, taps.lanes, offsets.data());
      event.route = AccessEvent::Route::kTexelBuffer;
      event.offsets = offsets.data();
    } else {
      event.surface = &image_.surface;
      event.taps = &taps;
    }
    told_[i] |= taps.lanes;
    frame_.group->reporter().tell(event);
  }

  void tell(unsigned i, const texture::TexelRequest& request, uint64_t inside) {
    while (frame_.listening && inside != 0) {
      texture::Taps taps{inside,
                         0,
                         0,
                         {request.x, request.x},
                         {request.y, request.y},
                         {request.slice, request.slice},
                         request.sample};
      if (request.level != nullptr) {
        taps.level = request.level[std::countr_zero(inside)];
        taps.lanes &= lanes_holding(frame_, operands_.src[kLod], first_chunk_ + i, taps.level);
      }
      tell(i, taps);
      inside &= ~taps.lanes;
    }
  }

  void fetch(const texture::ChannelsOut& out) {
    const texture::TexelRequest request = texels();
    LaneBits inside;
    texture::load(image_.surface, request, masks_, out, inside.data());
    for_each_mask([&](unsigned i, unsigned first) {
      check_bounds(i, inside[i]);
      if (frame_.listening) tell(i, request.from_lane(first), inside[i]);
    });
  }

  void store() {
    const texture::ChannelsIn in{source(kImageData), source(kImageData + 1), source(kImageData + 2),
                                 source(kImageData + 3)};
    const texture::TexelRequest all = texels();
    // Vulkan defines a store outside the image: it has no effect.
    for_each_mask([&](unsigned i, unsigned first) {
      const texture::TexelRequest request = all.from_lane(first);
      tell(i, request,
           texture::store(image_.surface, request, masks_[i], texture::lanes_from(in, first)));
    });
  }

  AtomicPlaces locate(unsigned i, const texture::TexelRequest& request) {
    std::array<uint32_t, kChunkLanes> offsets;
    const uint64_t inside = texture::locate(image_.surface, request, masks_[i], offsets.data());
    check_bounds(i, inside);
    tell(i, request, inside);
    AtomicPlaces places{};
    for_each_bit(inside,
                 [&](unsigned lane) { places[lane] = image_.surface.base + offsets[lane]; });
    return places;
  }

  void atomic() {
    const Operand* data = &operands_.src[kImageData];
    const texture::TexelRequest request = texels();
    for_each_mask([&](unsigned i, unsigned first) {
      if (!image_.surface.empty() &&
          image_.surface.format.bytes != (data[kDataHigh].present() ? 8 : 4)) {
        throw Fault{"descriptor.invalid", "is an atomic on texels of another size",
                    first_lane(first_chunk_ + i, masks_[i])};
      }
      run_atomics(step_, frame_, first_chunk_ + i, masks_[i], access_.atomic.op,
                  locate(i, request.from_lane(first)), data, !frame_.program->ordered);
    });
  }

  const Step& step_;
  Frame& frame_;
  const OperandList& operands_;
  const ImageEntry& access_;
  const BoundImage& image_;
  unsigned first_chunk_;
  texture::Masks masks_;
  LaneBits told_{};
  alignas(64) std::array<std::array<uint32_t, kGroupLanes>, kImageKey> widened_;
};

// The place among a step's bindings for the descriptor that a lane names.
uint32_t slot_of(const Frame& frame, std::span<const Operand> key, unsigned chunk, uint64_t lanes) {
  uint32_t hash = 0;
  for (const Operand word : key)
    hash = (hash + frame.lane(word, chunk, std::countr_zero(lanes))) * 0x9e37'79b1;
  return hash >> (32 - ImageBindings::kSlotBits);
}

[[gnu::flatten]] void access_image(const Step& step, Frame& frame) {
  static_assert(kChunks <= texture::kMaxMasks);
  const OperandList& operands = frame.program->operand_lists[step.detail];
  const ImageAccess& access = frame.program->tables.images[operands.entry];
  Worker& worker = frame.group->worker();
  ImageBindings& bindings = worker.images[operands.entry];
  const auto key = std::span(operands.src).subspan(kImageKey);
  const LaneBits enabled = frame.masks[step.under] & frame.running;
  const ScopedFloatMode texture_unit_mode;
  const auto run = [&](unsigned first_chunk, texture::Masks masks) {
    Request(step, frame, *bindings.last->resolved, first_chunk, masks).run();
  };
  if (bindings.last != nullptr && is_bound(frame, key, *bindings.last)) return run(0, enabled);

  const auto find = [&](std::span<const uint32_t> words) { return resolve(access, worker, words); };
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    for (uint64_t lanes = enabled[chunk]; lanes != 0;) {
      auto& slot = bindings.slots[slot_of(frame, key, chunk, lanes)];
      bindings.last = &slot;
      const uint64_t same = bind_first_lane(frame, key, chunk, lanes, slot, find);
      run(chunk, {&same, 1});
      lanes &= ~same;
    }
  }
}

}  // namespace

Kernel image_kernel() { return access_image; }

}  // namespace lockstep::emu::lanes

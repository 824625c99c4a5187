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

// One step, on the lanes of one chunk that share their descriptors.
class Request {
 public:
  Request(const Step& step, Frame& frame, const BoundImage& image, unsigned chunk, uint64_t lanes)
      : step_(step),
        frame_(frame),
        operands_(frame.program->operand_lists[step.detail]),
        access_(frame.program->tables.images[operands_.entry]),
        image_(image),
        chunk_(chunk),
        lanes_(lanes) {}

  void run() {
    const texture::Surface& surface = image_.surface;
    const auto channel = [&](unsigned c) { return frame_.chunk(operands_.dst[c], chunk_); };
    const texture::ChannelsOut out{channel(0), channel(1), channel(2), channel(3)};
    switch (access_.op) {
      case ImageOp::kSample:
        return texture::sample(surface, image_.sampler, sampling(), lanes_, out);
      case ImageOp::kGather:
        return texture::gather(surface, image_.sampler, sampling(), access_.gather_component,
                               lanes_, out);
      case ImageOp::kQueryLod:
        return texture::query_lod(surface, image_.sampler, sampling(), lanes_, out);
      case ImageOp::kQuerySize: return query_size(out);
      case ImageOp::kQuerySamples:
        return for_each_bit(
            lanes_, [&](unsigned lane) { out[0][lane] = surface.empty() ? 0 : surface.samples; });
      case ImageOp::kFetch: return fetch(out);
      case ImageOp::kStore: return store();
      case ImageOp::kAtomic: return atomic();
    }
  }

 private:
  // Null if the step has no such source.
  const uint32_t* source(unsigned index) {
    const Operand operand = operands_.src[index];
    if (!operand.present()) return nullptr;
    const uint32_t* words = frame_.chunk(operand, chunk_);
    if (operand.is_vector()) return words;
    fill_words(widened_[index].data(), kChunkLanes, *words);
    return widened_[index].data();
  }

  bool is_cube() const { return image_.surface.dimension == isa::Dimension::kCube; }

  texture::SampleRequest sampling() {
    texture::SampleRequest request;
    if (frame_.listening) request.on_taps = [this](const texture::Taps& taps) { tell(taps); };
    const unsigned dimensions = is_cube() ? 3 : image_.dimensions;
    for (unsigned i = 0; i < dimensions; ++i) {
      request.coordinates[i] = source(kCoordinates + i);
      request.offsets[i] = source(kOffsets + i);
      if (!access_.ddx[0]) continue;
      request.ddx[i] = source(kDdx + i);
      request.ddy[i] = source(kDdy + i);
    }
    request.cube_faces = is_cube() && access_.cube_by_face;
    if (image_.layered && !request.cube_faces) request.layer = source(kCoordinates + dimensions);
    request.lod = source(access_.lod ? kLod : kBias);
    request.min_lod = source(kMinLod);
    request.reference = source(kReference);
    if (access_.lod || access_.ddx[0]) {
      request.lod_mode = access_.lod ? texture::LodMode::kExplicit : texture::LodMode::kGradients;
    }
    return request;
  }

  const uint32_t* coordinate_with_offset(unsigned axis) {
    const uint32_t* coordinate = source(kCoordinates + axis);
    const uint32_t* offset = source(kOffsets + axis);
    if (offset == nullptr || coordinate == nullptr) return offset != nullptr ? offset : coordinate;
    auto& sum = widened_[kDdx + axis];
    for (unsigned lane = 0; lane < kChunkLanes; ++lane) sum[lane] = coordinate[lane] + offset[lane];
    return sum.data();
  }

  texture::TexelRequest texels() {
    texture::TexelRequest request{.x = coordinate_with_offset(0)};
    if (image_.dimensions >= 2) request.y = coordinate_with_offset(1);
    if (image_.dimensions == 3) request.slice = coordinate_with_offset(2);
    if (image_.layered || is_cube()) request.slice = source(kCoordinates + image_.dimensions);
    request.level = source(kLod);
    request.sample = source(kSample);
    return request;
  }

  void query_size(const texture::ChannelsOut& out) {
    texture::query_size(image_.surface, source(kLod), lanes_, out);
    if (is_cube()) for_each_bit(lanes_, [&](unsigned lane) { out[2][lane] /= 6; });
  }

  void check_bounds(uint64_t inside) {
    // The first may be a helper, which does not count.
    for_each_bit(lanes_ & ~inside, [&](unsigned lane) {
      frame_.group->reporter().report_outside_image(step_, chunk_ * kChunkLanes + lane);
    });
  }

  void tell(const texture::Taps& taps) {
    using enum AccessEvent::Kind;
    AccessEvent event{.kind = access_.op == ImageOp::kAtomic  ? kAtomic
                              : access_.op == ImageOp::kStore ? kWrite
                                                              : kRead,
                      .route = AccessEvent::Route::kImage,
                      .instruction = access_.instruction,
                      .origin = step_.origin,
                      .chunk = chunk_,
                      .lanes = taps.lanes,
                      .repeated = taps.lanes & told_,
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
    told_ |= taps.lanes;
    frame_.group->reporter().tell(event);
  }

  void tell(const texture::TexelRequest& request, uint64_t inside) {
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
        taps.lanes &= lanes_holding(frame_, operands_.src[kLod], chunk_, taps.level);
      }
      tell(taps);
      inside &= ~taps.lanes;
    }
  }

  void fetch(const texture::ChannelsOut& out) {
    const texture::TexelRequest request = texels();
    const uint64_t inside = texture::load(image_.surface, request, lanes_, out);
    check_bounds(inside);
    tell(request, inside);
  }

  AtomicPlaces locate() {
    const texture::TexelRequest request = texels();
    std::array<uint32_t, kChunkLanes> offsets;
    const uint64_t inside = texture::locate(image_.surface, request, lanes_, offsets.data());
    check_bounds(inside);
    tell(request, inside);
    AtomicPlaces places{};
    for_each_bit(inside,
                 [&](unsigned lane) { places[lane] = image_.surface.base + offsets[lane]; });
    return places;
  }

  void store() {
    const texture::ChannelsIn in{source(kImageData), source(kImageData + 1), source(kImageData + 2),
                                 source(kImageData + 3)};
    // Vulkan defines a store outside the image: it has no effect.
    const texture::TexelRequest request = texels();
    tell(request, texture::store(image_.surface, request, lanes_, in));
  }

  void atomic() {
    const Operand* data = &operands_.src[kImageData];
    if (!image_.surface.empty() &&
        image_.surface.format.bytes != (data[kDataHigh].present() ? 8 : 4)) {
      throw Fault{"descriptor.invalid", "is an atomic on texels of another size",
                  first_lane(chunk_, lanes_)};
    }
    run_atomics(step_, frame_, chunk_, lanes_, access_.atomic.op, locate(), data,
                !frame_.program->ordered);
  }

  const Step& step_;
  Frame& frame_;
  const OperandList& operands_;
  const ImageEntry& access_;
  const BoundImage& image_;
  unsigned chunk_;
  uint64_t lanes_;
  uint64_t told_ = 0;
  std::array<std::array<uint32_t, kChunkLanes>, kImageKey> widened_;
};

[[gnu::flatten]] void access_image(const Step& step, Frame& frame) {
  const OperandList& operands = frame.program->operand_lists[step.detail];
  const ImageAccess& access = frame.program->tables.images[operands.entry];
  Worker& worker = frame.group->worker();
  Binding<BoundImage>& binding = worker.images[operands.entry];
  const auto key = std::span(operands.src).subspan(kImageKey);
  const bool bound = is_bound(frame, key, binding);
  const ScopedFloatMode texture_unit_mode;
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    for (uint64_t lanes = frame.enabled(step, chunk); lanes != 0;) {
      const auto find = [&](std::span<const uint32_t> words) {
        return resolve(access, worker, words);
      };
      const uint64_t same =
          bound ? lanes : bind_first_lane(frame, key, chunk, lanes, binding, find);
      Request(step, frame, *binding.resolved, chunk, same).run();
      lanes &= ~same;
    }
  }
}

}  // namespace

Kernel image_kernel() { return access_image; }

}  // namespace lockstep::emu::lanes

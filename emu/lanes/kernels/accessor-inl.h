// Turns the addresses of a memory step's lanes into offsets within windows of host memory, so that
// the spaces differ in nothing else. Highway includes this once for each host target.
#if defined(LOCKSTEP_LANES_ACCESSOR_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_LANES_ACCESSOR_INL_H
#undef LOCKSTEP_LANES_ACCESSOR_INL_H
#else
#define LOCKSTEP_LANES_ACCESSOR_INL_H
#endif

#include "emu/lanes/kernels/binding.h"
#include "emu/lanes/kernels/inline_loads.h"
#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {

inline uint64_t find_word(const Frame& frame, Operand operand, unsigned chunk, uint32_t word) {
  const Source words(frame, operand);
  uint64_t bits = 0;
  for (size_t lane = 0; lane < kChunkLanes; lane += kWidth) {
    bits |= bits_of(words.load(chunk, lane) == splat(word)) << lane;
  }
  return bits;
}

inline constexpr uint32_t kMaxWindowBytes = 0x7fff'f000;

// Some lanes of a chunk, and where they reach.
struct Window {
  alignas(64) uint32_t offsets[kChunkLanes];  // From `base`.
  uint8_t* base;
  uint64_t address;        // That of `base`, for the GPU.
  uint32_t readable;       // From `base`: all may be read, though not all is in bounds.
  uint32_t limit;          // Of a lane's slice.
  const uint32_t* slices;  // Where each lane's slice starts, or null for 0.
  const isa::BufferView* view;
  uint32_t word_stride;  // Bytes from one word of a lane to its next.
  uint64_t lanes;
  uint64_t inside;  // Lanes whose whole access is in bounds.
};

class Accessor {
 public:
  HWY_INLINE Accessor(const Step& step, Frame& frame, bool has_key = true)
      : step(step),
        frame(frame),
        operands(frame.program->operand_lists[step.detail]),
        entry(frame.program->tables.memory[operands.entry]),
        access(entry.access),
        worker(frame.group->worker()),
        key(std::span(operands.src).subspan(kMemoryKey, access.buffer.key.size())),
        data(std::span(operands.src).subspan(kMemoryKey + key.size())),
        binding(worker.buffers[operands.entry]),
        bound(has_key && access.space == Space::kBuffer && is_bound(frame, key, binding)) {}

  // The place that every enabled lane of the group reads, if there is one and it is in a buffer.
  HWY_INLINE const uint8_t* common_place(const LaneBits& enabled, uint32_t bytes) const {
    const auto first = std::ranges::find_if(enabled, [](uint64_t lanes) { return lanes != 0; });
    if (!bound || first == enabled.end()) return nullptr;
    const unsigned lane = first_lane(first - enabled.begin(), *first);
    const unsigned last = (lane | (kChunkLanes - 1)) - std::countl_zero(*first);
    uint32_t offset = access.immediate;
    for (const unsigned source : {kIndex, kOffset}) {
      const Operand operand = operands.src[source];
      if (!operand.present()) continue;
      const uint32_t word = frame.lane(operand, lane);
      if (word != frame.lane(operand, last)) return nullptr;
      for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
        const uint64_t same = operand.is_vector()
                                  ? find_word(frame, operand, chunk, word)
                                  : 0 - uint64_t{*frame.chunk(operand, chunk) == word};
        if ((enabled[chunk] & ~same) != 0) return nullptr;
      }
      offset += source == kIndex ? word * binding.resolved->view.stride : word;
    }
    return uint64_t{offset} + bytes <= binding.resolved->bytes ? binding.resolved->base + offset
                                                               : nullptr;
  }

  // Calls `visit(chunk, window)` until every enabled lane has been in a window.
  template <bool kScalar = false, class Visit>
  HWY_INLINE void for_each_window(uint32_t bytes, const Visit& visit) {
    Window window;
    for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
      uint64_t lanes = frame.enabled(step, chunk);
      if (kScalar && lanes != 0) lanes = 1;
      for (; lanes != 0; lanes &= ~window.lanes) {
        window.lanes = lanes;
        window.slices = nullptr;
        window.word_stride = access.space == Space::kLaneScratch ? kLaneScratchStride : 4;
        if (access.space == Space::kGlobal) {
          open_global(window, chunk, bytes);
        } else {
          const uint32_t stride = open_bounded(window, chunk);
          find_offsets<kScalar>(window, chunk, stride,
                                bytes != 0 ? bytes : window.view->format.bytes);
        }
        if (frame.listening) {
          tell(chunk, window.inside, window.address, window.offsets, window.word_stride,
               bytes != 0 ? bytes : window.view->format.bytes, bytes == 0);
        }
        visit(chunk, window);
      }
    }
  }

  // Tells of what compiled code has loaded, and checks the lanes that were not inside.
  HWY_INLINE void review(const LoadSite& site) {
    const uint32_t bytes = access.bytes * operands.dst.size();
    const bool is_buffer = access.space == Space::kBuffer;
    Window window;
    window.base = const_cast<uint8_t*>(site.base);
    window.address = is_buffer ? raw(binding.resolved->view.address) : 0;
    window.limit = site.limit;
    window.word_stride = access.space == Space::kLaneScratch ? kLaneScratchStride : 4;
    for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
      const uint32_t* const offsets = &site.offsets[chunk * kChunkLanes];
      window.inside = site.inside[chunk];
      if (frame.listening)
        tell(chunk, window.inside, window.address, offsets, window.word_stride, bytes, false);
      if (window.inside == site.lanes[chunk]) continue;
      std::copy_n(offsets, kChunkLanes, window.offsets);
      window.slices = is_buffer ? nullptr : site.slices + chunk * kChunkLanes;
      for (uint32_t skip = 0; skip < bytes; skip += access.bytes) {
        for_each_bit(site.lanes[chunk] & ~window.inside,
                     [&](unsigned lane) { checked(window, chunk, lane, skip, access.bytes); });
      }
    }
  }

  // For a lane that is not wholly inside: the place of some bytes, or null.
  HWY_NOINLINE uint8_t* checked(const Window& window, unsigned chunk, unsigned lane, uint32_t skip,
                                uint32_t bytes) {
    const uint32_t slice = window.slices != nullptr ? window.slices[lane] : 0;
    const uint32_t within = window.offsets[lane] - slice;
    const uint64_t first = uint64_t{within} / window.word_stride * 4 + within % 4 + skip;
    if (first + bytes <= window.limit) {
      const uint64_t offset = slice + first / 4 * window.word_stride + first % 4;
      if (frame.listening && (window.inside >> lane & 1) == 0)
        tell_place(chunk, uint64_t{1} << lane, window.address + offset, bytes);
      return window.base + offset;
    }
    if (!access.speculative && !(worker.robust_buffers && access.space == Space::kBuffer)) {
      frame.group->reporter().report_out_of_bounds(step, chunk * kChunkLanes + lane, first,
                                                   window.limit);
    }
    return nullptr;
  }

  // Tells the listeners of lanes that all reach one place.
  void tell_place(unsigned chunk, uint64_t lanes, uint64_t address, uint32_t bytes) const {
    static constexpr uint32_t kZeros[kChunkLanes] = {};
    tell(chunk, lanes, address, kZeros, 4, bytes, false);
  }

  const Step& step;
  Frame& frame;
  const OperandList& operands;
  const MemoryEntry& entry;
  const Access& access;
  Worker& worker;
  const std::span<const Operand> key;
  const std::span<const Operand> data;
  Binding<BoundBuffer>& binding;
  const bool bound;

 private:
  HWY_NOINLINE void tell(unsigned chunk, uint64_t lanes, uint64_t address, const uint32_t* offsets,
                         uint32_t word_stride, uint32_t bytes, bool formatted) const {
    using enum AccessEvent::Kind;
    using enum AccessEvent::Route;
    AccessEvent event{.kind = entry.atomic   ? kAtomic
                              : entry.stores ? kWrite
                                             : kRead,
                      .route = formatted                        ? kTexelBuffer
                               : access.space <= Space::kBuffer ? kBuffer
                               : access.space == Space::kShared ? kShared
                                                                : kScratch,
                      .speculative = access.speculative,
                      .instruction = entry.instruction,
                      .origin = step.origin,
                      .chunk = chunk,
                      .lanes = lanes,
                      .address = address,
                      .offsets = offsets,
                      .bytes = bytes,
                      .word_stride = word_stride};
    frame.group->reporter().tell(event);
  }

  HWY_NOINLINE BoundBuffer resolve(std::span<const uint32_t> words) const {
    const isa::BufferView view = access.buffer.resolve({words, worker.uniforms, worker.memory});
    const std::span<uint8_t> bytes = worker.memory.find(view.address);
    if (bytes.empty() && view.bytes != 0) invalid("address {:#x} is not mapped", raw(view.address));
    const uint64_t size = std::min<uint64_t>({view.bytes, bytes.size(), kMaxWindowBytes});
    return {view, bytes.data(), static_cast<uint32_t>(size)};
  }

  // Returns the stride.
  HWY_INLINE uint32_t open_bounded(Window& window, unsigned chunk) {
    if (access.space != Space::kBuffer) {
      const Arena& arena = frame.group->arena(access.space);
      window.base = arena.base;
      window.address = 0;
      window.readable = kMaxWindowBytes;  // It is padded.
      window.limit = arena.slice_bytes;
      window.slices = &arena.slice_of_lane[chunk * kChunkLanes];
      return 0;
    }
    const auto find = [&](std::span<const uint32_t> words) { return resolve(words); };
    if (!bound) window.lanes = bind_first_lane(frame, key, chunk, window.lanes, binding, find);
    window.base = binding.resolved->base;
    window.readable = window.limit = binding.resolved->bytes;
    window.view = &binding.resolved->view;
    window.address = raw(window.view->address);
    return window.view->stride;
  }

  template <bool kScalar>
  HWY_INLINE void find_offsets(Window& window, unsigned chunk, uint32_t stride, uint32_t bytes) {
    const Source offset(frame, operands.src[kOffset]);
    const Source index(frame, operands.src[kIndex]);
    const bool indexed = operands.src[kIndex].present();
    const bool interleaved = access.space == Space::kLaneScratch;
    const U immediate = splat(access.immediate);
    const U end = splat(window.limit >= bytes ? window.limit - bytes + 1 : 0);
    const U limit = splat(window.limit);
    const uint32_t* const slices = window.slices;
    uint64_t inside = 0;
    HWY_UNROLL(4)
    for (size_t lane = 0; lane < (kScalar ? 1 : kChunkLanes); lane += kWidth) {
      U at = offset.load(chunk, lane) + immediate;
      if (indexed) at = at + index.load(chunk, lane) * splat(stride);
      inside |= bits_of(at < end) << lane;
      if (interleaved) {
        at = hn::Min(at, limit);
        at = hn::ShiftLeft<std::countr_zero(kLaneScratchStride)>(hn::ShiftRight<2>(at)) +
             (at & splat(3));
      }
      if (slices != nullptr) at = at + hn::Load(kU, slices + lane);
      hn::Store(at, kU, window.offsets + lane);
    }
    window.inside = inside & window.lanes;
  }

  uint64_t address_of(unsigned chunk, unsigned lane) const {
    const uint64_t base = frame.lane(operands.src[kAddressLow], chunk, lane) |
                          uint64_t{frame.lane(operands.src[kAddressHigh], chunk, lane)} << 32;
    return (base + frame.lane(operands.src[kOffset], chunk, lane) + access.immediate) &
           Memory::kAddressMask;
  }

  // The window is the mapped range of the first lane.
  HWY_NOINLINE void open_global(Window& window, unsigned chunk, uint32_t bytes) {
    const unsigned first = std::countr_zero(window.lanes);
    const uint64_t address = address_of(chunk, first);
    Memory::Range& range = worker.last_range;
    if (address - range.first >= range.bytes.size()) {
      range = worker.memory.range(isa::GpuAddress{address});
    }
    const uint64_t skipped = range.bytes.empty() ? 0 : (address - range.first) >> 30 << 30;
    const uint64_t start = range.bytes.empty() ? address : range.first + skipped;
    window.base = range.bytes.data() + skipped;
    window.address = start;
    window.readable = window.limit =
        std::min<uint64_t>(range.bytes.size() - skipped, kMaxWindowBytes);

    const Source low(frame, operands.src[kAddressLow]);
    const Source high(frame, operands.src[kAddressHigh]);
    const Source offset(frame, operands.src[kOffset]);
    const uint64_t origin = start - access.immediate;
    const U end = splat(window.limit >= bytes ? window.limit - bytes + 1 : 0);
    uint64_t inside = 0;
    for (size_t lane = 0; lane < kChunkLanes; lane += kWidth) {
      const U sum = low.load(chunk, lane) + offset.load(chunk, lane);
      const U carry = hn::IfThenElseZero(sum < low.load(chunk, lane), splat(1));
      const U borrow = hn::IfThenElseZero(sum < splat(origin), splat(1));
      const U above = high.load(chunk, lane) + carry - splat(origin >> 32) - borrow;
      const U at = sum - splat(origin);
      inside |= bits_of(hn::And((above & splat(Memory::kAddressMask >> 32)) == splat(0), at < end))
                << lane;
      hn::Store(at, kU, window.offsets + lane);
    }
    window.inside = inside & window.lanes;
    window.lanes = window.inside | uint64_t{1} << first;
    if (window.lanes != window.inside && !access.speculative) {
      throw Fault{"memory.unmapped",
                  fmt::format("reaches {} bytes at {:#x}, which are not mapped", bytes, address),
                  chunk * kChunkLanes + first};
    }
  }
};

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

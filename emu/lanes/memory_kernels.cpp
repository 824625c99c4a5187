// Loads, stores and atomics. Each first turns its lanes' addresses into offsets within one window
// of host memory, so that the spaces differ in nothing else.
#include <cstring>

#include "emu/lanes/atomics.h"
#include "emu/lanes/binding.h"
#include "emu/lanes/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/lanes/memory_kernels.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {

uint64_t find_word(const Frame& frame, Operand operand, unsigned chunk, uint32_t word) {
  const Source words(frame, operand);
  uint64_t bits = 0;
  for (size_t lane = 0; lane < kChunkLanes; lane += kWidth) {
    bits |= bits_of(words.load(chunk, lane) == splat(word)) << lane;
  }
  return bits;
}

namespace {

constexpr uint32_t kMaxWindowBytes = 0x7fff'f000;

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
  HWY_INLINE Accessor(const Step& step, Frame& frame)
      : step(step),
        frame(frame),
        operands(frame.program->operand_lists[step.detail]),
        entry(frame.program->tables.memory[operands.entry]),
        access(entry.access),
        worker(frame.group->worker()),
        data(std::span(operands.src).subspan(kMemoryKey + access.buffer.key.size())) {}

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
        if (frame.recording) {
          frame.group->record_access(step, entry, chunk, window.inside, window.address,
                                     window.offsets, std::max(bytes, 1u));
        }
        visit(chunk, window);
      }
    }
  }

  // For a lane that is not wholly inside: the place of some bytes, or null.
  HWY_NOINLINE uint8_t* checked(const Window& window, unsigned chunk, unsigned lane, uint32_t skip,
                                uint32_t bytes) {
    const uint32_t slice = window.slices != nullptr ? window.slices[lane] : 0;
    const uint32_t within = window.offsets[lane] - slice;
    const uint64_t first = uint64_t{within} / window.word_stride * 4 + within % 4 + skip;
    if (first + bytes <= window.limit)
      return window.base + slice + first / 4 * window.word_stride + first % 4;
    if (!access.speculative) {
      frame.group->report_out_of_bounds(step, chunk * kChunkLanes + lane, first, window.limit);
    }
    return nullptr;
  }

  const Step& step;
  Frame& frame;
  const OperandList& operands;
  const MemoryEntry& entry;
  const Access& access;
  Worker& worker;
  const std::span<const Operand> data;

 private:
  HWY_NOINLINE BoundBuffer resolve(std::span<const uint32_t> key) const {
    const isa::BufferView view = access.buffer.resolve({key, worker.uniforms, worker.memory});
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
    Binding<BoundBuffer>& binding = worker.buffers[operands.entry];
    window.lanes = bind_first_lane(
        frame, std::span(operands.src).subspan(kMemoryKey, access.buffer.key.size()), chunk,
        window.lanes, binding, [&](std::span<const uint32_t> key) { return resolve(key); });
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
    const uint32_t* const slices = window.slices;
    uint64_t inside = 0;
    HWY_UNROLL(4)
    for (size_t lane = 0; lane < (kScalar ? 1 : kChunkLanes); lane += kWidth) {
      U at = offset.load(chunk, lane) + immediate;
      if (indexed) at = at + index.load(chunk, lane) * splat(stride);
      inside |= bits_of(at < end) << lane;
      if (interleaved) {
        at = hn::Min(at, splat(window.limit));
        at = hn::ShiftRight<2>(at) * splat(kLaneScratchStride) + (at & splat(3));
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

    window.inside = 0;
    std::ranges::fill(window.offsets, 0);
    for_each_bit(window.lanes, [&](unsigned lane) {
      const uint64_t offset = address_of(chunk, lane) - start;
      window.offsets[lane] = offset;
      if (offset < window.limit && offset + bytes <= window.limit)
        window.inside |= uint64_t{1} << lane;
    });
    window.lanes = window.inside | uint64_t{1} << first;
    if (window.lanes != window.inside && !access.speculative) {
      throw Fault{"memory.unmapped",
                  fmt::format("reaches {} bytes at {:#x}, which are not mapped", bytes, address),
                  chunk * kChunkLanes + first};
    }
  }
};

HWY_INLINE uint32_t read_word(const uint8_t* place, unsigned bytes) {
  uint32_t word = 0;
  if (bytes == 4) {
    std::memcpy(&word, place, 4);
  } else {
    word = bytes == 2 ? place[0] | place[1] << 8 : place[0];
  }
  return word;
}

HWY_INLINE U load_vector(const uint8_t* place) {
  uint32_t words[kWidth];
  std::memcpy(words, place, sizeof words);
  return hn::LoadU(kU, words);
}

HWY_NOINLINE void load_each(Accessor& accessor, unsigned chunk, const Window& window,
                            uint64_t lanes) {
  const unsigned bytes = accessor.access.bytes;
  for (uint32_t skip = 0; const Operand& operand : accessor.operands.dst) {
    uint32_t* const dst = accessor.frame.chunk(operand, chunk);
    for_each_bit(lanes, [&](unsigned lane) {
      const uint8_t* place = accessor.checked(window, chunk, lane, skip, bytes);
      dst[lane] = place != nullptr ? read_word(place, bytes) : 0;
    });
    skip += bytes;
  }
}

// Loads the words of one host vector's lanes. Most accesses fall within two vectors of memory,
// whether they are uniform, consecutive or in some tile's order, and those need no load for each
// lane.
HWY_INLINE void load_words(const Frame& frame, std::span<const Operand> dst, unsigned chunk,
                           const Window& window, unsigned first, uint64_t lanes) {
  constexpr uint32_t kVectorBytes = 4 * kWidth;
  const uint32_t start = window.offsets[first + std::countr_zero(lanes)];
  const U distance = hn::Load(kU, window.offsets + first) - splat(start);
  const uint8_t* from = window.base + start;

  if ((bits_of(distance != splat(0)) & lanes) == 0) {
    for (const Operand& operand : dst) {
      store_enabled(splat(read_word(from, 4)), lanes, frame.chunk(operand, chunk) + first);
      from += window.word_stride;
    }
    return;
  }
  const bool near = (bits_of((distance & splat(~(2 * kVectorBytes - 4))) != splat(0)) & lanes) == 0;
  if (near && start + 2 * kVectorBytes + 4 * dst.size() <= window.readable) {
    const auto picks = hn::IndicesFromVec(kU, hn::ShiftRight<2>(distance) & splat(kWidth - 1));
    const M second = hn::TestBit(distance, splat(kVectorBytes));
    for (const Operand& operand : dst) {
      const U words =
          hn::IfThenElse(second, hn::TableLookupLanes(load_vector(from + kVectorBytes), picks),
                         hn::TableLookupLanes(load_vector(from), picks));
      store_enabled(words, lanes, frame.chunk(operand, chunk) + first);
      from += window.word_stride;
    }
    return;
  }
  // Gather instructions are no faster than this on most hosts.
  const uint32_t* const offsets = window.offsets + first;
  from = window.base;
  for (const Operand& operand : dst) {
    uint32_t* const to = frame.chunk(operand, chunk) + first;
    if (lanes == low_bits(kWidth)) {
      HWY_UNROLL(16)
      for (unsigned lane = 0; lane < kWidth; ++lane) to[lane] = read_word(from + offsets[lane], 4);
    } else {
      for_each_bit(lanes, [&](unsigned lane) { to[lane] = read_word(from + offsets[lane], 4); });
    }
    from += window.word_stride;
  }
}

HWY_FLATTEN void load(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  const std::span<const Operand> dst = accessor.operands.dst;
  const unsigned bytes = accessor.access.bytes;
  accessor.for_each_window(bytes * dst.size(), [&](unsigned chunk, const Window& window) HWY_ATTR {
    const uint64_t fast = bytes == 4 ? window.inside : 0;
    for (unsigned first = 0; first < kChunkLanes; first += kWidth) {
      const uint64_t lanes = fast >> first & low_bits(kWidth);
      if (lanes != 0) load_words(frame, dst, chunk, window, first, lanes);
    }
    if (fast != window.lanes) load_each(accessor, chunk, window, window.lanes & ~fast);
  });
}

HWY_FLATTEN void load_scalar(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  const std::span<const Operand> dst = accessor.operands.dst;
  const unsigned bytes = accessor.access.bytes;
  accessor.for_each_window<true>(bytes * dst.size(), [&](unsigned chunk,
                                                         const Window& window) HWY_ATTR {
    for (uint32_t skip = 0; const Operand& operand : dst) {
      const uint8_t* place = window.inside != 0 ? window.base + window.offsets[0] + skip
                                                : accessor.checked(window, chunk, 0, skip, bytes);
      const U word = splat(place != nullptr ? read_word(place, bytes) : 0);
      for (unsigned lane = 0; lane < kScalarWords; lane += kWidth) {
        hn::Store(word, kU, frame.chunk(operand, chunk) + lane);
      }
      skip += bytes;
    }
  });
}

HWY_NOINLINE void store_each(Accessor& accessor, unsigned chunk, const Window& window,
                             uint64_t lanes) {
  const unsigned bytes = accessor.access.bytes;
  for_each_bit(lanes, [&](unsigned lane) {
    for (uint32_t skip = 0; const Operand& operand : accessor.data) {
      uint8_t* place =
          accessor.checked(window, chunk, lane, std::exchange(skip, skip + bytes), bytes);
      if (place == nullptr) continue;
      const uint32_t word = accessor.frame.lane(operand, chunk, lane);
      std::memcpy(place, &word, bytes);
      if (accessor.worker.watched_byte == nullptr) continue;
      accessor.frame.group->note_write(accessor.step, chunk * kChunkLanes + lane, place, bytes);
    }
  });
}

HWY_INLINE void store_words(const Frame& frame, std::span<const Operand> data, unsigned chunk,
                            const Window& window, uint64_t lanes) {
  // Runs of eight, since that is how many neighbours a row of Gen has.
  constexpr unsigned kRun = 8;
  uint64_t consecutive = 0;
  if ((data.size() == 1 || window.word_stride != 4) && kWidth >= kRun) {
    const U place_in_run = hn::Iota(kU, 0) & splat(kRun - 1);
    const auto run_starts = hn::IndicesFromVec(kU, hn::Iota(kU, 0) - place_in_run);
    for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
      const U offsets = hn::Load(kU, window.offsets + lane);
      const U expected = hn::TableLookupLanes(offsets, run_starts) + hn::ShiftLeft<2>(place_in_run);
      consecutive |= bits_of(offsets == expected) << lane;
    }
  }
  for (uint8_t* to = window.base; const Operand& operand : data) {
    const uint32_t* const words = frame.chunk(operand, chunk);
    const unsigned lane_mask = operand.lane_mask;
    for (unsigned first = 0; first < kChunkLanes; first += kRun) {
      const uint64_t run = lanes >> first & low_bits(kRun);
      if ((run & consecutive >> first) == low_bits(kRun)) {
        std::memcpy(to + window.offsets[first], words + (first & lane_mask), 4 * kRun);
        continue;
      }
      for_each_bit(run << first, [&](unsigned lane) {
        std::memcpy(to + window.offsets[lane], words + (lane & lane_mask), 4);
      });
    }
    to += window.word_stride;
  }
}

HWY_FLATTEN void store(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  const unsigned bytes = accessor.access.bytes;
  const bool simple = bytes == 4 && accessor.worker.watched_byte == nullptr;
  accessor.for_each_window(bytes * accessor.data.size(),
                           [&](unsigned chunk, const Window& window) HWY_ATTR {
                             const uint64_t fast = simple ? window.inside : 0;
                             if (fast != 0) store_words(frame, accessor.data, chunk, window, fast);
                             if (fast != window.lanes)
                               store_each(accessor, chunk, window, window.lanes & ~fast);
                           });
}

HWY_FLATTEN void atomic(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  const uint32_t bytes = accessor.data[kDataHigh].present() ? 8 : 4;
  const bool contended = accessor.access.space <= Space::kBuffer && !frame.program->ordered;
  accessor.for_each_window(bytes, [&](unsigned chunk, const Window& window) HWY_ATTR {
    AtomicPlaces places;
    for_each_bit(window.inside,
                 [&](unsigned lane) { places[lane] = window.base + window.offsets[lane]; });
    for_each_bit(window.lanes & ~window.inside, [&](unsigned lane) {
      places[lane] = accessor.checked(window, chunk, lane, 0, bytes);
    });
    run_atomics(step, frame, chunk, window.lanes, *accessor.entry.atomic, places,
                accessor.data.data(), contended);
  });
}

void load_formatted(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  accessor.for_each_window(0, [&](unsigned chunk, const Window& window) HWY_ATTR {
    const isa::BufferView& view = *window.view;
    // The four channels, then zero and one, as Swizzle counts.
    alignas(64) uint32_t channels[6][kChunkLanes] = {};
    const uint32_t one = view.format.is_integer() ? 1 : float_bits(1);
    std::ranges::fill(channels[5], one);
    if (view.format.channel_count() < 4) std::ranges::fill(channels[3], one);
    if (view.format && window.inside != 0) {
      texture::load_texels(view.format, window.base, window.offsets, window.inside,
                           {channels[0], channels[1], channels[2], channels[3]});
    }
    for (unsigned c = 0; c < 4; ++c) {
      const uint32_t* const from = channels[static_cast<int>(view.swizzles[c])];
      uint32_t* const dst = frame.chunk(accessor.operands.dst[c], chunk);
      for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
        store_enabled(hn::Load(kU, from + lane), window.lanes >> lane, dst + lane);
      }
    }
    for_each_bit(window.lanes & ~window.inside, [&](unsigned lane) {
      accessor.checked(window, chunk, lane, 0, view.format.bytes);
    });
  });
}

void store_formatted(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  accessor.for_each_window(0, [&](unsigned chunk, const Window& window) HWY_ATTR {
    const isa::BufferView& view = *window.view;
    alignas(64) uint32_t channels[4][kChunkLanes];
    texture::ChannelsIn in{};
    for (unsigned c = 0; c < 4; ++c) {
      if (view.swizzles[c] > isa::Swizzle::kAlpha || !accessor.data[c].present()) continue;
      const Source from(frame, accessor.data[c]);
      for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
        hn::Store(from.load(chunk, lane), kU, channels[c] + lane);
      }
      in[static_cast<int>(view.swizzles[c])] = channels[c];
    }
    if (view.format && window.inside != 0) {
      texture::store_texels(view.format, window.base, window.offsets, window.inside, in);
    }
    if (window.inside == window.lanes && accessor.worker.watched_byte == nullptr) return;
    for_each_bit(window.lanes, [&](unsigned lane) {
      const uint8_t* place = accessor.checked(window, chunk, lane, 0, view.format.bytes);
      if (place != nullptr)
        frame.group->note_write(step, chunk * kChunkLanes + lane, place, view.format.bytes);
    });
  });
}

}  // namespace

Kernel choose_memory_kernel(Code code, bool scalar) {
  switch (code) {
    case Code::kLoad: return scalar ? load_scalar : load;
    case Code::kStore: return store;
    case Code::kLoadFormatted: return load_formatted;
    case Code::kStoreFormatted: return store_formatted;
    default: return atomic;
  }
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(choose_memory_kernel);
HWY_EXPORT(find_word);

Kernel memory_kernel(Code code, bool scalar) {
  return HWY_DYNAMIC_DISPATCH(choose_memory_kernel)(code, scalar);
}

uint64_t lanes_holding(const Frame& frame, Operand operand, unsigned chunk, uint32_t word) {
  return HWY_DYNAMIC_DISPATCH(find_word)(frame, operand, chunk, word);
}

}  // namespace lockstep::emu::lanes
#endif

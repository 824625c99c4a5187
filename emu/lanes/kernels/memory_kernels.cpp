// Loads, stores and atomics.
#include <atomic>
#include <cstring>

#include "emu/lanes/kernels/atomics.h"
#include "emu/lanes/kernels/binding.h"
#include "emu/lanes/kernels/kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/lanes/kernels/memory_kernels.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/accessor-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {

namespace {

HWY_INLINE uint32_t read_word(const uint8_t* place, unsigned bytes) {
  uint32_t word = 0;
  if (bytes == 4) {
    std::memcpy(&word, place, 4);
  } else {
    word = bytes == 2 ? place[0] | place[1] << 8 : place[0];
  }
  return word;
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

// Calls `visit(size, first word, distance in bytes)` for each record that an access is made of. The
// size is a constant.
template <class Visit>
HWY_INLINE void for_each_record(unsigned bytes, size_t words, uint32_t word_stride,
                                const Visit& visit) {
  size_t word = 0;
  if (bytes == 4 && word_stride == 4) {
    for (; word + 4 <= words; word += 4)
      visit(std::integral_constant<unsigned, 16>(), word, 4 * word);
    for (; word + 2 <= words; word += 2)
      visit(std::integral_constant<unsigned, 8>(), word, 4 * word);
  }
  for (; word < words; ++word) {
    if (bytes == 4) visit(std::integral_constant<unsigned, 4>(), word, word * word_stride);
    if (bytes == 2) visit(std::integral_constant<unsigned, 2>(), word, 2 * word);
    if (bytes == 1) visit(std::integral_constant<unsigned, 1>(), word, word);
  }
}

// The lanes that need no check of their own. Scratch memory is in one piece only within a word.
HWY_INLINE uint64_t whole_records(const Window& window, unsigned bytes, size_t words) {
  return bytes == 4 || window.word_stride == 4 || words == 1 ? window.inside : 0;
}

// Loads one record for each lane of a chunk. Most accesses fall within two vectors of memory,
// whether they are uniform, consecutive or in some tile's order, and those need no load for each
// lane.
template <unsigned kBytes>
HWY_INLINE void load_records(const Frame& frame, const Operand* dst, unsigned chunk,
                             const Window& window, uint32_t skip, uint64_t enabled) {
  constexpr unsigned kWords = (kBytes + 3) / 4;
  constexpr uint32_t kVectorBytes = 4 * kWidth;
  const uint8_t* const base = window.base + skip;
  const uint32_t readable = window.readable - skip;
  uint32_t* rows[kWords];
  for (unsigned word = 0; word < kWords; ++word) rows[word] = frame.chunk(dst[word], chunk);

  // Lanes that have diverged are few, and which path their vector would take is hard to predict.
  if (hwy::PopCount(enabled) * kWords <= 24 && (enabled & (enabled + 1)) != 0) {
    return for_each_bit(enabled, [&](unsigned lane) HWY_ATTR {
      const uint8_t* const place = base + window.offsets[lane];
      HWY_UNROLL(4)
      for (unsigned word = 0; word < kWords; ++word)
        rows[word][lane] = read_word(place + 4 * word, std::min(kBytes, 4u));
    });
  }
  for_each_vector(enabled, [&](unsigned first, uint64_t lanes) HWY_ATTR {
    const uint32_t start = window.offsets[first + std::countr_zero(lanes)];
    const U offsets =
        hn::IfThenElse(mask_of(lanes), hn::Load(kU, window.offsets + first), splat(start));
    const U distance = offsets - splat(start);
    U words[kWords];
    if (kBytes >= 4 && start + 2 * kVectorBytes + kBytes <= readable &&
        bits_of((distance & splat(~(2 * kVectorBytes - 4))) != splat(0)) == 0) {
      const auto picks = hn::IndicesFromVec(kU, hn::ShiftRight<2>(distance) & splat(kWidth - 1));
      const M second = hn::TestBit(distance, splat(kVectorBytes));
      HWY_UNROLL(4)
      for (unsigned word = 0; word < kWords; ++word) {
        const uint8_t* const from = base + start + 4 * word;
        words[word] = hn::IfThenElse(
            second, hn::TableLookupLanes(records::read_vector(from + kVectorBytes), picks),
            hn::TableLookupLanes(records::read_vector(from), picks));
      }
    } else {
      alignas(64) uint32_t places[kWidth];
      hn::Store(offsets, kU, places);
      records::gather<kBytes>(base, records::in_memory(places), words);
    }
    HWY_UNROLL(4)
    for (unsigned word = 0; word < kWords; ++word)
      store_enabled(words[word], lanes, rows[word] + first);
  });
}

// Loops over constants and tables make this the commonest load of all.
template <bool kScalar>
HWY_INLINE bool load_common_words(const Accessor& accessor) {
  const std::span<const Operand> dst = accessor.operands.dst;
  const LaneBits enabled = enabled_lanes(accessor.step, accessor.frame);
  const uint8_t* from =
      accessor.access.bytes == 4 ? accessor.common_place(enabled, 4 * dst.size()) : nullptr;
  if (from == nullptr) return false;
  for (unsigned chunk = 0; accessor.frame.listening && chunk < kChunks; ++chunk) {
    const BoundBuffer& buffer = *accessor.binding.resolved;
    accessor.tell_place(chunk, kScalar && enabled[chunk] != 0 ? 1 : enabled[chunk],
                        raw(buffer.view.address) + (from - buffer.base), 4 * dst.size());
  }
  for (const Operand& operand : dst) {
    const U word = splat(read_word(std::exchange(from, from + 4), 4));
    produce<kScalar>(accessor.frame.chunk(operand, 0), enabled,
                     [&](size_t, size_t) HWY_ATTR { return word; });
  }
  return true;
}

HWY_FLATTEN void load(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  if (load_common_words<false>(accessor)) return;
  const std::span<const Operand> dst = accessor.operands.dst;
  const unsigned bytes = accessor.access.bytes;
  accessor.for_each_window(bytes * dst.size(), [&](unsigned chunk, const Window& window) HWY_ATTR {
    const uint64_t fast = whole_records(window, bytes, dst.size());
    for_each_record(bytes, dst.size(), window.word_stride,
                    [&](auto size, size_t word, uint32_t skip) HWY_ATTR {
                      load_records<size>(frame, &dst[word], chunk, window, skip, fast);
                    });
    if (fast != window.lanes) load_each(accessor, chunk, window, window.lanes & ~fast);
  });
}

HWY_FLATTEN void load_scalar(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  if (load_common_words<true>(accessor)) return;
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
    }
  });
}

template <unsigned kBytes>
HWY_INLINE void store_records(const Frame& frame, const Operand* data, unsigned chunk,
                              const Window& window, uint32_t skip, uint64_t enabled) {
  constexpr unsigned kWords = (kBytes + 3) / 4;
  // Runs of eight, since that is how many neighbours a row of Gen has.
  constexpr unsigned kRun = std::min(8u, kWidth);
  uint8_t* const base = window.base + skip;
  const uint32_t* const row = frame.chunk(data[0], chunk);
  const unsigned lane_mask = data[0].lane_mask;
  if (kWords == 1) {
    const U place_in_run = hn::Iota(kU, 0) & splat(kRun - 1);
    const auto run_starts = hn::IndicesFromVec(kU, hn::Iota(kU, 0) - place_in_run);
    uint64_t runs = 0;
    HWY_UNROLL(4)
    for (unsigned lane = 0; kBytes == 4 && lane < kChunkLanes; lane += kWidth) {
      const U offsets = hn::Load(kU, window.offsets + lane);
      runs |= bits_of(offsets ==
                      hn::TableLookupLanes(offsets, run_starts) + hn::ShiftLeft<2>(place_in_run))
              << lane;
    }
    runs &= enabled;
    for (unsigned half = 1; half < kRun; half *= 2) runs &= runs >> half;
    runs &= kWholeChunk / low_bits(kRun);
    // Lanes must write in order, so it is all runs or none.
    if (runs * low_bits(kRun) == enabled) {
      return for_each_bit(runs, [&](unsigned lane) HWY_ATTR {
        std::memcpy(base + window.offsets[lane], row + (lane & lane_mask), 4 * kRun);
      });
    }
    if (enabled != kWholeChunk) {
      return for_each_bit(enabled, [&](unsigned lane) HWY_ATTR {
        std::memcpy(base + window.offsets[lane], row + (lane & lane_mask), kBytes);
      });
    }
  }
  for_each_vector(enabled, [&](unsigned first, uint64_t lanes) HWY_ATTR {
    U words[kWords];
    HWY_UNROLL(4)
    for (unsigned word = 0; word < kWords; ++word)
      words[word] = Source(frame, data[word]).load(chunk, first);
    records::scatter<kBytes>(words, lanes, base, window.offsets + first);
  });
}

HWY_FLATTEN void store(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  const std::span<const Operand> data = accessor.data;
  const unsigned bytes = accessor.access.bytes;
  accessor.for_each_window(bytes * data.size(), [&](unsigned chunk, const Window& window) HWY_ATTR {
    const uint64_t fast = whole_records(window, bytes, data.size());
    for_each_record(bytes, data.size(), window.word_stride,
                    [&](auto size, size_t word, uint32_t skip) HWY_ATTR {
                      store_records<size>(frame, &data[word], chunk, window, skip, fast);
                    });
    if (fast != window.lanes) store_each(accessor, chunk, window, window.lanes & ~fast);
  });
}

// Most atomics count. Does nothing, and returns false, unless every lane has a good place.
HWY_INLINE bool add_words(const Accessor& accessor, unsigned chunk, const Window& window,
                          bool contended) {
  U misaligned = splat(reinterpret_cast<uintptr_t>(window.base) & 3);
  for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth)
    misaligned = misaligned | hn::Load(kU, window.offsets + lane);
  if (window.inside != window.lanes || bits_of((misaligned & splat(3)) != splat(0)) != 0)
    return false;
  const uint32_t* const addends = accessor.frame.chunk(accessor.data[kDataLow], chunk);
  uint32_t* const old = accessor.frame.chunk(accessor.operands.dst[0], chunk);
  const auto add_all = [&, base = window.base,
                        lane_mask = accessor.data[kDataLow].lane_mask](const auto& add) {
    for_each_bit(window.lanes, [&](unsigned lane) {
      old[lane] =
          add(*reinterpret_cast<uint32_t*>(base + window.offsets[lane]), addends[lane & lane_mask]);
    });
  };
  if (contended) {
    add_all([](uint32_t& word, uint32_t addend) {
      return std::atomic_ref(word).fetch_add(addend, std::memory_order_relaxed);
    });
  } else {
    add_all([](uint32_t& word, uint32_t addend) { return std::exchange(word, word + addend); });
  }
  return true;
}

HWY_FLATTEN void atomic(const Step& step, Frame& frame) {
  Accessor accessor(step, frame);
  const uint32_t bytes = accessor.data[kDataHigh].present() ? 8 : 4;
  const bool contended = accessor.access.space <= Space::kBuffer && !frame.program->ordered;
  const bool counts = accessor.entry.atomic == Atomic::kAdd && bytes == 4;
  accessor.for_each_window(bytes, [&](unsigned chunk, const Window& window) HWY_ATTR {
    if (counts && add_words(accessor, chunk, window, contended)) return;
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
    for_each_bit(window.lanes & ~window.inside, [&](unsigned lane) {
      accessor.checked(window, chunk, lane, 0, view.format.bytes);
    });
  });
}

}  // namespace

HWY_FLATTEN void review_load(const Step& step, Frame& frame, const LoadSite& site) {
  Accessor(step, frame, false).review(site);
}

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
HWY_EXPORT(review_load);

Kernel memory_kernel(Code code, bool scalar) {
  return HWY_DYNAMIC_DISPATCH(choose_memory_kernel)(code, scalar);
}

void review_inline_load(const Step& step, Frame& frame, const LoadSite& site) {
  HWY_DYNAMIC_DISPATCH(review_load)(step, frame, site);
}

uint64_t lanes_holding(const Frame& frame, Operand operand, unsigned chunk, uint32_t word) {
  return HWY_DYNAMIC_DISPATCH(find_word)(frame, operand, chunk, word);
}

}  // namespace lockstep::emu::lanes
#endif

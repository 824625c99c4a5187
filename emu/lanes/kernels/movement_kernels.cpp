// Kernels that compare words, or move them between lanes, masks and registers.
#include "emu/lanes/kernels/kernels.h"
#include "emu/lanes/run/group.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "emu/lanes/kernels/movement_kernels.cpp"
#include <hwy/foreach_target.h>

#include "emu/lanes/kernels/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {
namespace {

template <Compare kCompare>
HWY_INLINE uint64_t test(U a, U b) {
  if constexpr (kCompare == Compare::kEq) return bits_of(a == b);
  if constexpr (kCompare == Compare::kNe) return bits_of(a != b);
  if constexpr (kCompare == Compare::kLtU) return bits_of(a < b);
  if constexpr (kCompare == Compare::kLeU) return bits_of(hn::Not(b < a));
  if constexpr (kCompare == Compare::kLtS) return bits_of(as_s(a) < as_s(b));
  if constexpr (kCompare == Compare::kLeS) return bits_of(hn::Not(as_s(b) < as_s(a)));
  if constexpr (kCompare == Compare::kFEq) return bits_of(as_f(a) == as_f(b));
  if constexpr (kCompare == Compare::kFNe) return bits_of(hn::Not(as_f(a) == as_f(b)));
  if constexpr (kCompare == Compare::kFLt) return bits_of(as_f(a) < as_f(b));
  if constexpr (kCompare == Compare::kFLe) return bits_of(as_f(a) <= as_f(b));
  return bits_of(hn::Or(hn::IsNaN(as_f(a)), hn::IsNaN(as_f(b))));
}

template <Compare kCompare, bool kScalar>
void compare(const Step& step, Frame& frame) {
  const Source a(frame, step.src[0]);
  const Source b(frame, step.src[1]);
  const LaneBits enabled = enabled_lanes(step, frame);
  LaneBits& result = frame.masks[step.dst.offset];
  for (size_t chunk = 0; chunk < kChunks; ++chunk) {
    if (enabled[chunk] == 0) continue;
    uint64_t bits = 0;
    HWY_UNROLL(4)
    for (size_t lane = 0; lane < (kScalar ? 1 : kChunkLanes); lane += kWidth) {
      bits |= test<kCompare>(a.load(chunk, lane), b.load(chunk, lane)) << lane;
    }
    if (kScalar) bits = 0 - (bits & 1);
    result[chunk] ^= (result[chunk] ^ bits) & enabled[chunk];
  }
}

template <size_t... kIndex>
Kernel compare_from(Compare which, bool scalar, std::index_sequence<kIndex...> /*all*/) {
  constexpr std::array<Kernel, sizeof...(kIndex)> kScalars{compare<Compare{kIndex}, true>...};
  constexpr std::array<Kernel, sizeof...(kIndex)> kVectors{compare<Compare{kIndex}, false>...};
  return (scalar ? kScalars : kVectors)[static_cast<size_t>(which)];
}

template <bool kScalar>
HWY_FLATTEN void select(const Step& step, Frame& frame) {
  const LaneBits condition = frame.masks[step.src[0].offset];
  const Source yes(frame, step.src[1]);
  const Source no(frame, step.src[2]);
  produce<kScalar>(step, frame, [&](size_t chunk, size_t lane) HWY_ATTR {
    return hn::IfThenElse(mask_of(condition[chunk] >> lane), yes.load(chunk, lane),
                          no.load(chunk, lane));
  });
}

// Writes `word(first lane of the wave)` to each enabled lane, or to a scalar. All the words are
// found before any is written.
template <class Word>
HWY_INLINE void produce_by_wave(const Step& step, Frame& frame, const Word& word) {
  constexpr unsigned kLeastRow = 8;
  const unsigned row = frame.row_lanes;
  const unsigned shift = std::countr_zero(row);
  uint32_t words[kGroupLanes / kLeastRow];
  for (unsigned wave = 0; wave < kGroupLanes >> shift; ++wave) words[wave] = word(wave << shift);
  const auto vector = [&](size_t chunk, size_t lane) HWY_ATTR {
    const size_t first = chunk * kChunkLanes + lane;
    return hn::IfThenElse(hn::FirstN(kU, kLeastRow), splat(words[first >> shift]),
                          splat(words[(first + kWidth - 1) >> shift]));
  };
  step.dst.is_vector() ? produce<false>(step, frame, vector) : produce<true>(step, frame, vector);
}

// Writes `words[index(chunk, lane)]` to each enabled lane or to a scalar, and 0 where the index is
// not below `count`.
template <class Index>
HWY_INLINE void produce_gathered(const Step& step, Frame& frame, const uint32_t* words,
                                 uint32_t count, const Index& index) {
  const auto vector = [&](size_t chunk, size_t lane) HWY_ATTR {
    const U wanted = index(chunk, lane);
    const M inside = wanted < splat(count);
    if (bits_of(inside) == 0) return splat(0);
    if (hn::AllTrue(kU, wanted == splat(hn::GetLane(wanted))))
      return splat(words[hn::GetLane(wanted)]);
    const U offsets = hn::IfThenElseZero(inside, hn::ShiftLeft<2>(wanted));
    return hn::IfThenElseZero(
        inside, records::gather_runs(reinterpret_cast<const uint8_t*>(words), offsets));
  };
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    uint32_t* const dst = frame.chunk(step.dst, chunk);
    if (enabled != 0 && !step.dst.is_vector()) {
      std::fill_n(dst, kScalarWords, hn::GetLane(vector(chunk, 0)));
      continue;
    }
    // The destination may be among the words.
    U found[kChunkLanes / kWidth];
    for_each_vector(enabled, [&](unsigned first, uint64_t)
                                 HWY_ATTR { found[first / kWidth] = vector(chunk, first); });
    for_each_vector(enabled, [&](unsigned first, uint64_t lanes) HWY_ATTR {
      store_enabled(found[first / kWidth], lanes, dst + first);
    });
  }
}

void ballot(const Step& step, Frame& frame) {
  const LaneBits bits = frame.masks[step.src[0].offset];
  const unsigned row = frame.row_lanes;
  const uint64_t kept = low_bits(std::min(row, 32u));
  produce_by_wave(step, frame, [&, first = 32 * step.detail](unsigned start) {
    const unsigned bit = start + first;
    return static_cast<uint32_t>(bits[bit / kChunkLanes] >> bit % kChunkLanes & kept);
  });
}

void read_first(const Step& step, Frame& frame) {
  const LaneBits bits = frame.masks[step.src[1].offset];
  const unsigned row = frame.row_lanes;
  const uint32_t* const words = frame.chunk(step.src[0], 0);
  produce_by_wave(step, frame, [&](unsigned start) {
    for (unsigned from = start; from < start + row; from += kChunkLanes) {
      const uint64_t among = bits[from / kChunkLanes] >> from % kChunkLanes & low_bits(row);
      if (among != 0) return words[from + std::countr_zero(among)];
    }
    return words[start];
  });
}

HWY_FLATTEN void uniform_at(const Step& step, Frame& frame) {
  const std::span<const uint32_t> uniforms = frame.group->worker().uniforms;
  const Source index(frame, step.src[0]);
  produce_gathered(step, frame, uniforms.data(), uniforms.size(),
                   [&](size_t chunk, size_t lane) HWY_ATTR { return index.load(chunk, lane); });
}

// Each lane reads from within its cluster of `step.detail` lanes.
HWY_FLATTEN void shuffle(const Step& step, Frame& frame) {
  const Source from(frame, step.src[1]);
  const U within = splat(step.detail - 1);
  produce_gathered(step, frame, frame.chunk(step.src[0], 0), kGroupLanes,
                   [&](size_t chunk, size_t lane) HWY_ATTR {
                     return hn::AndNot(within, hn::Iota(kU, chunk * kChunkLanes + lane)) |
                            (from.load(chunk, lane) & within);
                   });
}

// The same, where a host vector holds whole clusters.
HWY_FLATTEN void shuffle_in_vector(const Step& step, Frame& frame) {
  const Source words(frame, step.src[0]);
  const Source from(frame, step.src[1]);
  const U within = splat(step.detail - 1);
  const U starts = hn::AndNot(within, hn::Iota(kU, 0));
  produce<false>(step, frame, [&](size_t chunk, size_t lane) HWY_ATTR {
    const U lanes = starts | (from.load(chunk, lane) & within);
    return hn::TableLookupLanes(words.load(chunk, lane), hn::IndicesFromVec(kU, lanes));
  });
}

// The words of an indexed file that a vector's lanes name.
class IndexedWords {
 public:
  static constexpr uint32_t kOutside = ~uint32_t{0};

  HWY_INLINE IndexedWords(const OperandList& operands, const Frame& frame)
      : file_(operands.src[0]),
        registers_(operands.entry),
        index_(frame, operands.src[1]),
        other_lane_(frame, operands.src[2]),
        within_(operands.src[2].present() ? frame.row_lanes - 1 : 0) {}

  HWY_INLINE U operator()(size_t chunk, size_t first) const {
    const U reg = index_.load(chunk, first);
    const U lane = hn::AndNot(splat(within_), hn::Iota(kU, chunk * kChunkLanes + first)) |
                   (other_lane_.load(chunk, first) & splat(within_));
    const U chunks = reg * splat(kChunks) + hn::ShiftRight<std::countr_zero(kChunkLanes)>(lane);
    const U word = chunks * splat(file_.chunk_stride) + (lane & splat(file_.lane_mask));
    return choose(reg < splat(registers_), word, splat(kOutside));
  }

 private:
  Operand file_;
  uint32_t registers_;
  Source index_;
  Source other_lane_;
  uint32_t within_;
};

HWY_FLATTEN void read_indexed(const Step& step, Frame& frame) {
  produce_gathered(step, frame, frame.chunk(step.src[0], 0), IndexedWords::kOutside,
                   IndexedWords(frame.program->operand_lists[step.detail], frame));
}

HWY_FLATTEN void write_indexed(const Step& step, Frame& frame) {
  const OperandList& operands = frame.program->operand_lists[step.detail];
  const bool scalar = !operands.src[0].is_vector();
  const IndexedWords find(operands, frame);
  uint32_t* const file = frame.chunk(operands.src[0], 0);
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk) & (scalar ? 1 : kWholeChunk);
    if (enabled == 0) continue;
    // The operands may be in the file.
    alignas(64) uint32_t places[kChunkLanes];
    alignas(64) uint32_t values[kChunkLanes];
    alignas(64) uint32_t bits[kChunkLanes];
    for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
      hn::Store(find(chunk, lane), kU, places + lane);
      hn::Store(Source(frame, operands.src[3]).load(chunk, lane), kU, values + lane);
      hn::Store(Source(frame, operands.src[4]).load(chunk, lane), kU, bits + lane);
    }
    for_each_bit(enabled, [&](unsigned lane) {
      if (places[lane] == IndexedWords::kOutside) return;
      uint32_t* const word = file + places[lane];
      *word ^= (*word ^ values[lane]) & bits[lane];
      if (scalar) std::fill_n(word + 1, kScalarWords - 1, *word);
    });
  }
}

template <Coefficient kCoefficient>
HWY_INLINE uint32_t coefficient(const Corners& corners, unsigned slot) {
  if (kCoefficient == Coefficient::kFirst) return corners[0][slot];
  const uint32_t other = corners[static_cast<int>(kCoefficient)][slot];
  // An infinite varying that is the same at each corner stays infinite. A branch would be hard to
  // predict.
  const uint32_t differs = 0 - static_cast<uint32_t>(other != corners[0][slot]);
  return differs & float_bits(bits_float(other) - bits_float(corners[0][slot]));
}

template <Coefficient kCoefficient>
HWY_FLATTEN void varying(const Step& step, Frame& frame) {
  const Primitives* primitives = frame.primitives;
  const unsigned slot =
      primitives != nullptr ? primitives->slots[step.detail / kMaxPlanes] : kNoSlot;
  if (slot == kNoSlot || primitives->count == 1) {
    const U word =
        splat(slot == kNoSlot ? 0 : coefficient<kCoefficient>(primitives->corners[0], slot));
    return produce<false>(step, frame, [&](size_t, size_t) HWY_ATTR { return word; });
  }
  uint32_t words[kMaxPlanes * kGroupQuads + kWidth];
  for (uint32_t i = 0; i < primitives->count; ++i)
    words[i] = coefficient<kCoefficient>(primitives->corners[i], slot);
  const uint32_t* const of_lane = &primitives->of_lane[step.detail % kMaxPlanes * kGroupLanes];
  produce<false>(step, frame, [&](size_t chunk, size_t lane) HWY_ATTR {
    const uint32_t* const own = of_lane + chunk * kChunkLanes + lane;
    return hn::TableLookupLanes(hn::LoadU(kU, words + *own),
                                hn::IndicesFromVec(kU, hn::Load(kU, own) - splat(*own)));
  });
}

}  // namespace

Kernel choose_compare_kernel(Compare which, bool scalar) {
  return compare_from(which, scalar,
                      std::make_index_sequence<static_cast<size_t>(Compare::kCount)>());
}

Kernel choose_movement_kernel(const Node& node, const Step& step) {
  constexpr std::array<Kernel, 3> kVaryings{
      varying<Coefficient::kFirst>, varying<Coefficient::kDeltaI>, varying<Coefficient::kDeltaJ>};
  switch (node.code) {
    case Code::kSelect: return step.dst.is_vector() ? select<false> : select<true>;
    case Code::kBallot: return ballot;
    case Code::kReadFirst: return read_first;
    case Code::kUniformAt: return uniform_at;
    case Code::kVarying: return kVaryings[node.op];
    case Code::kPermute: return node.detail <= kWidth ? shuffle_in_vector : shuffle;
    case Code::kShuffle: return shuffle;
    case Code::kReadIndexed: return read_indexed;
    default: return write_indexed;
  }
}

unsigned vector_lanes() { return kWidth; }

void fill(uint32_t* words, size_t count, uint32_t word) {
  size_t i = 0;
  HWY_UNROLL(4)
  for (; i + kWidth <= count; i += kWidth) hn::StoreU(splat(word), kU, words + i);
  for (; i < count; ++i) words[i] = word;
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lockstep::emu::lanes {

HWY_EXPORT(choose_compare_kernel);
HWY_EXPORT(choose_movement_kernel);
HWY_EXPORT(fill);
HWY_EXPORT(vector_lanes);

unsigned host_vector_lanes() { return HWY_DYNAMIC_DISPATCH(vector_lanes)(); }

Kernel compare_kernel(Compare compare, bool scalar) {
  return HWY_DYNAMIC_DISPATCH(choose_compare_kernel)(compare, scalar);
}

Kernel movement_kernel(const Node& node, const Step& step) {
  return HWY_DYNAMIC_DISPATCH(choose_movement_kernel)(node, step);
}

void fill_words(uint32_t* words, size_t count, uint32_t word) {
  HWY_DYNAMIC_DISPATCH(fill)(words, count, word);
}

}  // namespace lockstep::emu::lanes
#endif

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

// Writes `word(lane of the group)` to each enabled lane, or once for each chunk to a scalar. A
// chunk's words are all found before any is written.
template <class Word>
HWY_INLINE void produce_words(const Step& step, Frame& frame, const Word& word) {
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    if (enabled == 0) continue;
    uint32_t* const dst = frame.chunk(step.dst, chunk);
    if (!step.dst.is_vector()) {
      const U value = splat(word(chunk * kChunkLanes));
      for (unsigned lane = 0; lane < kScalarWords; lane += kWidth) hn::Store(value, kU, dst + lane);
      continue;
    }
    alignas(64) uint32_t words[kChunkLanes];
    for (unsigned lane = 0; lane < kChunkLanes; ++lane)
      words[lane] = word(chunk * kChunkLanes + lane);
    for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
      store_enabled(hn::Load(kU, words + lane), enabled >> lane, dst + lane);
    }
  }
}

void ballot(const Step& step, Frame& frame) {
  const LaneBits bits = frame.masks[step.src[0].offset];
  const unsigned row = frame.row_lanes;
  const uint64_t kept = low_bits(std::min(row, 32u));
  produce_words(step, frame, [&, first = 32 * step.detail](unsigned lane) {
    const unsigned bit = (lane & ~(row - 1)) + first;
    return static_cast<uint32_t>(bits[bit / kChunkLanes] >> bit % kChunkLanes & kept);
  });
}

void read_first(const Step& step, Frame& frame) {
  const LaneBits bits = frame.masks[step.src[1].offset];
  const unsigned row = frame.row_lanes;
  const uint32_t* const words = frame.chunk(step.src[0], 0);
  produce_words(step, frame, [&](unsigned lane) {
    const unsigned start = lane & ~(row - 1);
    for (unsigned from = start; from < start + row; from += kChunkLanes) {
      const uint64_t among = bits[from / kChunkLanes] >> from % kChunkLanes & low_bits(row);
      if (among != 0) return words[from + std::countr_zero(among)];
    }
    return words[start];
  });
}

void uniform_at(const Step& step, Frame& frame) {
  const std::span<const uint32_t> uniforms = frame.group->worker().uniforms;
  produce_words(step, frame, [&](unsigned lane) {
    const uint32_t index = frame.lane(step.src[0], lane);
    return index < uniforms.size() ? uniforms[index] : 0;
  });
}

// Each lane reads from within its cluster of `step.detail` lanes.
void shuffle(const Step& step, Frame& frame) {
  const uint32_t* const words = frame.chunk(step.src[0], 0);
  produce_words(step, frame, [&, within = step.detail - 1](unsigned lane) {
    return words[(lane & ~within) | (frame.lane(step.src[1], lane) & within)];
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

// The words of an indexed file that the group's lanes name.
struct IndexedWords {
  HWY_INLINE IndexedWords(const OperandList& operands, const Frame& frame)
      : file(frame.chunk(operands.src[0], 0)) {
    const Source index(frame, operands.src[1]);
    const Source other_lane(frame, operands.src[2]);
    const U within = splat(operands.src[2].present() ? frame.row_lanes - 1 : 0);
    const U chunk_stride = splat(operands.src[0].chunk_stride);
    const U lane_mask = splat(operands.src[0].lane_mask);
    for (unsigned first = 0; first < kGroupLanes; first += kWidth) {
      const unsigned chunk = first / kChunkLanes;
      const U reg = index.load(chunk, first);
      const U lane =
          hn::AndNot(within, hn::Iota(kU, first)) | (other_lane.load(chunk, first) & within);
      const U chunks = reg * splat(kChunks) + hn::ShiftRight<std::countr_zero(kChunkLanes)>(lane);
      const U offset = chunks * chunk_stride + (lane & lane_mask);
      hn::Store(choose(reg < splat(operands.entry), offset, splat(kOutside)), kU, offsets + first);
    }
  }

  static constexpr uint32_t kOutside = ~uint32_t{0};

  alignas(64) uint32_t offsets[kGroupLanes];
  uint32_t* file;
};

HWY_FLATTEN void read_indexed(const Step& step, Frame& frame) {
  const IndexedWords words(frame.program->operand_lists[step.detail], frame);
  produce_words(step, frame, [&](unsigned lane) {
    return words.offsets[lane] != IndexedWords::kOutside ? words.file[words.offsets[lane]] : 0;
  });
}

HWY_FLATTEN void write_indexed(const Step& step, Frame& frame) {
  const OperandList& operands = frame.program->operand_lists[step.detail];
  const bool scalar = !operands.src[0].is_vector();
  const IndexedWords words(operands, frame);
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    // The operands may be in the file.
    alignas(64) uint32_t values[kChunkLanes];
    alignas(64) uint32_t bits[kChunkLanes];
    for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
      hn::Store(Source(frame, operands.src[3]).load(chunk, lane), kU, values + lane);
      hn::Store(Source(frame, operands.src[4]).load(chunk, lane), kU, bits + lane);
    }
    for_each_bit(frame.enabled(step, chunk) & (scalar ? 1 : kWholeChunk), [&](unsigned lane) {
      const uint32_t offset = words.offsets[chunk * kChunkLanes + lane];
      if (offset == IndexedWords::kOutside) return;
      uint32_t* const word = words.file + offset;
      *word ^= (*word ^ values[lane]) & bits[lane];
      if (scalar) std::fill_n(word + 1, kScalarWords - 1, *word);
    });
  }
}

template <Coefficient kCoefficient>
HWY_INLINE uint32_t coefficient(const Corners& corners, unsigned slot) {
  if (kCoefficient == Coefficient::kFirst) return corners[0][slot];
  const uint32_t other = corners[static_cast<int>(kCoefficient)][slot];
  // An infinite varying that is the same at each corner stays infinite.
  return other == corners[0][slot] ? 0
                                   : float_bits(bits_float(other) - bits_float(corners[0][slot]));
}

template <Coefficient kCoefficient>
void varying(const Step& step, Frame& frame) {
  const Primitives* primitives = frame.primitives;
  const unsigned slot =
      primitives != nullptr ? primitives->slots[step.detail / kMaxPlanes] : kNoSlot;
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) {
    const uint64_t enabled = frame.enabled(step, chunk);
    if (enabled == 0) continue;
    uint32_t* const dst = frame.chunk(step.dst, chunk);
    const unsigned place = step.detail % kMaxPlanes * kChunks + chunk;
    if (slot == kNoSlot || primitives->single[place]) {
      const U value = splat(
          slot == kNoSlot ? 0 : coefficient<kCoefficient>(*primitives->of_quad[place * 16], slot));
      for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth)
        store_enabled(value, enabled >> lane, dst + lane);
      continue;
    }
    alignas(64) uint32_t partial[kChunkLanes];
    uint32_t* const words = enabled == kWholeChunk ? dst : partial;
    for (unsigned quad = 0; quad < 16; ++quad) {
      const uint32_t word =
          coefficient<kCoefficient>(*primitives->of_quad[place * 16 + quad], slot);
      for (unsigned i = 0; i < 4; ++i) words[4 * quad + i] = word;
    }
    if (words == dst) continue;
    for (unsigned lane = 0; lane < kChunkLanes; lane += kWidth) {
      store_enabled(hn::Load(kU, partial + lane), enabled >> lane, dst + lane);
    }
  }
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

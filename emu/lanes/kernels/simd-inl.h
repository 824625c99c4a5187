// What the vector kernels share. Highway includes this once for each host target.
#if defined(LOCKSTEP_LANES_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LOCKSTEP_LANES_SIMD_INL_H
#undef LOCKSTEP_LANES_SIMD_INL_H
#else
#define LOCKSTEP_LANES_SIMD_INL_H
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "emu/core/records-inl.h"
#include "emu/lanes/kernels/frame.h"

HWY_BEFORE_NAMESPACE();
namespace lockstep::emu::lanes::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace records = emu::records::HWY_NAMESPACE;

inline constexpr hn::CappedTag<uint32_t, kScalarWords> kU;
inline constexpr hn::CappedTag<int32_t, kScalarWords> kS;
inline constexpr hn::CappedTag<float, kScalarWords> kF;
inline constexpr unsigned kWidth = hn::MaxLanes(kU);

using U = decltype(hn::Zero(kU));
using S = decltype(hn::Zero(kS));
using F = decltype(hn::Zero(kF));
using M = decltype(hn::FirstN(kU, 0));

template <class V>
HWY_INLINE U as_u(V value) {
  return hn::BitCast(kU, value);
}
HWY_INLINE S as_s(U value) { return hn::BitCast(kS, value); }
HWY_INLINE F as_f(U value) { return hn::BitCast(kF, value); }
HWY_INLINE U splat(uint32_t bits) { return hn::Set(kU, bits); }
HWY_INLINE F splat_f(float value) { return hn::Set(kF, value); }

template <class Condition>
HWY_INLINE U choose(Condition condition, U yes, U no) {
  return hn::IfThenElse(hn::RebindMask(kU, condition), yes, no);
}

HWY_INLINE M mask_of(uint64_t bits) {
  return hn::LoadMaskBits(kU, reinterpret_cast<const uint8_t*>(&bits));
}

template <class Condition>
HWY_INLINE uint64_t bits_of(Condition condition) {
  uint64_t bits = 0;
  hn::StoreMaskBits(kU, hn::RebindMask(kU, condition), reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

// Writes the lanes that the low bits of `enabled` name.
HWY_INLINE void store_enabled(U value, uint64_t enabled, uint32_t* to) {
  hn::Store(hn::IfThenElse(mask_of(enabled), value, hn::Load(kU, to)), kU, to);
}

// Calls `visit(first lane, lanes from there)` for each host vector of a chunk that has a lane.
template <class Visit>
HWY_INLINE void for_each_vector(uint64_t lanes, const Visit& visit) {
  while (lanes != 0) {
    const unsigned first = std::countr_zero(lanes) & ~(kWidth - 1);
    visit(first, lanes >> first & low_bits(kWidth));
    lanes &= ~(low_bits(kWidth) << first);
  }
}

// An operand in locals, since a vector store could alias the step that it came from.
class Source {
 public:
  HWY_INLINE Source(const Frame& frame, Operand operand)
      : words_(frame.words + operand.offset),
        chunk_stride_(operand.chunk_stride),
        lane_mask_(operand.lane_mask) {}

  HWY_INLINE U load(size_t chunk, size_t lane) const {
    return hn::Load(kU, words_ + chunk * chunk_stride_ + (lane & lane_mask_));
  }

 private:
  const uint32_t* words_;
  size_t chunk_stride_;
  size_t lane_mask_;
};

HWY_INLINE LaneBits enabled_lanes(const Step& step, const Frame& frame) {
  LaneBits enabled;
  for (unsigned chunk = 0; chunk < kChunks; ++chunk) enabled[chunk] = frame.enabled(step, chunk);
  return enabled;
}

// Writes `make(chunk, lane)` to each enabled vector of a row.
template <bool kScalar, class Make>
HWY_INLINE void produce(uint32_t* dst, const LaneBits& enabled, const Make& make) {
  constexpr size_t kStride = kScalar ? kScalarWords : kChunkLanes;

  const bool whole = (enabled[0] & enabled[1] & enabled[2] & enabled[3]) == kWholeChunk;
  if (!kScalar && whole) {
    for (size_t chunk = 0; chunk < kChunks; ++chunk) {
      HWY_UNROLL(4)
      for (size_t lane = 0; lane < kStride; lane += kWidth) {
        hn::Store(make(chunk, lane), kU, dst + chunk * kStride + lane);
      }
    }
    return;
  }
  for (size_t chunk = 0; chunk < kChunks; ++chunk) {
    if (enabled[chunk] == 0) continue;
    uint32_t* const to = dst + chunk * kStride;
    if constexpr (kScalar) {
      const U value = make(chunk, 0);
      for (size_t lane = 0; lane < kStride; lane += kWidth) hn::Store(value, kU, to + lane);
    } else {
      HWY_UNROLL(4)
      for (size_t lane = 0; lane < kStride; lane += kWidth) {
        store_enabled(make(chunk, lane), enabled[chunk] >> lane, to + lane);
      }
    }
  }
}

template <bool kScalar, class Make>
HWY_INLINE void produce(const Step& step, const Frame& frame, const Make& make) {
  produce<kScalar>(frame.chunk(step.dst, 0), enabled_lanes(step, frame), make);
}

// Calls a function of one to three vectors, all U or all F, on a step's sources.
template <auto kFunction>
struct Apply {
  template <class Result, class V, class... Rest>
  HWY_INLINE auto call(Result (* /*function*/)(V, Rest...), size_t chunk, size_t lane) const {
    const auto read = [&](const Source& source) HWY_ATTR {
      return hn::BitCast(hn::DFromV<V>(), source.load(chunk, lane));
    };
    if constexpr (sizeof...(Rest) == 0) return kFunction(read(a));
    if constexpr (sizeof...(Rest) == 1) return kFunction(read(a), read(b));
    if constexpr (sizeof...(Rest) == 2) return kFunction(read(a), read(b), read(c));
  }
  HWY_INLINE U operator()(size_t chunk, size_t lane) const {
    return as_u(call(kFunction, chunk, lane));
  }

  Source a;
  Source b;
  Source c;
};

template <auto kFunction, bool kScalar>
HWY_FLATTEN void elementwise(const Step& step, Frame& frame) {
  produce<kScalar>(
      step, frame,
      Apply<kFunction>{{frame, step.src[0]}, {frame, step.src[1]}, {frame, step.src[2]}});
}

template <auto kFunction>
Kernel kernel_of(bool scalar) {
  return scalar ? elementwise<kFunction, true> : elementwise<kFunction, false>;
}

}  // namespace lockstep::emu::lanes::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

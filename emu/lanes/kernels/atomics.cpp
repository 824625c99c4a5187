#include "emu/lanes/kernels/atomics.h"

#include <algorithm>
#include <atomic>
#include <cmath>

namespace lockstep::emu::lanes {
namespace {

template <class Word>
Word combine(Atomic op, Word old, Word data, Word compare) {
  using Signed = std::make_signed_t<Word>;
  using Float = std::conditional_t<sizeof(Word) == 4, float, double>;
  const auto x = std::bit_cast<Float>(old);
  const auto y = std::bit_cast<Float>(data);
  switch (op) {
    case Atomic::kAdd: return old + data;
    case Atomic::kSub: return old - data;
    case Atomic::kReverseSub: return data - old;
    case Atomic::kMinU: return std::min(old, data);
    case Atomic::kMinS: return std::min<Signed>(old, data);
    case Atomic::kMaxU: return std::max(old, data);
    case Atomic::kMaxS: return std::max<Signed>(old, data);
    case Atomic::kAnd: return old & data;
    case Atomic::kOr: return old | data;
    case Atomic::kXor: return old ^ data;
    case Atomic::kExchange: return data;
    case Atomic::kCompareExchange: return old == compare ? data : old;
    case Atomic::kIncrementWrap: return old >= data ? 0 : old + 1;
    case Atomic::kDecrementWrap: return old == 0 || old > data ? data : old - 1;
    case Atomic::kFAdd: return std::bit_cast<Word>(x + y);
    case Atomic::kFMin: return std::bit_cast<Word>(std::fmin(x, y));
    case Atomic::kFMax: break;
  }
  return std::bit_cast<Word>(std::fmax(x, y));
}

template <class Word>
Word update(Word& memory, Atomic op, Word data, Word compare, bool contended) {
  if (!contended) return std::exchange(memory, combine(op, memory, data, compare));
  const std::atomic_ref<Word> shared(memory);
  if (op == Atomic::kAdd) return shared.fetch_add(data, std::memory_order_relaxed);
  Word old = shared.load(std::memory_order_relaxed);
  // Most minima and maxima change nothing, and those need no locked instruction.
  for (Word next; (next = combine(op, old, data, compare)) != old;) {
    if (shared.compare_exchange_weak(old, next, std::memory_order_relaxed)) break;
  }
  return old;
}

template <class Word>
[[gnu::flatten]] void run(const Step& step, Frame& frame, unsigned chunk, uint64_t lanes, Atomic op,
                          const AtomicPlaces& places, const Operand* data, bool contended) {
  const OperandList& operands = frame.program->operand_lists[step.detail];
  std::array<std::pair<const uint32_t*, unsigned>, kAtomicSources> rows;
  for (unsigned i = 0; i < rows.size(); ++i)
    rows[i] = {frame.chunk(data[i], chunk), data[i].lane_mask};
  uint32_t* const old_low = frame.chunk(operands.dst[0], chunk);
  for_each_bit(lanes, [&](unsigned lane) {
    const auto word = [&](unsigned i) { return rows[i].first[lane & rows[i].second]; };
    const auto read = [&](unsigned low) {
      return static_cast<Word>(word(low) | uint64_t{word(low + 1)} << 32);
    };
    uint64_t old = 0;
    if (uint8_t* place = places[lane]) {
      if (reinterpret_cast<uintptr_t>(place) % sizeof(Word) != 0) {
        throw Fault{"memory.misaligned", "is an atomic at an address that is not aligned",
                    chunk * kChunkLanes + lane};
      }
      old =
          update(*reinterpret_cast<Word*>(place), op, read(kDataLow), read(kCompareLow), contended);
    }
    old_low[lane] = old;
    if (sizeof(Word) == 8) frame.chunk(operands.dst[1], chunk)[lane] = old >> 32;
  });
}

}  // namespace

void run_atomics(const Step& step, Frame& frame, unsigned chunk, uint64_t lanes, Atomic op,
                 const AtomicPlaces& places, const Operand* data, bool contended) {
  const auto function = data[kDataHigh].present() ? run<uint64_t> : run<uint32_t>;
  function(step, frame, chunk, lanes, op, places, data, contended);
}

}  // namespace lockstep::emu::lanes

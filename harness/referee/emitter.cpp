#include "harness/referee/emitter.h"

#include <algorithm>
#include <cfloat>

namespace lockstep::harness::referee {

using emu::lanes::HostLanes;

Mask Emitter::compare(Compare how, Operand x, Operand y) {
  const Value left = word(x);
  const Value right = word(y);
  const std::optional<uint32_t> p = b.literal(left);
  const std::optional<uint32_t> q = b.literal(right);
  // Most checks of constant indices and shift counts go away here.
  if (p && q && (how == Compare::kLtU || how == Compare::kLeU))
    return *p < *q || (*p == *q && how == Compare::kLeU) ? b.all() : b.none();
  if (p && q && how == Compare::kLtS)
    return static_cast<int32_t>(*p) < static_cast<int32_t>(*q) ? b.all() : b.none();
  return b.compare(how, left, right);
}

Pair Emitter::select(Mask which, Pair x, Pair y) {
  const auto part = [&](Value one, Value other) {
    if (!one && !other) return Value();
    return b.select(which, one ? one : word(0), other ? other : word(0));
  };
  return {part(x.low, y.low), part(x.high, y.high)};
}

Scalar Emitter::constant(uint64_t value, uint8_t bits, bool is_float) {
  if (bits == 1) return boolean(value != 0 ? b.all() : b.none());
  return {bits, is_float, {b.constant(value), bits == 64 ? b.constant(value >> 32) : Value()}};
}

Scalar Emitter::boolean(Mask truth, Value mark) {
  return {.bits = 1, .word = {select(truth, 1, 0)}, .mark = mark, .truth = truth};
}

Scalar Emitter::select(Mask which, const Scalar& x, const Scalar& y) {
  return {x.bits, x.is_float, select(which, x.word, y.word),
          select(which, Pair{x.mark}, Pair{y.mark}).low, select(which, x.radius, y.radius)};
}

Value Emitter::merge(Value mark, Value other) {
  if (!mark || b.literal(mark) == 0) return other;
  return !other || other == mark || b.literal(other) == 0 ? mark : op(Op::kMaxU, mark, other);
}

Value Emitter::mark(Mask lanes, const Cause& cause) {
  const uint32_t only = setting.options.undefined_line;
  const bool is_followed = cause.rule == protocol::kImprecise
                               ? bounds_errors()
                               : setting.checks || setting.takes(protocol::kUndefinedValues);
  if (!is_followed || lanes == b.none() || (only != 0 && only != line)) return {};
  const auto [known, is_new] = marks_.try_emplace({line, cause.what});
  if (is_new) {
    if (ledger.origins.size() < Ledger::kFirstMark)
      ledger.origins.push_back({cause, ledger.add_place(line)});
    known->second = Ledger::kFirstMark + 1 - ledger.origins.size();
  }
  return select(lanes, known->second, 0);
}

Value Emitter::undefined(Mask lanes, std::string what, std::string remedy) {
  return mark(lanes, {"value.undefined", std::move(what), std::move(remedy)});
}

Value Emitter::unspecified(Mask lanes, std::string what) {
  return mark(lanes, {protocol::kImprecise, std::move(what)});
}

void Emitter::report_origin(Value mark, Mask lanes) {
  if (!mark || b.literal(mark) == 0) return;
  const auto tell = [&ledger = ledger](const HostLanes& host) {
    uint32_t last = 0;
    for_each_bit(host.enabled, [&](unsigned lane) {
      if (std::exchange(last, host.in[0][lane]) == host.in[0][lane]) return;
      const auto& [cause, place] = ledger.origin_of(last);
      if (!host.is_unreported(cause.rule, place)) return;
      host.report(lane, {.advisory = true,
                         .rule = cause.rule,
                         .offset = place,
                         .message = cause.what,
                         .remedy = cause.remedy});
    });
  };
  b.call_host(tell, {&mark, 1}, 0, b.both(b.both(real_lanes(), lanes), is_set(mark)));
}

void Emitter::report(Mask lanes, std::string rule, std::string remedy, std::vector<Value> details,
                     Describe describe) {
  if (lanes == b.none()) return;
  // A remark has no remedy, and is no error.
  const emu::Finding blank{.advisory = remedy.empty(),
                           .rule = std::move(rule),
                           .offset = ledger.add_place(line, certainty.of_index),
                           .remedy = std::move(remedy)};
  const auto tell = [blank, count = details.size(),
                     describe = std::move(describe)](const HostLanes& host) {
    if (!host.is_unreported(blank.rule, blank.offset)) return;
    const unsigned lane = std::countr_zero(host.enabled);
    std::vector<uint32_t> words;
    for (size_t i = 0; i < count; ++i) words.push_back(host.in[i][lane]);
    emu::Finding finding = blank;
    finding.message = describe(words);
    host.report(lane, finding);
  };
  b.call_host(tell, details, 0, b.both(real_lanes(), lanes));
}

void Emitter::remark(Mask lanes, const char* rule, std::string what) {
  if (setting.is_dry_run) return;
  report(lanes, rule, "", {}, [what = std::move(what)](auto) { return what; });
}

Value Emitter::hash(Value key, uint32_t salt) {
  Value bits = op(Op::kXor, key, (setting.options.seed * 64 + salt + 1) * 0x9e3779b9u);
  for (const uint32_t factor : {0x85ebca6bu, 0xc2b2ae35u})
    bits = op(Op::kMul, op(Op::kXor, bits, op(Op::kShrU, bits, 15)), factor);
  return op(Op::kXor, bits, op(Op::kShrU, bits, 16));
}

Value Emitter::sway(Value key, unsigned axis) {
  const uint32_t seed = setting.options.seed;
  if (seed < 4) return b.constant_float(((seed ^ (seed >> 1 & axis)) & 1) != 0 ? -1 : 1);
  const Value bits = hash(key, axis);
  if (seed % 2 == 0) return op(Op::kBitSelect, emu::lanes::kSignBit, bits, float_bits(1));
  return op(Op::kFMul, op(Op::kSToF, bits), float_bits(0x1p-31f));
}

Scalar Emitter::garble(Scalar value) {
  const Mask is_open = is_set(std::exchange(value.mark, {}));
  if (is_open == b.none() || !setting.takes(protocol::kUndefinedValues)) return value;
  const uint32_t seed = setting.options.seed;
  const uint64_t sign = uint64_t{1} << (value.bits - 1);
  const uint64_t largest_float = value.bits == 16   ? 0x7bff
                                 : value.bits == 32 ? float_bits(FLT_MAX)
                                                    : std::bit_cast<uint64_t>(DBL_MAX);
  const std::array<uint64_t, 4> extremes =
      value.is_float ? std::array<uint64_t, 4>{largest_float, largest_float | sign, 0, sign / 2}
                     : std::array<uint64_t, 4>{sign - 1, sign, 0, low_bits(value.bits)};
  Scalar other = constant(extremes[seed % 4], value.bits);
  if (seed >= 4) {
    const uint32_t kept = low_bits(std::min<unsigned>(value.bits, 32));
    other.word.low = op(Op::kAnd, hash(op(Op::kAdd, value.word.low, b.lane_index())), kept);
  }
  return select(b.invert(is_open), value, other);
}

void Emitter::bind(emu::lanes::Label label) {
  b.bind(label);
  ++block_;
}

void Emitter::branch(Mask taken, emu::lanes::Label target) {
  b.branch(taken, target);
  ++block_;
}

void Emitter::jump(emu::lanes::Label target) {
  b.jump(target);
  ++block_;
}

void Emitter::end() {
  b.end();
  ++block_;
}

void Emitter::barrier() {
  b.barrier();
  ++block_;
}

}  // namespace lockstep::harness::referee

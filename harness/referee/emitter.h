// Builds lane operations for the referee: plain words, the marks that follow open values, the
// choices of a run, and reports.
#pragma once

#include <map>
#include <utility>

#include "emu/lanes/ir/builder.h"
#include "harness/referee/ledger.h"
#include "harness/referee/referee.h"
#include "harness/referee/translate/provenance.h"

namespace lockstep::harness::referee {

using emu::lanes::Compare;
using emu::lanes::Mask;
using emu::lanes::Op;
using emu::lanes::Pair;
using emu::lanes::Value;

// One number of a SPIR-V value, in every lane. What is narrower than a word is zero-extended.
struct Scalar {
  uint8_t bits = 32;  // A boolean has one.
  bool is_float = false;
  Pair word;
  // Not zero where Vulkan leaves the value open, and then it names the origin. Absent if it is zero
  // in every lane.
  Value mark;
  // How far a device's float may lie from this one. Absent for zero. That of a half is a float.
  Pair radius;
  Mask truth;  // Of a boolean, if it is at hand.

  // Visits each value that is present.
  template <class Visit>
  void for_each_value(Visit visit) {
    for (Value* value : {&word.low, &word.high, &mark, &radius.low, &radius.high}) {
      if (*value) visit(*value);
    }
  }
};

using Scalars = std::vector<Scalar>;

enum class Precision : uint8_t { kFull, kHalf, kRelaxed };

class Emitter {
 public:
  // A value, or a constant.
  struct Operand {
    Operand() = default;
    Operand(Value value) : value(value) {}
    Operand(uint32_t bits) : bits(bits) {}

    Value value;
    std::optional<uint32_t> bits;
  };
  using Describe = std::function<std::string(std::span<const uint32_t> details)>;

  Emitter(emu::lanes::Builder& builder, const Setting& setting, Ledger& ledger)
      : b(builder), setting(setting), ledger(ledger) {}

  Value word(Operand operand) { return operand.bits ? b.constant(*operand.bits) : operand.value; }
  Value op(Op op, Operand x, Operand y = {}, Operand z = {}) {
    return b.op(op, word(x), word(y), word(z));
  }
  Mask compare(Compare how, Operand x, Operand y);
  Value select(Mask which, Operand x, Operand y) { return b.select(which, word(x), word(y)); }
  Pair select(Mask which, Pair x, Pair y);
  Mask is_set(Value value) { return value ? compare(Compare::kNe, value, 0) : b.none(); }
  // The active lanes, but for helpers.
  Mask real_lanes() { return b.both(b.active(), b.coverage()); }

  Scalar integer(Operand value) { return {.word = {word(value)}}; }
  Scalar constant(uint64_t value, uint8_t bits, bool is_float = false);
  Scalar boolean(Mask truth, Value mark = {});
  Mask truth_of(const Scalar& value) { return value.truth ? value.truth : is_set(value.word.low); }
  Scalar select(Mask which, const Scalar& x, const Scalar& y);

  Value merge(Value mark, Value other);
  // The mark of a value that is open in some lanes. Absent if this run does not follow the cause.
  Value mark(Mask lanes, const Cause& cause);
  Value undefined(Mask lanes, std::string what, std::string remedy);
  // For what is open and no fault of the shader's, such as what becomes of a NaN.
  Value unspecified(Mask lanes, std::string what);
  // An open value has reached a result in these lanes.
  void report_origin(Value mark, Mask lanes);

  // Reports the first real lane among `lanes`, with the words that it has in `details`.
  void report(Mask lanes, std::string rule, std::string remedy, std::vector<Value> details,
              Describe describe);
  // One of the protocol's remarks.
  void remark(Mask lanes, const char* rule, std::string what);

  // Random bits, which are the same for equal keys within a run.
  Value hash(Value key, uint32_t salt = 0);
  // A float from -1 to 1. The first four seeds give the corners of the square that two axes span.
  Value sway(Value key, unsigned axis = 0);
  Mask toss(Value key) { return compare(Compare::kLtS, 0, sway(key)); }
  // What this run makes of an open value.
  Scalar garble(Scalar value);
  bool bounds_errors() const { return setting.takes(protocol::kRounding); }

  // These end a block of the engine's, and with it the life of every result but literals.
  void bind(emu::lanes::Label label);
  void branch(Mask taken, emu::lanes::Label target);
  void jump(emu::lanes::Label target);
  void barrier();
  void end();
  uint32_t block() const { return block_; }

  emu::lanes::Builder& b;
  const Setting& setting;
  Ledger& ledger;
  // Of the instruction in hand.
  uint32_t line = 0;
  Certainty certainty;
  Precision precision = Precision::kFull;

 private:
  std::map<std::pair<uint32_t, std::string>, uint32_t> marks_;  // By line and cause.
  uint32_t block_ = 1;
};

}  // namespace lockstep::harness::referee

// Takes the 32-bit loads and stores of each block apart into words, drops the words that nothing
// uses, and joins neighbours again into the widest accesses that the target has. A joined load
// stands where its first part did, and a joined store where its last part did.
#include <algorithm>
#include <tuple>

#include "compiler/ir/range.h"
#include "compiler/opt/cost.h"
#include "compiler/opt/lower/expander.h"
#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

// How far apart the parts may stand, in instructions: a joined access holds registers meanwhile.
constexpr uint32_t kWindow = 96;
constexpr uint32_t kUniformWindow = 400;
// Unwanted bytes that a load of constant memory may span.
constexpr int64_t kMaxGap = 12;

enum Space : uint8_t { kDevice, kShared, kPrivate, kConstant, kSpaceCount };

Space space_of(const Instruction& access) {
  const Op op = access.op;
  if (is_pure(access)) return kConstant;
  if (op == Op::kLoadShared || op == Op::kStoreShared || op == Op::kAtomicShared) return kShared;
  return op == Op::kLoadPrivate || op == Op::kStorePrivate ? kPrivate : kDevice;
}

// What accesses have in common if they may be joined.
struct Key {
  uint32_t period = 0;  // Nothing that could conflict happens within one.
  Op op = Op::kUndef;
  Value descriptor;
  Value base;
  uint32_t array = 0;

  auto operator<=>(const Key&) const = default;
};

struct Word {
  Key key;
  int64_t offset = 0;
  Value access;
  uint32_t component = 0;
};

struct Run {
  std::span<const Word> words;
  Value place;
};

class AccessSurvey {
 public:
  explicit AccessSurvey(const Shader& shader) : shader_(shader), uses_(count_uses(shader)) {
    for (Value at(0); at.index < shader.size(); ++at.index) visit(at);
    std::ranges::sort(words, [](const Word& a, const Word& b) {
      return std::tie(a.key, a.offset, a.access) < std::tie(b.key, b.offset, b.access);
    });
  }

  std::vector<Word> words;

 private:
  void visit(Value at) {
    const Instruction& instruction = shader_[at];
    const Op op = instruction.op;
    if (has(op, kArithmetic)) return;
    const bool is_access = is_load(op) || is_store(op);
    if (is_access && (instruction.as<Memory>().access & kCoherent) == 0 &&
        shader_.bits(is_load(op) ? at : shader_.operands(at).back()) == 32) {
      return add_words(at);
    }
    if (!has(op, kControl | kEffect | kReads) || is_pure(instruction)) return;
    for (unsigned space = 0; space < (has(op, kControl) ? kSpaceCount : kConstant); ++space) {
      last_[space] = {.period = ++periods_};
    }
  }

  void add_words(Value at) {
    const Instruction& access = shader_[at];
    const unsigned address = address_operands(access.op);
    const SplitOffset offset = split_offset(shader_, shader_.operand(at, address - 1));
    Key& last = last_[space_of(access)];
    Key key{last.period, access.op, address == 2 ? shader_.operand(at, 0) : Value(), offset.base,
            access.as<Memory>().array};
    // Loads pass each other; stores pass only those that are known to go elsewhere.
    if (is_store(access.op) ? key != last : is_store(last.op)) key.period = ++periods_;
    last = key;
    const unsigned count = is_load(access.op) ? access.results : access.operand_count - address;
    for (unsigned n = 0; n < count; ++n) {
      if (is_store(access.op) || uses_[at.index + n] != 0) {
        words.push_back({key, offset.constant + 4 * n, at, n});
      }
    }
  }

  const Shader& shader_;
  const std::vector<uint32_t> uses_;
  std::array<Key, kSpaceCount> last_{{{0}, {1}, {2}, {3}}};
  uint32_t periods_ = kSpaceCount;
};

// The largest power of two that divides both, up to the widest access.
uint64_t common_alignment(uint64_t alignment, int64_t distance) {
  constexpr uint64_t kWidest = 64;
  const uint64_t bits = alignment | static_cast<uint64_t>(distance) | kWidest;
  return bits & (0 - bits);
}

uint16_t alignment_of(const Shader& shader, std::span<const Word> words) {
  const Word& first = words.front();
  uint64_t best =
      common_alignment(first.key.base ? known_alignment(shader, first.key.base) : 0, first.offset);
  for (const Word& word : words) {
    best = std::max(best, common_alignment(shader[word.access].as<Memory>().alignment,
                                           word.offset - 4 * word.component - first.offset));
  }
  return static_cast<uint16_t>(best);
}

Run take_run(const Shader& shader, const Capabilities& target, bool exact_bounds,
             std::span<const Word> words) {
  const Word& first = words[0];
  const Instruction& access = shader[first.access];
  const bool uniform = is_pure(access) && !access.divergent();
  int64_t max_bytes = target.max_bytes(access.op, uniform);
  // An access that starts just below offset 0 is lost as a whole. An aligned one cannot straddle
  // it.
  if (exact_bounds && first.key.descriptor && (first.key.base || first.offset < 0))
    max_bytes =
        std::min<int64_t>(max_bytes, std::max<int>(alignment_of(shader, words.first(1)), 4));
  Value earliest = first.access;
  Value latest = first.access;
  size_t count = 1;
  for (; count < words.size(); ++count) {
    const Word& word = words[count];
    const int64_t gap = word.offset - words[count - 1].offset - 4;
    const uint32_t reach =
        std::max(latest, word.access).index - std::min(earliest, word.access).index;
    // Stores to one word must stay together, or they might change places.
    const bool must_join = is_store(access.op) && gap < 0;
    if (word.key != first.key || word.offset - first.offset >= max_bytes ||
        gap > (is_pure(access) ? kMaxGap : 0) || (word.offset - first.offset) % 4 != 0 ||
        (!must_join && reach > (uniform ? kUniformWindow : kWindow))) {
      break;
    }
    earliest = std::min(earliest, word.access);
    latest = std::max(latest, word.access);
  }
  return {words.first(count), is_store(access.op) ? latest : earliest};
}

bool is_unchanged(const Shader& shader, const Run& run) {
  const Instruction& access = shader[run.place];
  const size_t count =
      is_load(access.op) ? access.results : access.operand_count - address_operands(access.op);
  return run.words.size() == count &&
         std::ranges::all_of(run.words, [&](const Word& word) { return word.access == run.place; });
}

class Merger : public Rewriter {
 public:
  Merger(Shader& shader, const Capabilities& capabilities, std::vector<Run> runs)
      : Rewriter(shader),
        expander_(b, capabilities),
        runs_(std::move(runs)),
        is_part_(shader.size()) {
    std::ranges::stable_sort(runs_, {}, &Run::place);
    for (const Run& run : runs_) {
      for (const Word& word : run.words) is_part_[word.access.index] = true;
    }
  }

 private:
  void visit(Value at, Values operands) override {
    if (!is_part_[at.index]) {
      copy(at, operands);
      return;
    }
    for (const Run& run : std::ranges::equal_range(runs_, at, {}, &Run::place)) emit(run);
  }

  // The shader has been lowered, and not every target can add to a 64-bit address.
  Value offset_from(Value base, Value constant) {
    if (next.constant(constant) == 0) return base;
    return expander_.emit(Op::kIAdd, b.bits(base), std::array{base, constant});
  }

  void emit(const Run& run) {
    const Word& first = run.words.front();
    const Key& key = first.key;
    const unsigned address = address_operands(key.op);
    const auto count = static_cast<unsigned>((run.words.back().offset - first.offset) / 4 + 1);
    auto memory = old[first.access].as<Memory>();
    memory.alignment = alignment_of(old, run.words);
    operands_.clear();
    if (key.descriptor) operands_.push_back(mapped(key.descriptor));
    const Value constant =
        b.constant(old.bits(old.operand(first.access, address - 1)), first.offset);
    operands_.push_back(key.base ? offset_from(mapped(key.base), constant) : constant);
    const auto index = [&](const Word& word) { return (word.offset - first.offset) / 4; };
    if (is_load(key.op)) {
      const Value loaded = b.emit(key.op, 32, operands_, to_immediate(memory), count);
      for (const Word& word : run.words) {
        replace(result(word.access, word.component), result(loaded, index(word)));
      }
      return;
    }
    operands_.resize(address + count);
    for (const Word& word : run.words) {
      operands_[address + index(word)] = mapped(old.operand(word.access, address + word.component));
    }
    b.emit(key.op, 0, operands_, to_immediate(memory));
  }

  Expander expander_;
  std::vector<Run> runs_;
  std::vector<bool> is_part_;
  std::vector<Value> operands_;
};

}  // namespace

bool merge_accesses(Shader& shader, const Capabilities& capabilities, const PipelineState& state) {
  const AccessSurvey survey(shader);
  std::vector<Run> runs;
  bool changes = false;
  for (std::span<const Word> rest = survey.words; !rest.empty();) {
    runs.push_back(take_run(shader, capabilities, state.exact_bounds, rest));
    rest = rest.subspan(runs.back().words.size());
    changes |= !is_unchanged(shader, runs.back());
  }
  if (changes) Merger(shader, capabilities, std::move(runs)).run();
  return changes;
}

}  // namespace lockstep::compiler::opt

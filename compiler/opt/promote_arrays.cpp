#include <algorithm>
#include <utility>

#include "compiler/opt/passes.h"
#include "compiler/opt/rewriter.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

// An access at a variable offset costs a compare and a select for each element that it may reach.
constexpr uint32_t kMaxSelectsPerAccess = 8;
constexpr uint32_t kMaxSelectsPerArray = 128;

struct ArrayUse {
  unsigned bits = 0;  // Of every access.
  bool accessed = false;
  bool loaded = false;
  bool stays = false;
  uint32_t selects = 0;
};

// The offsets that an access may have: `first`, and then every `step`.
struct Candidates {
  uint32_t first = 0;
  uint32_t step = 0;
};

// A number that `value` is a multiple of.
uint64_t known_factor(const Shader& shader, Value value) {
  const Op op = shader.op(value);
  if (op != Op::kIMul && op != Op::kShl) return 1;
  const auto constant = shader.constant(shader.operand(value, 1));
  if (!constant) return 1;
  return std::max<uint64_t>(op == Op::kShl ? uint64_t{1} << *constant : *constant, 1);
}

Candidates candidates(const Shader& shader, Value offset, uint32_t element_bytes) {
  const SplitOffset split = split_offset(shader, offset);
  const auto factor = static_cast<int64_t>(known_factor(shader, split.base));
  if (factor % element_bytes != 0 || factor > INT32_MAX) return {0, element_bytes};
  const int64_t first = (split.constant % factor + factor) % factor;
  return {static_cast<uint32_t>(first), static_cast<uint32_t>(factor)};
}

std::vector<ArrayUse> survey(const Shader& shader, bool by_selects) {
  std::vector<ArrayUse> uses(shader.info.arrays.size());
  for (const Instruction& access : shader.instructions) {
    const bool loads = access.op == Op::kLoadPrivate;
    if (!loads && access.op != Op::kStorePrivate) continue;
    const Values operands = shader.operands(access);
    const uint32_t array = access.as<Memory>().array;
    const unsigned bits = loads ? access.bits : shader.bits(operands[1]);
    ArrayUse& use = uses[array];
    use.stays |= use.accessed && use.bits != bits;
    use.bits = bits;
    use.accessed = true;
    use.loaded |= loads;
    if (shader.is_constant(operands[0])) continue;
    const uint32_t selects =
        shader.info.arrays[array].bytes / candidates(shader, operands[0], bits / 8).step;
    use.selects += selects * (loads ? access.results : access.operand_count - 1);
    use.stays |= !by_selects || selects > kMaxSelectsPerAccess || use.selects > kMaxSelectsPerArray;
  }
  for (ArrayUse& use : uses) use.stays &= use.loaded;
  return uses;
}

class Promoter : public Rewriter {
 public:
  Promoter(Shader& shader, std::vector<ArrayUse> uses) : Rewriter(shader), uses_(std::move(uses)) {
    for (size_t array = 0; array < uses_.size(); ++array) {
      const ArrayUse& use = uses_[array];
      first_variable_.push_back(static_cast<uint32_t>(next.info.variable_bits.size()));
      if (use.stays) continue;
      const uint32_t bytes = std::exchange(next.info.arrays[array].bytes, 0);
      for (uint32_t at = 0; use.loaded && at < bytes; at += use.bits / 8) b.variable(use.bits);
    }
  }

 private:
  void visit(Value at, Values operands) override {
    const Instruction& access = old[at];
    const bool loads = access.op == Op::kLoadPrivate;
    const uint32_t array = access.as<Memory>().array;
    if ((!loads && access.op != Op::kStorePrivate) || uses_[array].stays) {
      copy(at, operands);
    } else if (loads) {
      for (unsigned n = 0; n < access.results; ++n) {
        replace(result(at, n), load(array, operands[0], n));
      }
    } else if (uses_[array].loaded) {
      for (unsigned n = 1; n < operands.size(); ++n) store(array, operands[0], n - 1, operands[n]);
    }
  }

  // Calls `visit` with each variable that component `n` at `offset` may be, and when it is.
  template <class Visit>
  void for_each_element(uint32_t array, Value offset, unsigned n, Visit visit) {
    const uint32_t bytes = uses_[array].bits / 8;
    const uint64_t end = old.info.arrays[array].bytes;
    const auto constant = next.constant(offset);
    const Candidates range = constant ? Candidates{static_cast<uint32_t>(*constant), UINT32_MAX}
                                      : candidates(next, offset, bytes);
    for (uint64_t at = range.first; at + uint64_t{n} * bytes < end; at += range.step) {
      visit(Variable(first_variable_[array] + at / bytes + n), b.alu_imm(Op::kIEq, offset, at));
    }
  }

  Value load(uint32_t array, Value offset, unsigned n) {
    Value value = b.undef(uses_[array].bits);
    for_each_element(array, offset, n, [&](Variable element, Value matches) {
      value = b.select(matches, b.load(element), value);
    });
    return value;
  }

  void store(uint32_t array, Value offset, unsigned n, Value value) {
    for_each_element(array, offset, n, [&](Variable element, Value matches) {
      b.store(element,
              next.is_constant(matches) ? value : b.select(matches, value, b.load(element)));
    });
  }

  std::vector<ArrayUse> uses_;
  std::vector<uint32_t> first_variable_;
};

}  // namespace

bool promote_arrays(Shader& shader, bool by_selects) {
  if (shader.info.arrays.empty()) return false;
  std::vector<ArrayUse> uses = survey(shader, by_selects);
  bool any = false;
  for (size_t array = 0; array < uses.size(); ++array) {
    if (!uses[array].accessed) shader.info.arrays[array].bytes = 0;
    any |= uses[array].accessed && !uses[array].stays;
  }
  if (!any) return false;
  Promoter(shader, std::move(uses)).run();
  build_ssa(shader);
  return true;
}

}  // namespace lockstep::compiler::opt

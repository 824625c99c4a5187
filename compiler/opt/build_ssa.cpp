// One walk in program order keeps the current value of every variable. Each store is logged, so
// that an else can undo its then, and an endif knows what to merge.
#include <utility>

#include "compiler/ir/builder.h"
#include "compiler/opt/passes.h"
#include "support/error.h"

namespace lockstep::compiler::opt {
namespace {

using namespace ir;

constexpr uint32_t kNone = ~uint32_t{0};
// Phis grow as variables times nesting, and their operands as variables times breaks.
constexpr size_t kMaxOperands = size_t{1} << 23;

struct VariableFacts {
  uint8_t bits = 0;
  uint32_t first_store = kNone;
  // Its first store dominates every access, so constructs around that store need no phi for it.
  bool is_local = true;
  uint32_t last_load = 0;
};

struct Store {
  uint32_t position = 0;
  uint32_t variable = 0;
};

// Finds the stores, and gives a variable to each value that is used outside its scope.
class Survey {
 public:
  explicit Survey(const Shader& shader)
      : variable_of(shader.size(), kNone), shader_(shader), scope_of_(shader.size()) {
    for (const uint8_t bits : shader.info.variable_bits) variables.push_back({.bits = bits});
    for (uint32_t at = 0; at < shader.size(); ++at) visit(at, shader.instructions[at]);
    for (uint32_t at = 0; at < shader.size(); ++at) {
      if (variable_of[at] != kNone) stores.push_back({at, variable_of[at]});
    }
  }

  std::vector<VariableFacts> variables;
  std::vector<uint32_t> variable_of;  // What each instruction stores, by its index.
  std::vector<Store> stores;

 private:
  void visit(uint32_t at, const Instruction& instruction) {
    const Op op = instruction.op;
    if (op != Op::kPhi) {
      for (const Value operand : shader_.operands(instruction)) note_use(operand, at);
    }
    scope_of_[at] = is_ubiquitous(op) ? 0 : scopes_.back();
    if (op == Op::kLoadVar || op == Op::kStoreVar) note_access(at, instruction);
    if (op == Op::kElse || op == Op::kEndIf || op == Op::kEndLoop) {
      open_[scopes_.back()] = 0;
      scopes_.pop_back();
    }
    if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) {
      scopes_.push_back(static_cast<uint32_t>(open_.size()));
      open_.push_back(1);
    }
  }

  void note_access(uint32_t at, const Instruction& access) {
    VariableFacts& facts = variables[access.immediate];
    if (access.op == Op::kStoreVar) {
      variable_of[at] = static_cast<uint32_t>(access.immediate);
      if (facts.first_store == kNone) facts.first_store = at;
    } else {
      facts.last_load = at;
    }
    if (facts.first_store == kNone || !open_[scope_of_[facts.first_store]]) facts.is_local = false;
  }

  void note_use(Value value, uint32_t at) {
    if (open_[scope_of_[value.index]]) return;
    // A descriptor cannot pass through a phi, so it is made again from its index.
    if (shader_.op(value) == Op::kDescriptor) return note_use(shader_.operand(value, 0), at);
    uint32_t& variable = variable_of[value.index];
    if (variable == kNone) {
      variable = static_cast<uint32_t>(variables.size());
      variables.push_back({.bits = shader_[value].bits, .is_local = false});
    }
    variables[variable].last_load = at;
  }

  const Shader& shader_;
  std::vector<uint32_t> scope_of_;
  std::vector<uint32_t> scopes_{0};
  std::vector<uint8_t> open_{1};
};

class SsaBuilder {
 public:
  explicit SsaBuilder(const Shader& old)
      : old_(old),
        survey_(old),
        partners_(match_markers(old)),
        next_{.info = old.info},
        b_(next_, old.size()),
        map_(old.size()),
        current_(survey_.variables.size()),
        seen_(survey_.variables.size()) {
    next_.info.variable_bits.clear();
  }

  Shader run() {
    for (Value at(0); at.index < old_.size(); ++at.index) {
      const Instruction& instruction = old_[at];
      b_.line = instruction.line;
      b_.precise = instruction.precise();
      visit(at, instruction);
      if (has(instruction.op, kControl)) check_size();
      const uint32_t variable = survey_.variable_of[at.index];
      if (variable != kNone) assign(variable, map_[at.index]);
    }
    return std::move(next_);
  }

 private:
  struct Change {
    uint32_t variable = 0;
    Value value;
  };
  struct OpenIf {
    uint32_t position = 0;
    size_t log_size = 0;
    std::vector<Change> from_then;
  };
  struct OpenLoop {
    uint32_t position = 0;
    std::vector<Change> heads;  // The variables that it stores, with their phis.
    std::vector<Value> exits;   // For each break, the value of each of them.
  };
  struct Merge {
    uint32_t variable = 0;
    Value from_then;
    Value from_else;
  };

  void check_size() const {
    const size_t pending = loops_.empty() ? 0 : loops_.back().exits.size();
    if (next_.operand_pool.size() + pending <= kMaxOperands) return;
    unsupported("the shader has over {} operands in SSA form: keep fewer variables across branches",
                kMaxOperands);
  }

  void visit(Value at, const Instruction& instruction) {
    Value& mapped = map_[at.index];
    switch (instruction.op) {
      case Op::kResult:
        mapped = result(map_[old_.producer(at).index], instruction.immediate);
        return;
      case Op::kPhi: return;
      case Op::kConst: mapped = b_.constant(instruction.bits, instruction.immediate); return;
      case Op::kLoadVar: mapped = read(instruction.immediate); return;
      case Op::kStoreVar: mapped = use(old_.operand(at, 0)); return;
      case Op::kIf:
        b_.begin_if(use(old_.operand(at, 0)));
        ifs_.push_back({at.index, log_.size()});
        return;
      case Op::kElse: ifs_.back().from_then = undo(ifs_.back()); return b_.begin_else();
      case Op::kEndIf: return end_if(at);
      case Op::kLoop: return begin_loop(at);
      case Op::kBreak:
        for (const Change& head : loops_.back().heads) {
          loops_.back().exits.push_back(current_[head.variable]);
        }
        return b_.break_if(use(old_.operand(at, 0)));
      case Op::kEndLoop: return end_loop(at);
      default:
        operands_.clear();
        for (const Value operand : old_.operands(at)) operands_.push_back(use(operand));
        mapped = b_.emit(instruction.op, instruction.bits, operands_, instruction.immediate,
                         instruction.results, instruction.flags & kNonUniform);
    }
  }

  Value use(Value old_value) {
    const Value value = map_[old_value.index];
    if (b_.visible(value)) return value;
    const Instruction& source = old_[old_value];
    if (source.op != Op::kDescriptor) return read(survey_.variable_of[old_value.index]);
    return b_.descriptor(source.as<Binding>(), use(old_.operand(old_value, 0)),
                         (source.flags & kNonUniform) != 0);
  }

  Value read(uint64_t variable) {
    return current_[variable] ? current_[variable] : b_.undef(survey_.variables[variable].bits);
  }

  void assign(uint32_t variable, Value value) {
    log_.push_back({variable, std::exchange(current_[variable], value)});
  }

  // Whether the construct that starts at `position` must pass the variable on.
  bool outlives(uint32_t variable, uint32_t position) const {
    const VariableFacts& facts = survey_.variables[variable];
    if (facts.is_local && facts.first_store > position) return false;
    return facts.last_load > (loops_.empty() ? position : loops_.front().position);
  }

  // Restores the values from before the if, and returns what the branch left.
  std::vector<Change> undo(const OpenIf& open) {
    std::vector<Change> changes;
    ++stamp_;
    for (; log_.size() > open.log_size; log_.pop_back()) {
      const auto [variable, before] = log_.back();
      if (std::exchange(seen_[variable], stamp_) != stamp_ && outlives(variable, open.position)) {
        changes.push_back({variable, current_[variable]});
      }
      current_[variable] = before;
    }
    return changes;
  }

  void end_if(Value at) {
    std::vector<Merge> merges;
    for (const auto [variable, value] : undo(ifs_.back())) {
      merges.push_back({variable, read(variable), value});
    }
    // For a moment the stamps say where in `merges` a variable is.
    const uint32_t first_stamp = stamp_ + 1;
    for (const Merge& merge : merges) seen_[merge.variable] = ++stamp_;
    for (const auto [variable, value] : ifs_.back().from_then) {
      if (seen_[variable] >= first_stamp) {
        merges[seen_[variable] - first_stamp].from_then = value;
      } else {
        merges.push_back({variable, value, read(variable)});
      }
    }
    ifs_.pop_back();
    b_.end_if();
    copy_phis(at);
    for (const auto [variable, from_then, from_else] : merges) {
      assign(variable, from_then == from_else ? from_then : b_.phi(from_then, from_else));
    }
  }

  void begin_loop(Value at) {
    const std::vector<Store>& stores = survey_.stores;
    while (next_store_ < stores.size() && stores[next_store_].position < at.index) ++next_store_;
    const uint32_t end = partners_[at.index].index;
    OpenLoop loop{at.index};
    ++stamp_;
    for (size_t n = next_store_; n < stores.size() && stores[n].position < end; ++n) {
      const uint32_t variable = stores[n].variable;
      if (std::exchange(seen_[variable], stamp_) != stamp_ && outlives(variable, at.index)) {
        loop.heads.push_back({variable, read(variable)});
      }
    }
    b_.begin_loop(old_[at].flags & (kUnroll | kDontUnroll));
    for (unsigned p = count_phis(old_, at); p > 0; --p) {
      const Value entry = map_[old_.operand(result(at, p), 0).index];
      map_[at.index + p] = b_.phi(entry, entry);
    }
    for (Change& head : loop.heads) {
      head.value = b_.phi(head.value, head.value);
      assign(head.variable, head.value);
    }
    loops_.push_back(std::move(loop));
  }

  void end_loop(Value at) {
    const OpenLoop loop = std::move(loops_.back());
    loops_.pop_back();
    const Value head = partners_[at.index];
    for (unsigned p = count_phis(old_, head); p > 0; --p) {
      b_.set_back_edge(map_[head.index + p], map_[old_.operand(result(head, p), 1).index]);
    }
    for (const auto [variable, phi] : loop.heads) b_.set_back_edge(phi, current_[variable]);
    b_.end_loop();
    copy_phis(at);
    for (size_t p = 0; p < loop.heads.size(); ++p) {
      operands_.clear();
      for (size_t n = p; n < loop.exits.size(); n += loop.heads.size()) {
        operands_.push_back(loop.exits[n]);
      }
      assign(loop.heads[p].variable, b_.phi(b_.bits(loop.heads[p].value), operands_));
    }
  }

  void copy_phis(Value marker) {
    for (unsigned p = 1, count = count_phis(old_, marker); p <= count; ++p) {
      const Value phi = result(marker, p);
      operands_.clear();
      for (const Value operand : old_.operands(phi)) operands_.push_back(map_[operand.index]);
      map_[phi.index] = b_.phi(old_.bits(phi), operands_);
    }
  }

  const Shader& old_;
  const Survey survey_;
  const std::vector<Value> partners_;
  Shader next_;
  Builder b_;
  std::vector<Value> map_;
  std::vector<Value> current_;
  std::vector<Change> log_;  // Each store, with the value that it replaced.
  std::vector<uint32_t> seen_;
  uint32_t stamp_ = 0;
  size_t next_store_ = 0;
  std::vector<OpenIf> ifs_;
  std::vector<OpenLoop> loops_;
  std::vector<Value> operands_;
};

}  // namespace

void build_ssa(Shader& shader) { shader = SsaBuilder(shader).run(); }

}  // namespace lockstep::compiler::opt

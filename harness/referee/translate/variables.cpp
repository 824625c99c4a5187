#include "harness/referee/translate/variables.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "emu/lanes/run/group.h"
#include "harness/referee/arithmetic/floats.h"
#include "support/error.h"

namespace lockstep::harness::referee {
namespace {

using emu::lanes::Registers;

// The engine starts every register as this, so a large array needs no code to make it unwritten.
constexpr uint32_t kUnwritten = emu::lanes::kPoison;
constexpr size_t kLargeArray = 64;
constexpr uint32_t kSmallestTable = 8;
constexpr uint32_t kMaxScalars = 1 << 18;

}  // namespace

Scalars zeros_of(Emitter& e, const spirv::Module& module, uint32_t type) {
  if (module.type(type).scalars > kMaxScalars)
    unsupported("a value of over {} scalars", kMaxScalars);
  Scalars zeros;
  for_each_scalar(module, {type, spirv::Packing::kScalars}, 0,
                  [&](uint32_t, const spirv::Type& each) {
                    zeros.insert(zeros.end(), each.scalars,
                                 e.constant(0, each.bits != 0 ? each.bits : 32, each.is_float()));
                  });
  return zeros;
}

Variables::Variables(Emitter& e, const spirv::Module& module) : e_(e), module_(module) {
  find_tables();
}

// glslang copies a constant array into a variable each time that it is indexed.
void Variables::find_tables() {
  std::unordered_map<uint32_t, uint32_t> roots;
  std::set<uint32_t> spoilt;
  const auto declare = [&](uint32_t id, uint32_t initializer) {
    roots[id] = id;
    if (initializer != 0) tables_[id] = initializer;
  };
  for (const spirv::Variable& global : module_.used_variables()) {
    if (global.storage == spv::StorageClass::Private) declare(global.id, global.initializer);
  }
  for (const spirv::Instruction* pointer : module_.reachable()) {
    const spirv::Instruction& in = *pointer;
    if (in.op == spv::Op::OpVariable) declare(in.id, in.operands.size() > 1 ? in[1] : 0);
    for (const uint32_t id : in.ids()) {
      const auto root = roots.find(id);
      if (root == roots.end() || in.op == spv::Op::OpLoad) continue;
      if (in.op == spv::Op::OpAccessChain || in.op == spv::Op::OpInBoundsAccessChain) {
        roots[in.id] = root->second;
      } else if (in.op != spv::Op::OpStore || root->second != id ||
                 !tables_.emplace(id, in[1]).second) {
        spoilt.insert(root->second);
      }
    }
  }
  std::erase_if(tables_, [&](const auto& entry) {
    const std::vector<uint64_t>* bits = module_.constant(entry.second);
    return spoilt.contains(entry.first) || bits == nullptr || bits->size() < kSmallestTable ||
           module_.is_undefined(entry.second);
  });
}

Variable& Variables::declare(uint32_t id, uint32_t type, std::string name) {
  const auto [known, is_new] = variables_.try_emplace(id);
  Variable& variable = known->second;
  if (!is_new) return variable;
  variable.name = std::move(name);
  variable.type = type;
  if (const auto table = tables_.find(id); table != tables_.end()) {
    variable.table = e_.ledger.uniforms.size();
    for (const uint64_t bits : *module_.constant(table->second))
      e_.ledger.uniforms.insert(e_.ledger.uniforms.end(), {uint32_t(bits), uint32_t(bits >> 32)});
    return variable;
  }
  bool has_pairs = false;
  bool has_bounds = false;
  for (const Scalar& zero : zeros_of(e_, module_, type)) {
    variable.slots.push_back({zero});
    has_pairs |= zero.bits == 64;
    has_bounds |= zero.is_float && e_.bounds_errors();
  }
  const auto file = [&](bool is_needed) {
    return is_needed ? e_.b.vectors(variable.slots.size()) : Registers();
  };
  variable.low = file(true);
  variable.high = file(has_pairs);
  variable.mark = file(e_.setting.checks || e_.setting.takes(protocol::kUndefinedValues));
  variable.radius_low = file(has_bounds);
  variable.radius_high = file(has_bounds && has_pairs);
  return variable;
}

void Variables::forget(Variable& variable) {
  variable.may_be_unwritten = true;
  for (uint32_t i = 0; i < variable.slots.size(); ++i) {
    Scalar unwritten = variable.slots[i].shape;
    unwritten.mark = e_.word(kUnwritten);
    if (variable.slots.size() <= kLargeArray) write(variable, unwritten, e_.word(i), e_.b.active());
    variable.slots[i].block = 0;
  }
}

void Variables::spoil(Variable& variable) {
  variable.may_be_unwritten = true;
  for (uint32_t i = 0; i < variable.mark.count; ++i) {
    e_.b.write(variable.mark[i], e_.word(kUnwritten), e_.b.active());
    variable.slots[i].block = 0;
  }
}

Scalar Variables::read(const Variable& variable, const Scalar& shape, Value position) {
  Scalar value{shape.bits, shape.is_float};
  const bool is_pair = shape.bits == 64;
  if (variable.table) {
    const Value first = e_.op(Op::kShlAdd, position, 1, *variable.table);
    value.word = {e_.b.uniform_at(first),
                  is_pair ? e_.b.uniform_at(e_.op(Op::kAdd, first, 1)) : Value()};
    return value;
  }
  const std::optional<uint32_t> known = e_.b.literal(position);
  const auto from = [&](Registers file, bool is_wanted) {
    if (file.count == 0 || !is_wanted) return Value();
    if (!known) return e_.b.read_indexed(file, position);
    return *known < file.count ? e_.b.snapshot(file[*known]) : e_.word(0);
  };
  value.word = {from(variable.low, true), from(variable.high, is_pair)};
  value.mark = from(variable.mark, true);
  value.radius = {from(variable.radius_low, shape.is_float),
                  from(variable.radius_high, shape.is_float && is_pair)};
  return value;
}

void Variables::write(const Variable& variable, const Scalar& value, Value position, Mask lanes) {
  const std::optional<uint32_t> known = e_.b.literal(position);
  const auto to = [&](Registers file, Value word) {
    if (file.count == 0 || (known && *known >= file.count)) return;
    if (!word) word = e_.word(0);
    if (known) return e_.b.write(file[*known], word, lanes);
    e_.b.write_indexed(file, position, word, lanes);
  };
  to(variable.low, value.word.low);
  to(variable.high, value.word.high);
  to(variable.mark, value.mark);
  to(variable.radius_low, value.radius.low);
  to(variable.radius_high, value.radius.high);
}

Scalars Variables::load(Variable& variable, const Scalar& position, uint32_t type) {
  Scalars values = zeros_of(e_, module_, type);
  for (uint32_t i = 0; i < values.size(); ++i) {
    const Value at = e_.op(Op::kAdd, position.word.low, i);
    const uint32_t known = e_.b.literal(at).value_or(~0u);
    Variable::Slot* slot = known < variable.slots.size() ? &variable.slots[known] : nullptr;
    Scalar& value = values[i];
    if (slot != nullptr && slot->block == e_.block()) {
      value = slot->held;
    } else {
      value = read(variable, value, at);
      if (value.mark && variable.may_be_unwritten) {
        const Mask is_unwritten = e_.compare(Compare::kEq, value.mark, kUnwritten);
        const std::string name = variable.name.empty() ? "a variable" : "'" + variable.name + "'";
        const Value origin = e_.undefined(e_.b.all(), name + " is used while it is unwritten",
                                          "give it a value on every path before this");
        value.mark = e_.select(is_unwritten, Pair{origin}, Pair{value.mark}).low;
      }
      if (slot != nullptr) *slot = {slot->shape, e_.block(), value, slot->is_ever_written};
    }
    value.mark = e_.merge(value.mark, position.mark);
  }
  return values;
}

void Variables::store(Variable& variable, const Scalar& position, const Scalars& values,
                      Mask lanes) {
  if (variable.table) return;
  const std::optional<uint32_t> first = e_.b.literal(position.word.low);
  if (!first) {
    for (Variable::Slot& slot : variable.slots)
      slot = {.shape = slot.shape, .is_ever_written = true};
  }
  for (uint32_t i = 0; i < values.size(); ++i) {
    Scalar value = first ? values[i] : spend(e_, values[i]);
    value.mark = e_.merge(value.mark, position.mark);
    write(variable, value, e_.op(Op::kAdd, position.word.low, i), lanes);
    if (!first || *first + uint64_t{i} >= variable.slots.size()) continue;
    Variable::Slot& slot = variable.slots[*first + i];
    slot = {slot.shape, lanes == e_.b.active() ? e_.block() : 0, value, true};
    if (value.radius.low) stores_.emplace_back(&variable, *first + i);
  }
}

void Variables::spend_bounds(size_t first_store) {
  std::set<std::pair<Variable*, uint32_t>> spent;
  for (const auto& [variable, index] : std::span(stores_).subspan(first_store)) {
    if (!spent.emplace(variable, index).second) continue;
    Variable::Slot& slot = variable->slots[index];
    const Value at = e_.word(index);
    write(*variable, spend(e_, read(*variable, slot.shape, at)), at, e_.b.active());
    slot.block = 0;
  }
}

}  // namespace lockstep::harness::referee

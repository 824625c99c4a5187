#include "harness/referee/translate/values.h"

#include "support/error.h"

namespace lockstep::harness::referee {

void Values::define(uint32_t id, Item item, bool is_lasting) {
  item.is_non_uniform |= module_.has(id, spv::Decoration::NonUniform);
  Known& known = known_[id];
  known = {.fresh = std::move(item), .block = e_.block()};
  if (!is_lasting) return;
  known.kept = known.fresh;
  std::vector<Value>& registers = registers_[id];
  size_t next = 0;
  for (Scalar& part : known.kept.parts) {
    part.truth = {};
    part.for_each_value([&](Value& value) {
      if (e_.b.literal(value)) return;
      if (next == registers.size()) registers.push_back(e_.b.vectors(1)[0]);
      e_.b.write(registers[next], value, e_.b.active());
      value = registers[next++];
    });
  }
}

void Values::alias(uint32_t id, uint32_t other) {
  const Item item = (*this)[other];
  const auto found = known_.find(other);
  known_[id] = found != known_.end() ? found->second : Known{.kept = item};
}

Item Values::undefined(uint32_t type) {
  Item item{type, zeros_of(e_, module_, type)};
  const Value mark = e_.undefined(e_.b.all(), "a variable is used while it is unwritten",
                                  "give it a value on every path before this");
  for (Scalar& part : item.parts) part.mark = mark;
  return item;
}

Item Values::operator[](uint32_t id) {
  if (const auto found = known_.find(id); found != known_.end()) {
    const Known& known = found->second;
    if (known.block == e_.block()) return known.fresh;
    if (known.kept.type == 0) invalid("%{} is used where it has no value", id);
    // A copy may be read after the loop that it is in has changed the register.
    Item item = known.kept;
    for (Scalar& part : item.parts)
      part.for_each_value([&](Value& value) { value = e_.b.snapshot(value); });
    return item;
  }
  const std::vector<uint64_t>* bits = module_.constant(id);
  if (bits == nullptr) invalid("%{} is used where it has no value", id);
  if (module_.is_undefined(id)) return undefined(module_.type_of(id));
  Item item{module_.type_of(id), zeros_of(e_, module_, module_.type_of(id))};
  for (size_t i = 0; Scalar & part : item.parts)
    part = e_.constant((*bits)[i++], part.bits, part.is_float);
  return item;
}

}  // namespace lockstep::harness::referee

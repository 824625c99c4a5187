#include "isa/gcn/relations.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

namespace lockstep::isa::gcn {
namespace {

constexpr uint8_t kOrdered = kLess | kEqual | kGreater;

// By the outcomes that they accept.
constexpr std::array<std::string_view, 16> kWords{"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                  "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                  "nle", "neq", "nlt", "tru"};

// As in "v_cmp", "lt" and "f32".
struct Spelling {
  std::string_view stem;
  uint8_t accepts;
  std::string_view type;
};

std::optional<Spelling> spell(std::string_view name) {
  const size_t last = name.rfind('_');
  const size_t first = name.find('_', 2);
  if (!name.substr(1).starts_with("_cmp") || first >= last) return std::nullopt;
  std::string_view word = name.substr(first + 1, last - first - 1);
  // Integers have two words of their own.
  if (word == "ne") word = "lg";
  if (word == "t") word = "o";
  const auto* found = std::ranges::find(kWords, word);
  if (found == kWords.end()) return std::nullopt;
  return Spelling{name.substr(0, first), static_cast<uint8_t>(found - kWords.begin()),
                  name.substr(last + 1)};
}

std::vector<std::optional<Relation>> find_relations() {
  std::map<std::tuple<std::string_view, std::string_view, uint8_t>, Opcode> comparisons;
  for (unsigned index = 0; index < kOpcodeCount; ++index) {
    if (const std::optional<Spelling> parts = spell(kOpcodes[kGfx9][index].name))
      comparisons[{parts->stem, parts->type, parts->accepts}] = static_cast<Opcode>(index);
  }
  std::vector<std::optional<Relation>> relations(kOpcodeCount);
  for (const auto& [key, opcode] : comparisons) {
    const auto [stem, type, accepts] = key;
    const uint8_t possible = type[0] == 'f' ? kOrdered | kUnordered : kOrdered;
    const bool is_symmetric = ((accepts & kLess) != 0) == ((accepts & kGreater) != 0);
    relations[static_cast<unsigned>(opcode)] = {
        accepts, type[0] != 'u', comparisons.at({stem, type, accepts ^ possible}),
        is_symmetric ? opcode : comparisons.at({stem, type, accepts ^ (kLess | kGreater)})};
  }
  return relations;
}

}  // namespace

const Relation* relation_of(Opcode opcode) {
  static const std::vector<std::optional<Relation>> kRelations = find_relations();
  const std::optional<Relation>& relation = kRelations[static_cast<unsigned>(opcode)];
  return relation ? &*relation : nullptr;
}

}  // namespace lockstep::isa::gcn

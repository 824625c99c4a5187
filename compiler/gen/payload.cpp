#include "compiler/gen/payload.h"

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::compiler::gen {
namespace {

constexpr size_t kMaxSamplers = 16;
// Kept from uniforms, since a literal that is not pushed costs an instruction at each use.
constexpr size_t kWordsForLiterals = 8;
// Padding, which is equal to no word that is asked for.
constexpr SuppliedWord kGap{.descriptor = 1};

template <class T>
std::optional<uint8_t> find_or_add(std::vector<T>& table, const T& entry, size_t limit) {
  const size_t index = std::ranges::find(table, entry) - table.begin();
  if (index == limit) return std::nullopt;
  if (index == table.size()) table.push_back(entry);
  return index;
}

}  // namespace

Operand Payload::words_at(size_t index, size_t count) {
  return constant_registers_[index / kWordsPerGrf].slice(index % kWordsPerGrf * 4, count * 4);
}

std::optional<Operand> Payload::find(std::span<const SuppliedWord> words) {
  const std::vector<SuppliedWord>& pushed = program_.pushed;
  for (size_t index = 0; index + words.size() <= pushed.size(); index += words.size()) {
    if (pushed[index].value == words[0].value &&
        std::equal(words.begin(), words.end(), &pushed[index])) {
      return words_at(index, words.size());
    }
  }
  return std::nullopt;
}

Operand Payload::append(std::span<const SuppliedWord> words) {
  std::vector<SuppliedWord>& pushed = program_.pushed;
  if (words.size() == 1 && !gaps_.empty()) {
    const size_t gap = gaps_.back();
    gaps_.pop_back();
    pushed[gap] = words[0];
    return words_at(gap, 1);
  }
  const size_t index = align_up(pushed.size(), words.size());
  while (pushed.size() < index) {
    gaps_.push_back(pushed.size());
    pushed.push_back(kGap);
  }
  pushed.insert(pushed.end(), words.begin(), words.end());
  while (constant_registers_.size() * kWordsPerGrf < pushed.size()) {
    constant_registers_.push_back(code_.add_value(message_class(kGrfBytes)));
  }
  return words_at(index, words.size());
}

std::optional<Operand> Payload::try_push(std::initializer_list<SuppliedWord> words) {
  if (const std::optional<Operand> found = find(words)) return found;
  if (program_.pushed.size() + words.size() + kWordsForLiterals > limit_) return std::nullopt;
  return append(words);
}

std::optional<Operand> Payload::try_literal(uint64_t bits, unsigned bytes) {
  const std::array<SuppliedWord, 2> halves{
      {{.value = static_cast<uint32_t>(bits)}, {.value = static_cast<uint32_t>(bits >> 32)}}};
  const std::span<const SuppliedWord> words(halves.data(), bytes / 4);
  if (const std::optional<Operand> found = find(words)) return found;
  if (program_.pushed.size() + words.size() > limit_) return std::nullopt;
  return append(words);
}

Operand Payload::push(std::initializer_list<SuppliedWord> words) {
  const std::optional<Operand> found = find(words);
  return found ? *found : append(words);
}

Operand Payload::input(Part part, unsigned grf, mir::ValueClass type) {
  for (const Input& input : inputs_) {
    if (input.part == part && input.grf == grf) return input.value;
  }
  place(add_input(type), part, grf);
  return inputs_.back().value;
}

std::optional<uint8_t> Payload::surface(const Surface& surface) {
  return find_or_add(program_.surfaces, surface, isa::gen::kMaxBindingTableEntries);
}

std::optional<uint8_t> Payload::sampler(const Resource& resource) {
  return find_or_add(program_.samplers, resource, kMaxSamplers);
}

unsigned Payload::close_constants() {
  program_.pushed.resize(constant_registers_.size() * kWordsPerGrf);
  return constant_registers_.size();
}

void Payload::define_inputs(unsigned first_constant_grf) {
  std::vector<Operand> defs;
  const auto define = [&](const Operand& value, unsigned grf) {
    if (grf + value.bytes / kGrfBytes > kStagingGrf) {
      unsupported("more inputs than the {} registers of a thread hold", isa::gen::kGrfCount);
    }
    defs.push_back(value.fixed(grf_place(grf)));
  };
  unsigned next = first_constant_grf;
  for (const Operand& constants : constant_registers_) define(constants, next++);
  for (const Input& input : inputs_)
    define(input.value, input.grf + (input.part == Part::kFixed ? 0 : next));
  if (defs.empty()) return;
  std::vector<mir::Instruction>& first_block = code_.blocks[0].instructions;
  first_block.insert(first_block.begin(), code_.make(mir::kInput, defs, {}));
}

}  // namespace lockstep::compiler::gen

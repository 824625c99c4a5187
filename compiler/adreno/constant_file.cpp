#include "compiler/adreno/constant_file.h"

#include <functional>

#include "isa/adreno/descriptors.h"
#include "support/bits.h"

namespace lockstep::compiler::adreno {
namespace {

constexpr uint32_t kPushConstantWords = 64;
// The two graphics stages share a file of twice what compute has on the oldest chip.
constexpr uint32_t kFileWords = 4 * isa::adreno::kAdreno660.compute_constants;

uint32_t parameter_words(const isa::adreno::Model& model) {
  return kBaseAddresses + 2 * model.bindless_bases;
}

Table table_of(const isa::adreno::Model& model, unsigned base) {
  return base == dynamic_base(model) ? Table::kDynamicBuffers : static_cast<Table>(base);
}

SuppliedWord parameter_word(const isa::adreno::Model& model, uint32_t index) {
  if (index < kBaseAddresses) return SuppliedWord::parameter(index);
  if (index >= parameter_words(model)) return {};
  index -= kBaseAddresses;
  return {index % 2 == 0 ? SuppliedWord::Kind::kAddressLow : SuppliedWord::Kind::kAddressHigh,
          table_of(model, index / 2)};
}

SuppliedWord push_word(uint32_t index) {
  return {SuppliedWord::Kind::kContents, Table::kPushConstants, 4 * index};
}

}  // namespace

void ConstantFile::reserve_for_preamble(unsigned words) { add_vec4s(divide_up(words, 4U)); }

bool ConstantFile::has_spare_room(size_t words) const {
  const uint32_t promised = 2 * kPushConstantWords + align_up(parameter_words(model_), 4U);
  return program_.constants.size() + words + promised <= kFileWords / (is_in_chain_ ? 2 : 1);
}

uint32_t ConstantFile::add_vec4s(unsigned count) {
  const uint32_t first = program_.constants.size();
  program_.constants.resize(first + 4 * count);
  return first;
}

// The command processor loads whole vec4s.
template <class Source>
std::optional<uint32_t> ConstantFile::loaded_word(uint32_t index, Source source) {
  const SuppliedWord first = source(index / 4 * 4);
  if (const auto found = vec4s_.find(first); found != vec4s_.end())
    return found->second + index % 4;
  if (first.kind == SuppliedWord::Kind::kUniform && !has_spare_room()) return std::nullopt;
  const uint32_t place = vec4s_[first] = add_vec4s(1);
  for (uint32_t n = 0; n < 4; ++n) program_.constants[place + n] = source(index / 4 * 4 + n);
  return place + index % 4;
}

uint32_t ConstantFile::parameter(uint32_t index) {
  return loaded_word(index, std::bind_front(parameter_word, model_)).value_or(0);
}

uint32_t ConstantFile::push_constant(uint32_t word) {
  return loaded_word(word % kPushConstantWords, push_word).value_or(0);
}

uint32_t ConstantFile::all_push_constants() {
  if (!all_push_constants_) {
    all_push_constants_ = program_.constants.size();
    for (uint32_t n = 0; n < kPushConstantWords; ++n) program_.constants.push_back(push_word(n));
  }
  return *all_push_constants_;
}

std::optional<uint32_t> ConstantFile::uniform(unsigned base, uint32_t slot, uint32_t word) {
  return loaded_word(word, [&](uint32_t index) {
    return SuppliedWord{SuppliedWord::Kind::kUniform, table_of(model_, base), 4 * index,
                        slot * isa::adreno::kDescriptorSlotBytes};
  });
}

std::optional<uint32_t> ConstantFile::tables(std::span<const uint32_t> words) {
  if (!tables_ && words.size() <= kFileWords / 2 && has_spare_room(words.size() + 4)) {
    tables_ = add_vec4s(divide_up(words.size(), 4U));
    for (size_t n = 0; n < words.size(); ++n) program_.constants[*tables_ + n].value = words[n];
  }
  return tables_;
}

std::optional<uint32_t> ConstantFile::immediate(uint32_t bits) {
  for (const uint32_t place : immediates_) {
    if (program_.constants[place].value == bits) return place;
  }
  const bool starts_vec4 = immediates_.size() % 4 == 0;
  if (starts_vec4 && !has_spare_room()) return std::nullopt;
  immediates_.push_back(starts_vec4 ? add_vec4s(1) : immediates_.back() + 1);
  program_.constants[immediates_.back()].value = bits;
  return immediates_.back();
}

}  // namespace lockstep::compiler::adreno

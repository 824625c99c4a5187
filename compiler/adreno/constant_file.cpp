#include "compiler/adreno/constant_file.h"

#include <algorithm>

#include "support/bits.h"

namespace lockstep::compiler::adreno {
namespace {

using Source = ConstantLoad::Source;

constexpr uint32_t kPushConstantWords = 64;
// The two graphics stages share a file of twice what compute has.
constexpr uint32_t kFileWords = 4 * isa::adreno::kMaxComputeConstants;
constexpr uint32_t kPromisedWords = 2 * kPushConstantWords + align_up(kParameterWords, 4U);

}  // namespace

void ConstantFile::reserve_for_preamble(unsigned words) { add_vec4s(divide_up(words, 4U)); }

bool ConstantFile::has_spare_room(size_t words) const {
  return program_.constants.size() + words + kPromisedWords <= kFileWords;
}

uint32_t ConstantFile::add_vec4s(unsigned count) {
  const uint32_t first = program_.constants.size();
  program_.constants.resize(first + 4 * count);
  return first;
}

// The command processor loads whole vec4s.
std::optional<uint32_t> ConstantFile::loaded_word(ConstantLoad load, uint32_t word) {
  const uint64_t key = uint64_t{load.slot} << 36 | uint64_t{word / 4} << 6 | load.base << 2 |
                       static_cast<unsigned>(load.source);
  if (const auto found = vec4s_.find(key); found != vec4s_.end()) return found->second + word % 4;
  if (load.source == Source::kUniformBuffer && !has_spare_room()) return std::nullopt;
  load.first = word / 4 * 4;
  load.count = 4;
  load.destination = vec4s_[key] = add_vec4s(1);

  ConstantLoad* last = program_.loads.empty() ? nullptr : &program_.loads.back();
  if (last != nullptr && last->source == load.source && last->base == load.base &&
      last->slot == load.slot && last->first + last->count == load.first &&
      last->destination + last->count == load.destination) {
    last->count += load.count;
  } else {
    program_.loads.push_back(load);
  }
  return load.destination + word % 4;
}

uint32_t ConstantFile::parameter(uint32_t index) {
  return loaded_word({.source = Source::kParameters}, index).value_or(0);
}

uint32_t ConstantFile::push_constant(uint32_t word) {
  return loaded_word({.source = Source::kPushConstants}, word % kPushConstantWords).value_or(0);
}

uint32_t ConstantFile::all_push_constants() {
  if (!all_push_constants_) {
    all_push_constants_ = add_vec4s(kPushConstantWords / 4);
    program_.loads.push_back({.source = Source::kPushConstants,
                              .count = kPushConstantWords,
                              .destination = *all_push_constants_});
  }
  return *all_push_constants_;
}

std::optional<uint32_t> ConstantFile::uniform(unsigned base, uint32_t slot, uint32_t word) {
  return loaded_word({Source::kUniformBuffer, static_cast<uint8_t>(base), slot}, word);
}

std::optional<uint32_t> ConstantFile::tables(std::span<const uint32_t> words) {
  if (!tables_ && words.size() <= kFileWords / 2 && has_spare_room(words.size() + 4)) {
    tables_ = add_vec4s(divide_up(words.size(), 4U));
    std::ranges::copy(words, program_.constants.begin() + *tables_);
  }
  return tables_;
}

std::optional<uint32_t> ConstantFile::immediate(uint32_t bits) {
  for (const uint32_t place : immediates_) {
    if (program_.constants[place] == bits) return place;
  }
  const bool starts_vec4 = immediates_.size() % 4 == 0;
  if (starts_vec4 && !has_spare_room()) return std::nullopt;
  immediates_.push_back(starts_vec4 ? add_vec4s(1) : immediates_.back() + 1);
  program_.constants[immediates_.back()] = bits;
  return immediates_.back();
}

}  // namespace lockstep::compiler::adreno

// Lays out the constant file as selection asks for words of it.
#pragma once

#include <map>
#include <optional>

#include "compiler/adreno/program.h"

namespace lockstep::compiler::adreno {

// What ConstantFile::parameter counts: each Parameter, then two words for each bindless base.
inline constexpr uint32_t kBaseAddresses = kParameterCount;

class ConstantFile {
 public:
  // A stage in a chain of several before the rasterizer has half as many words.
  ConstantFile(Program& program, const isa::adreno::Model& model, bool is_in_chain)
      : program_(program), model_(model), is_in_chain_(is_in_chain) {}

  // Words for the preamble to store to. They must be asked for first, since stc reaches only these.
  static constexpr unsigned kMaxPreambleWords = 256;
  void reserve_for_preamble(unsigned words);

  // Each returns a component of the file. There is always room for these.
  uint32_t parameter(uint32_t index);
  uint32_t push_constant(uint32_t word);
  uint32_t all_push_constants();  // The first of them all in a row, for indexing.

  // Nothing once the file is full.
  std::optional<uint32_t> immediate(uint32_t bits);
  std::optional<uint32_t> tables(std::span<const uint32_t> words);  // The shader's constant arrays.
  std::optional<uint32_t> uniform(unsigned base, uint32_t slot, uint32_t word);

 private:
  bool has_spare_room(size_t words = 4) const;
  uint32_t add_vec4s(unsigned count);
  // `source` gives the supplied word for an index.
  template <class Source>
  std::optional<uint32_t> loaded_word(uint32_t index, Source source);

  Program& program_;
  const isa::adreno::Model& model_;
  bool is_in_chain_;
  std::map<SuppliedWord, uint32_t> vec4s_;  // By their first word.
  std::vector<uint32_t> immediates_;        // Their places.
  std::optional<uint32_t> all_push_constants_;
  std::optional<uint32_t> tables_;
};

}  // namespace lockstep::compiler::adreno

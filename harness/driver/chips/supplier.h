// Fills in the words that a compiled stage asks for, at one launch.
#pragma once

#include <optional>
#include <utility>

#include "compiler/common/supplied.h"
#include "harness/driver/chips/chip.h"

namespace lockstep::harness::driver {

class Supplier {
 public:
  Supplier(const Bindings& bindings, Uploader& uploader) : bindings(bindings), uploader(uploader) {}
  virtual ~Supplier() = default;

  std::vector<uint32_t> supply(std::span<const compiler::SuppliedWord> words);

 protected:
  virtual isa::GpuAddress address(compiler::Table table);
  // Decodes the descriptor at that byte of a table.
  virtual isa::BufferView uniform_buffer(compiler::Table table, uint32_t descriptor);

  const Bindings& bindings;
  Uploader& uploader;

 private:
  uint32_t contents(compiler::Table table, uint32_t byte);
  uint32_t uniform(const compiler::SuppliedWord& word);

  std::optional<std::pair<compiler::Table, uint32_t>> last_descriptor_;
  std::span<const uint8_t> last_buffer_;
};

}  // namespace lockstep::harness::driver

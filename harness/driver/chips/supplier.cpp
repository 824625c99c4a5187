#include "harness/driver/chips/supplier.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"

namespace lockstep::harness::driver {

using compiler::SuppliedWord;
using compiler::Table;

static_assert(static_cast<uint32_t>(raw(kHeapAddress)) == 0);

std::vector<uint32_t> Supplier::supply(std::span<const SuppliedWord> words) {
  std::vector<uint32_t> values(words.size());
  std::ranges::transform(words, values.begin(), [&](const SuppliedWord& word) -> uint32_t {
    switch (word.kind) {
      case SuppliedWord::Kind::kAddressLow: return raw(address(word.table));
      case SuppliedWord::Kind::kAddressHigh: return raw(address(word.table)) >> 32;
      case SuppliedWord::Kind::kContents: return contents(word.table, word.value);
      case SuppliedWord::Kind::kUniform: return uniform(word);
      case SuppliedWord::Kind::kLiteral: break;
    }
    return word.value;
  });
  return values;
}

isa::GpuAddress Supplier::address(Table table) {
  switch (table) {
    case Table::kDynamicBuffers: return bindings.dynamic_table;
    case Table::kPushConstants: return uploader.upload(bindings.push_constants);
    default: return bindings.sets.at(static_cast<size_t>(table));
  }
}

isa::BufferView Supplier::uniform_buffer(Table /*table*/, uint32_t /*descriptor*/) {
  internal_error("this chip's shaders load their own uniforms");
}

uint32_t Supplier::contents(Table table, uint32_t byte) {
  if (table == Table::kPushConstants) return bindings.push_constants[byte / 4];
  if (table == Table::kParameters) {
    const auto [x, y, z] = bindings.group_count;
    const std::array<uint32_t, compiler::kParameterCount> parameters{
        x,
        y,
        z,
        static_cast<uint32_t>(bindings.base_vertex),
        bindings.base_instance,
        bindings.draw_index,
        bindings.view_index,
        bindings.patch_vertices};
    return parameters.at(byte / 4);
  }
  const isa::GpuAddress start = address(table);
  return raw(start) == 0 ? 0 : bindings.memory.read_word(start + byte);
}

// A buffer that the shader never gets to read need not be bound, so what is missing reads as zeros.
uint32_t Supplier::uniform(const SuppliedWord& word) {
  if (const std::pair descriptor(word.table, word.descriptor); last_descriptor_ != descriptor) {
    const isa::BufferView view = uniform_buffer(word.table, word.descriptor);
    const std::span<const uint8_t> mapped = bindings.memory.find(view.address);
    last_descriptor_ = descriptor;
    last_buffer_ = mapped.first(std::min<uint64_t>(mapped.size(), view.bytes));
  }
  uint32_t value = 0;
  if (word.value < last_buffer_.size()) {
    std::memcpy(&value, &last_buffer_[word.value],
                std::min(sizeof value, last_buffer_.size() - word.value));
  }
  return value;
}

}  // namespace lockstep::harness::driver

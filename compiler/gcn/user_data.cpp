#include "compiler/gcn/user_data.h"

#include <algorithm>
#include <utility>

#include "compiler/common/system_values.h"
#include "isa/gcn/descriptors.h"

namespace lockstep::compiler::gcn {
namespace {

using ir::Op;
using Kind = SuppliedWord::Kind;
namespace hw = isa::gcn;

bool serves(DescriptorKind kind, ir::DescriptorUse use) {
  switch (kind) {
    case DescriptorKind::kMutable: return true;
    case DescriptorKind::kSampler: return use == ir::DescriptorUse::kSampler;
    case DescriptorKind::kCombinedImageSampler: return use != ir::DescriptorUse::kBuffer;
    case DescriptorKind::kUniformBuffer:
    case DescriptorKind::kStorageBuffer:
    case DescriptorKind::kInlineUniformBlock: return use == ir::DescriptorUse::kBuffer;
    default: return use == ir::DescriptorUse::kImage;
  }
}

// What a shader reads of one table.
struct Need {
  std::vector<UserItem> items;
  bool address = false;  // Some of it is not at a place known now.

  uint32_t bytes() const {
    uint32_t sum = 0;
    for (const UserItem& item : items) sum += item.bytes;
    return sum;
  }
  bool any() const { return address || !items.empty(); }
};

class Planner {
 public:
  Planner(const ir::Shader& shader, const PipelineLayout& layout)
      : shader_(shader), layout_(layout) {
    for (const ir::Instruction& instruction : shader.instructions) survey(instruction);
  }

  // Every table starts with the low half of its address. In turn, each then takes what room is left
  // for its contents, or else for the high half and some of them.
  std::vector<UserItem> plan(unsigned sgprs) {
    std::vector<UserItem> items = std::move(need(Table::kParameters).items);
    const auto tables = static_cast<unsigned>(std::ranges::count_if(needs_, &Need::any));
    uint32_t room = (sgprs - tables - items.size()) * 4;
    const auto take = [&](const UserItem& item) {
      if (item.bytes > room) return;
      room -= item.bytes;
      items.push_back(item);
    };
    std::array<Need*, kTableCount> order;
    for (unsigned table = 0; table < kTableCount; ++table) order[table] = &needs_[table];
    std::ranges::stable_sort(order, {},
                             [](const Need* n) { return n->address ? ~0U : n->bytes(); });
    for (Need* wanted : order) {
      if (!wanted->any()) continue;
      room += 4;
      if (wanted->address || wanted->bytes() > room) {
        take({{Kind::kAddressLow, static_cast<Table>(wanted - needs_.data())}, std::min(room, 8U)});
      } else {
        std::ranges::for_each(std::exchange(wanted->items, {}), take);
      }
    }
    for (const Need* wanted : order) {
      for (const UserItem& item : wanted->items) {
        if (item.first.table != Table::kPushConstants) take(item);
      }
    }
    std::ranges::stable_sort(items, std::greater(), &UserItem::bytes);
    return items;
  }

 private:
  static constexpr unsigned kTableCount = static_cast<unsigned>(Table::kParameters) + 1;

  Need& need(Table table) { return needs_[static_cast<unsigned>(table)]; }

  void want(Table table, uint32_t offset, uint32_t bytes) {
    std::vector<UserItem>& items = need(table).items;
    const auto is_same = [&](const UserItem& item) { return item.first.value == offset; };
    if (std::ranges::any_of(items, is_same)) return;
    if (items.size() < hw::kMaxGraphicsUserSgprs) {
      items.push_back({{Kind::kContents, table, offset}, bytes});
    } else {
      need(table).address = true;
    }
  }

  void survey(const ir::Instruction& instruction) {
    if (instruction.op == Op::kDescriptor) {
      const DescriptorPlace place = locate_descriptor(layout_, instruction.as<ir::Binding>());
      const auto index = shader_.constant(shader_.operands(instruction)[0]);
      need(place.table).address |= !index || place.inline_block_bytes != 0;
      if (!index || place.inline_block_bytes != 0) return;
      want(place.table,
           place.offset + std::min<uint64_t>(*index, place.last_element) * place.stride,
           place.bytes);
    } else if (instruction.op == Op::kLoadPush) {
      const auto offset = shader_.constant(shader_.operands(instruction)[0]);
      need(Table::kPushConstants).address |= !offset || instruction.bits != 32;
      if (!offset || instruction.bits != 32) return;
      for (unsigned n = 0; n < instruction.results; ++n) {
        want(Table::kPushConstants, *offset + 4 * n, 4);
      }
    } else if (instruction.op == Op::kLoadInput && shader_.info.stage != isa::Stage::kFragment) {
      want(Table::kVertexBuffers, instruction.as<ir::Slot>().location * kBufferDescriptorBytes,
           kBufferDescriptorBytes);
    } else if (instruction.op == Op::kSystem) {
      if (const auto offset = parameter_offset(instruction.as<ir::System>())) {
        want(Table::kParameters, *offset, 4);
      }
    }
  }

  const ir::Shader& shader_;
  const PipelineLayout& layout_;
  std::array<Need, kTableCount> needs_;
};

}  // namespace

DescriptorPlace locate_descriptor(const PipelineLayout& layout, ir::Binding binding) {
  const BindingLayout& entry = layout.at(binding.set, binding.binding);
  if (!serves(entry.kind, binding.use) || entry.count == 0 ||
      binding.set >= static_cast<unsigned>(Table::kDynamicBuffers)) {
    invalid("set {}, binding {} of the pipeline layout is not what the shader uses it as",
            binding.set, binding.binding);
  }
  DescriptorPlace place{static_cast<Table>(binding.set), entry.offset, entry.stride,
                        kBufferDescriptorBytes, entry.count - 1};
  if (entry.is_dynamic()) {
    place.table = Table::kDynamicBuffers;
    place.offset = entry.dynamic_index * kBufferDescriptorBytes;
    place.stride = kBufferDescriptorBytes;
  } else if (entry.kind == DescriptorKind::kInlineUniformBlock) {
    place.inline_block_bytes = entry.count;
  } else if (binding.use == ir::DescriptorUse::kSampler) {
    place.offset += entry.sampler_offset;
  } else if (binding.use == ir::DescriptorUse::kImage &&
             entry.kind != DescriptorKind::kUniformTexelBuffer &&
             entry.kind != DescriptorKind::kStorageTexelBuffer) {
    place.bytes = sizeof(hw::ImageDescriptor);
  }
  return place;
}

std::optional<uint32_t> parameter_offset(ir::System value) {
  const std::optional<Parameter> parameter =
      value == ir::System::kInstanceIndex ? Parameter::kBaseInstance : parameter_for(value);
  return parameter ? std::optional(4 * index_of(*parameter)) : std::nullopt;
}

std::vector<UserItem> plan_user_data(const ir::Shader& shader, const StageContext& context) {
  const unsigned sgprs = shader.info.stage == isa::Stage::kCompute ? hw::kMaxComputeUserSgprs
                                                                   : hw::kMaxGraphicsUserSgprs;
  return Planner(shader, context.layout).plan(sgprs - kScratchUserSgprs);
}

std::vector<SuppliedWord> to_words(std::span<const UserItem> items) {
  std::vector<SuppliedWord> words;
  for (const UserItem& item : items) {
    for (uint32_t byte = 0; byte < item.bytes; byte += 4) {
      SuppliedWord& word = words.emplace_back(item.first);
      if (word.kind == Kind::kContents) {
        word.value += byte;
      } else if (byte != 0) {
        word.kind = Kind::kAddressHigh;
      }
    }
  }
  return words;
}

}  // namespace lockstep::compiler::gcn

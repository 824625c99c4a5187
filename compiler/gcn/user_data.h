// Shares the user SGPRs out among what a shader needs from the driver.
#pragma once

#include <optional>

#include "compiler/backend.h"
#include "compiler/gcn/program.h"

namespace lockstep::compiler::gcn {

// Left free at the end, in case allocation finds that the scratch ring's address is needed.
inline constexpr unsigned kScratchUserSgprs = 2;

struct DescriptorPlace {
  Table table = Table::kSet0;
  uint32_t offset = 0;  // Of element 0.
  uint32_t stride = 0;
  uint32_t bytes = 0;
  uint32_t last_element = 0;
  uint32_t inline_block_bytes = 0;  // Not 0 if the data lie there, and no descriptor.
};

// Throws if the layout has another kind of descriptor there.
DescriptorPlace locate_descriptor(const PipelineLayout& layout, ir::Binding binding);

// The offset in Table::kParameters of the word that a system value is, or is made from.
std::optional<uint32_t> parameter_offset(ir::System value);

// Consecutive user SGPRs that hold one thing.
struct UserItem {
  SuppliedWord first;
  uint32_t bytes = 0;
};

// In the order of their registers, each aligned as it needs.
std::vector<UserItem> plan_user_data(const ir::Shader& shader, const StageContext& context);

std::vector<SuppliedWord> to_words(std::span<const UserItem> items);

}  // namespace lockstep::compiler::gcn

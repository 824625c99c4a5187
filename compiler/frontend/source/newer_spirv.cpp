#include "compiler/frontend/source/newer_spirv.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>
#include <unordered_map>

#include "compiler/frontend/source/words.h"

namespace lockstep::compiler::frontend {
namespace {

using spv::Op;
using Words = std::span<const uint32_t>;

// Debian 12's headers lack these.
constexpr auto kExtInstWithForwardRefs = static_cast<Op>(4433);
constexpr auto kConstantCompositeReplicate = static_cast<Op>(4461);
constexpr auto kSpecConstantCompositeReplicate = static_cast<Op>(4462);
constexpr auto kCompositeConstructReplicate = static_cast<Op>(4463);
constexpr uint32_t kMaximallyReconverges = 6023;
constexpr uint32_t kReplicatedComposites = 6024;

constexpr size_t kMaxInstructionWords = 0xffff;
constexpr size_t kMaxModuleWords = size_t{1} << 26;

// An operand that is missing reads as 0, which the validator then refuses.
uint32_t word(Words in, size_t index) { return index < in.size() ? in[index] : 0; }

class Rewriter {
 public:
  SpirvWords run(const SpirvWords& words) {
    out_.assign(words.begin(), words.begin() + kHeaderWords);
    const bool is_whole = for_each_instruction(words, [&](Op op, Words in) {
      note(op, in);
      if (!replace(op, in)) out_.insert(out_.end(), in.begin(), in.end());
    });
    return is_whole ? out_ : words;
  }

 private:
  void note(Op op, Words in) {
    switch (op) {
      case Op::OpCapability:
        uses_subgroups_ |= word(in, 1) >= uint32_t(spv::Capability::GroupNonUniform) &&
                           word(in, 1) <= uint32_t(spv::Capability::GroupNonUniformQuad);
        return;
      case Op::OpEntryPoint:
        has_fragment_stage_ |= word(in, 1) == uint32_t(spv::ExecutionModel::Fragment);
        return;
      case Op::OpExtInstImport: sets_[word(in, 1)] = string_in(in, 2); return;
      case Op::OpConstant: numbers_[word(in, 2)] = word(in, 3); return;
      case Op::OpTypeVector:
      case Op::OpTypeMatrix: numbers_[word(in, 1)] = word(in, 3); return;
      case Op::OpTypeArray: numbers_[word(in, 1)] = number(word(in, 3)); return;
      case Op::OpTypeStruct: numbers_[word(in, 1)] = in.size() - 2; return;
      default: return;
    }
  }

  // Returns false if the instruction is to stay.
  bool replace(Op op, Words in) {
    if (op == kExtInstWithForwardRefs || op == Op::OpExtInst) return replace_non_semantic(in);
    if (op == kConstantCompositeReplicate) return replicate(Op::OpConstantComposite, in);
    if (op == kSpecConstantCompositeReplicate) return replicate(Op::OpSpecConstantComposite, in);
    if (op == kCompositeConstructReplicate) return replicate(Op::OpCompositeConstruct, in);
    switch (op) {
      case Op::OpExtension: return is_dispensable_extension(string_in(in, 1));
      case Op::OpCapability:
        return word(in, 1) == kReplicatedComposites ||
               word(in, 1) == uint32_t(spv::Capability::ExpectAssumeKHR);
      case Op::OpExecutionMode:
        if (word(in, 2) != kMaximallyReconverges) return false;
        // The IR's lanes reconverge as the mode asks, but its helper lanes may leave early.
        if (has_fragment_stage_ && uses_subgroups_) {
          unsupported(
              "Lockstep does not support SPV_KHR_maximal_reconvergence for subgroup operations in "
              "fragment shaders");
        }
        return true;
      case Op::OpAssumeTrueKHR: return true;
      case Op::OpExpectKHR: return emit(Op::OpCopyObject, {word(in, 1), word(in, 2), word(in, 3)});
      default: return false;
    }
  }

  bool replace_non_semantic(Words in) {
    const std::string_view set = sets_[word(in, 3)];
    if (!set.starts_with("NonSemantic.Shader.DebugInfo.")) return set.starts_with("NonSemantic.");
    if (word(in, 4) == NonSemanticShaderDebugInfo100DebugSource)
      numbers_[word(in, 2)] = word(in, 5);
    if (word(in, 4) == NonSemanticShaderDebugInfo100DebugLine) {
      emit(Op::OpLine, {number(word(in, 5)), number(word(in, 6)), 0});
    }
    return true;
  }

  bool replicate(Op op, Words in) {
    const size_t count = number(word(in, 1));
    if (count == 0 || 3 + count > kMaxInstructionWords || out_.size() > kMaxModuleWords) {
      unsupported(
          "Lockstep does not support SPV_EXT_replicated_composites for arrays that are very long, "
          "or whose length is specialized");
    }
    SpirvWords operands{word(in, 1), word(in, 2)};
    operands.insert(operands.end(), count, word(in, 3));
    return emit(op, operands);
  }

  bool emit(Op op, const SpirvWords& operands) {
    out_.push_back((operands.size() + 1) << spv::WordCountShift | uint32_t(op));
    out_.insert(out_.end(), operands.begin(), operands.end());
    return true;
  }

  uint32_t number(uint32_t id) { return numbers_[id]; }

  SpirvWords out_;
  std::unordered_map<uint32_t, std::string_view> sets_;
  // By id: a constant's value, how many parts a type has, or the name of a DebugSource.
  std::unordered_map<uint32_t, uint32_t> numbers_;
  bool uses_subgroups_ = false;
  bool has_fragment_stage_ = false;
};

}  // namespace

bool is_supported_extension(std::string_view name) {
  // clang-format off
  constexpr std::string_view kSupported[] = {
      "SPV_EXT_demote_to_helper_invocation", "SPV_EXT_descriptor_indexing",
      "SPV_EXT_physical_storage_buffer", "SPV_EXT_shader_viewport_index_layer",
      "SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type",
      "SPV_KHR_16bit_storage", "SPV_KHR_8bit_storage", "SPV_KHR_device_group",
      "SPV_KHR_float_controls", "SPV_KHR_integer_dot_product", "SPV_KHR_multiview",
      "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_non_semantic_info",
      "SPV_KHR_physical_storage_buffer", "SPV_KHR_shader_ballot", "SPV_KHR_shader_draw_parameters",
      "SPV_KHR_storage_buffer_storage_class", "SPV_KHR_subgroup_uniform_control_flow",
      "SPV_KHR_subgroup_vote", "SPV_KHR_terminate_invocation", "SPV_KHR_variable_pointers",
      "SPV_KHR_vulkan_memory_model", "SPV_KHR_workgroup_memory_explicit_layout",
  };
  // clang-format on
  return std::ranges::count(kSupported, name) != 0;
}

bool is_dispensable_extension(std::string_view name) {
  return name == "SPV_EXT_replicated_composites" || name == "SPV_KHR_expect_assume" ||
         name == "SPV_KHR_maximal_reconvergence" || name == "SPV_KHR_relaxed_extended_instruction";
}

SpirvWords in_older_terms(const SpirvWords& words) { return Rewriter().run(words); }

}  // namespace lockstep::compiler::frontend

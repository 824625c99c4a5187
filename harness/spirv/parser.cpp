#include "harness/spirv/parser.h"

#include <spirv/unified1/NonSemanticShaderDebugInfo100.h>

#include <algorithm>

#include "support/bits.h"
#include "support/error.h"

namespace lockstep::harness::spirv {
namespace {

using spv::Op;

constexpr size_t kHeaderWords = 5;
constexpr uint32_t kMaxIds = 1 << 24;
// Buffers may have larger types, but no value can.
constexpr uint64_t kMaxScalars = 1 << 22;

std::string text_of(std::span<const uint32_t> words) {
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), words.size_bytes());
  return std::string(bytes.substr(0, bytes.find('\0')));
}

std::span<const uint32_t> from(const Instruction& instruction, size_t first) {
  return instruction.operands.subspan(std::min(first, instruction.operands.size()));
}

uint32_t or_zero(const Instruction& instruction, size_t index) {
  return index < instruction.operands.size() ? instruction[index] : 0;
}

Instruction decode(std::span<const uint32_t> words) {
  Instruction instruction{.op = static_cast<Op>(words[0] & spv::OpCodeMask),
                          .operands = words.subspan(1)};
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(instruction.op, &has_result, &has_type);
  if (has_type) instruction.type = instruction[0];
  if (has_result) instruction.id = instruction[has_type ? 1 : 0];
  instruction.operands = from(instruction, size_t{has_type} + size_t{has_result});
  return instruction;
}

}  // namespace

void Parser::run() {
  std::span<const uint32_t> words = module_.words_;
  if (words.size() < kHeaderWords || words[0] != spv::MagicNumber || words[3] > kMaxIds)
    invalid("the shader is not SPIR-V");
  module_.undefined_.resize(words[3]);
  for (words = words.subspan(kHeaderWords); !words.empty();) {
    const size_t length = words[0] >> spv::WordCountShift;
    if (length == 0 || length > words.size()) invalid("the SPIR-V is cut short");
    const Instruction instruction = decode(words.first(length));
    words = words.subspan(length);
    if (instruction.id >= module_.undefined_.size()) invalid("a SPIR-V id is past the bound");
    if (read_line(instruction)) continue;
    if (function_ != nullptr) {
      read_in_function(instruction);
    } else if (!read_annotation(instruction) && !read_type(instruction)) {
      read_global(instruction);
    }
  }
  if (module_.entry_function_ == 0) invalid("the shader has no entry point '{}'", entry_point_);
}

void Parser::set_line(uint32_t file, uint32_t line) {
  if (main_file_ == 0) main_file_ = file;
  line_ = file == main_file_ ? line : 0;
}

bool Parser::read_line(const Instruction& instruction) {
  if (instruction.op == Op::OpSource && main_file_ == 0) main_file_ = or_zero(instruction, 2);
  if (instruction.op == Op::OpLine) set_line(instruction[0], instruction[1]);
  if (instruction.op == Op::OpLine || instruction.op == Op::OpNoLine) return true;
  if (instruction.op != Op::OpExtInst) return false;
  const auto set = non_semantic_sets_.find(instruction[0]);
  if (set == non_semantic_sets_.end()) return false;
  if (set->second && instruction[1] == NonSemanticShaderDebugInfo100DebugSource)
    debug_files_[instruction.id] = instruction[2];
  if (set->second && instruction[1] == NonSemanticShaderDebugInfo100DebugLine)
    set_line(debug_files_[instruction[2]], module_.constant_word(instruction[3]));
  return true;
}

bool Parser::read_annotation(const Instruction& in) {
  const auto decorate = [&](Module::Target target, size_t first) {
    const auto kind = static_cast<spv::Decoration>(in[first]);
    module_.decorations_.insert({target, {kind, or_zero(in, first + 1)}});
  };
  const auto copy_group = [&](Module::Target target) {
    const auto [first, end] = module_.decorations_.equal_range({in[0], Module::kWhole});
    for (const auto& entry : std::vector(first, end))
      module_.decorations_.insert({target, entry.second});
  };
  switch (in.op) {
    case Op::OpName: module_.names_[{in[0], Module::kWhole}] = text_of(from(in, 1)); break;
    case Op::OpMemberName: module_.names_[{in[0], in[1]}] = text_of(from(in, 2)); break;
    case Op::OpDecorate: decorate({in[0], Module::kWhole}, 1); break;
    case Op::OpMemberDecorate: decorate({in[0], in[1]}, 2); break;
    case Op::OpGroupDecorate:
      for (const uint32_t target : from(in, 1)) copy_group({target, Module::kWhole});
      break;
    case Op::OpGroupMemberDecorate:
      for (size_t i = 1; i < in.operands.size(); i += 2) copy_group({in[i], in[i + 1]});
      break;
    case Op::OpMemoryModel:
      module_.vulkan_memory_model_ = in[1] == static_cast<uint32_t>(spv::MemoryModel::Vulkan);
      break;
    case Op::OpEntryPoint:
      if (in[0] == static_cast<uint32_t>(model_) && text_of(from(in, 2)) == entry_point_) {
        module_.entry_function_ = in[1];
        module_.interface_ = from(in, 3 + entry_point_.size() / 4);
      }
      break;
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId:
      if (in[0] == module_.entry_function_ && in.operands.size() > 1)
        module_.modes_.push_back(from(in, 1));
      break;
    case Op::OpExtInstImport: {
      const std::string name = text_of(in.operands);
      if (name == "GLSL.std.450") module_.glsl_set_ = in.id;
      if (name.starts_with("NonSemantic.") || name.find("DebugInfo") != std::string::npos)
        non_semantic_sets_[in.id] = name == "NonSemantic.Shader.DebugInfo.100";
      break;
    }
    default: return false;
  }
  return true;
}

bool Parser::read_type(const Instruction& in) {
  Type type{.op = in.op};
  uint64_t scalars = 1;
  switch (in.op) {
    case Op::OpTypeVoid:
    case Op::OpTypeFunction: scalars = 0; break;
    case Op::OpTypeBool: type.bits = 1; break;
    case Op::OpTypeInt: type.is_signed = in[1] != 0; [[fallthrough]];
    case Op::OpTypeFloat: type.bits = in[0]; break;
    case Op::OpTypeVector:
    case Op::OpTypeMatrix:
    case Op::OpTypeArray:
      type.count = in.op == Op::OpTypeArray ? module_.constant_word(in[1]) : in[1];
      [[fallthrough]];
    case Op::OpTypeRuntimeArray:
      type.element = in[0];
      scalars = uint64_t{type.count} * module_.type(in[0]).scalars;
      break;
    case Op::OpTypeStruct:
      type.members.assign(in.operands.begin(), in.operands.end());
      scalars = 0;
      for (const uint32_t member : type.members) scalars += module_.type(member).scalars;
      break;
    case Op::OpTypeForwardPointer:
      module_.types_[in[0]] = {.op = Op::OpTypePointer,
                               .bits = 64,
                               .storage = static_cast<spv::StorageClass>(in[1]),
                               .scalars = 1};
      return true;
    case Op::OpTypePointer:
      type.storage = static_cast<spv::StorageClass>(in[0]);
      type.element = in[1];
      type.bits = type.is_address() ? 64 : 0;
      scalars = type.is_address() ? 1 : kPointerScalars;
      break;
    case Op::OpTypeImage:
      type.element = in[0];
      type.dim = static_cast<spv::Dim>(in[1]);
      type.arrayed = in[3] != 0;
      type.is_storage_image = in[5] == 2 && type.dim != spv::Dim::SubpassData;
      [[fallthrough]];
    case Op::OpTypeSampler: scalars = kHandleScalars; break;
    case Op::OpTypeSampledImage:
      type.element = in[0];
      scalars = 2 * kHandleScalars;
      break;
    default: return false;
  }
  type.scalars = std::min(scalars, kMaxScalars + 1);
  module_.types_[in.id] = std::move(type);
  return true;
}

std::vector<uint64_t> Parser::bits_of(const Instruction& in) const {
  const Type& type = module_.type(in.type);
  if (type.scalars > kMaxScalars) unsupported("a constant of over {} scalars", kMaxScalars);
  const std::optional<uint32_t> key = module_.decoration(in.id, spv::Decoration::SpecId);
  if (const auto given = key ? specializations_.find(*key) : specializations_.end();
      given != specializations_.end()) {
    return {type.bits == 1 ? uint64_t{given->second != 0} : given->second & low_bits(type.bits)};
  }
  std::vector<uint64_t> bits;
  switch (in.op) {
    case Op::OpConstantTrue:
    case Op::OpSpecConstantTrue: return {1};
    case Op::OpConstant:
    case Op::OpSpecConstant:
      return {(in[0] | uint64_t{or_zero(in, 1)} << 32) & low_bits(type.bits)};
    case Op::OpSpecConstantOp: bits = fold(module_, in); break;
    case Op::OpConstantComposite:
    case Op::OpSpecConstantComposite:
      for (const uint32_t id : in.operands) {
        const std::vector<uint64_t>* part = module_.constant(id);
        if (part == nullptr) invalid("%{} is no SPIR-V constant", id);
        bits.insert(bits.end(), part->begin(), part->end());
      }
      break;
    default: break;
  }
  bits.resize(type.scalars);
  return bits;
}

void Parser::read_global(const Instruction& in) {
  if (in.op == Op::OpFunction) function_ = &module_.functions_[in.id];
  if (in.op == Op::OpFunction || in.type == 0) return;
  module_.global_types_[in.id] = in.type;
  if (in.op == Op::OpVariable) {
    module_.variables_.push_back({in.id, module_.type(in.type).element,
                                  static_cast<spv::StorageClass>(in[0]), or_zero(in, 1)});
    return;
  }
  module_.constants_[in.id] = bits_of(in);
  module_.undefined_[in.id] = in.op == Op::OpUndef;
  if (module_.decoration(in.id, spv::Decoration::BuiltIn) ==
      static_cast<uint32_t>(spv::BuiltIn::WorkgroupSize))
    module_.workgroup_size_ = in.id;
}

void Parser::read_in_function(Instruction instruction) {
  instruction.line = line_;
  if (instruction.op == Op::OpFunctionEnd) {
    function_ = nullptr;
    line_ = 0;
  } else if (instruction.op == Op::OpLabel) {
    function_->blocks.push_back({instruction.id});
  } else if (function_->blocks.empty()) {
    function_->parameters.push_back(instruction);
  } else {
    function_->blocks.back().instructions.push_back(instruction);
  }
}

}  // namespace lockstep::harness::spirv

#include "compiler/frontend/module.h"

#include <algorithm>
#include <cstring>
#include <tuple>

namespace lockstep::compiler::frontend {
namespace {

constexpr uint32_t kHeaderWords = 5;
constexpr uint32_t kNewestMinor = 6;
constexpr size_t kMaxDecorations = size_t{1} << 22;

struct NamedValue {
  uint32_t value;
  const char* name;
};

// Arrays of NamedValue that the build makes from SPIRV-Headers.
#include "spirv_names.inc"

template <class Enum>
std::string find_name(std::span<const NamedValue> names, Enum value, const char* prefix = "") {
  const auto number = static_cast<uint32_t>(value);
  const auto found = std::ranges::find(names, number, &NamedValue::value);
  if (found == names.end()) return fmt::format("number {}", number);
  return std::string(prefix) + found->name;
}

}  // namespace

std::string name(Op op) { return find_name(kOpNames, op, "Op"); }
std::string name(spv::Capability capability) { return find_name(kCapabilityNames, capability); }
std::string name(spv::BuiltIn built_in) { return find_name(kBuiltInNames, built_in); }
std::string name(spv::ExecutionModel model) { return find_name(kExecutionModelNames, model); }
std::string name(spv::StorageClass storage) { return find_name(kStorageClassNames, storage); }

std::optional<isa::Stage> stage_of(spv::ExecutionModel model) {
  switch (model) {
    case spv::ExecutionModel::Vertex: return isa::Stage::kVertex;
    case spv::ExecutionModel::TessellationControl: return isa::Stage::kControl;
    case spv::ExecutionModel::TessellationEvaluation: return isa::Stage::kEvaluation;
    case spv::ExecutionModel::Geometry: return isa::Stage::kGeometry;
    case spv::ExecutionModel::Fragment: return isa::Stage::kFragment;
    case spv::ExecutionModel::GLCompute: return isa::Stage::kCompute;
    default: return std::nullopt;
  }
}

void Instruction::too_short() const { invalid("{} has too few operands", name(op())); }

std::string_view Instruction::string(uint32_t index) const {
  const std::span<const uint32_t> rest = from(index);
  const char* text = reinterpret_cast<const char*>(rest.data());
  const size_t length = strnlen(text, rest.size_bytes());
  if (length == rest.size_bytes()) invalid("{} has an unterminated string", name(op()));
  return {text, length};
}

Module::Module(std::span<const uint32_t> words) : words_(words) {
  read_header();
  bool in_function = false;
  for (size_t offset = kHeaderWords; offset < words_.size();) {
    const Instruction instruction(&words_[offset]);
    if (instruction.size() == 0 || instruction.size() > words_.size() - offset) {
      invalid("the SPIR-V instruction at word {} has a wrong length", offset);
    }
    define(instruction, offset);
    const Op op = instruction.op();
    if (op == Op::OpLabel) ++block_count_;
    if (op == Op::OpFunction || op == Op::OpFunctionEnd) {
      if (in_function == (op == Op::OpFunction)) invalid("misplaced {}", name(op));
      in_function = !in_function;
      if (in_function) functions_.push_back(instruction);
    } else if (!in_function) {
      read_global(instruction);
    }
    offset += instruction.size();
  }
  if (in_function) invalid("the SPIR-V module ends inside a function");
  index_notes();
  if (!group_decorations_.empty()) apply_decoration_groups();
}

void Module::read_header() {
  if (words_.size() < kHeaderWords || words_[0] != spv::MagicNumber) invalid("not a SPIR-V module");
  if (words_[1] >> 16 != 1 || minor_version() > kNewestMinor) {
    refuse("SPIR-V {}.{}", words_[1] >> 16, minor_version());
  }
  if (words_[3] > kMaxIds) invalid("the SPIR-V module has more than {} ids", kMaxIds);
  ids_.resize(words_[3]);
  constexpr size_t kTypicalCount = 64;
  notes_.reserve(kTypicalCount);
  names_.reserve(kTypicalCount);
  globals_.reserve(2 * kTypicalCount);
}

void Module::define(Instruction instruction, uint32_t offset) {
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(instruction.op(), &has_result, &has_type);
  if (!has_result) return;
  const SpirvId id = instruction[has_type ? 2 : 1];
  if (id == 0 || id >= ids_.size()) invalid("id %{} is outside the module's bound", id);
  if (ids_[id].offset != 0) invalid("id %{} is defined twice", id);
  ids_[id].offset = offset;
}

void Module::read_global(Instruction in) {
  const auto optional_word = [&](uint32_t index) { return index < in.size() ? in[index] : 0; };
  switch (in.op()) {
    case Op::OpCapability: return capabilities_.push_back(in.as<spv::Capability>(1));
    case Op::OpExtension: return extensions_.push_back(in.string(1));
    case Op::OpEntryPoint: {
      const std::string_view name = in.string(3);
      const std::span<const SpirvId> interface = in.from(4 + name.size() / sizeof(uint32_t));
      return entry_points_.push_back({in.as<spv::ExecutionModel>(1), in[2], name, interface});
    }
    case Op::OpExecutionMode:
    case Op::OpExecutionModeId: return execution_modes_.push_back(in);
    case Op::OpName: return names_.push_back({in[1], kNoMember, in});
    case Op::OpMemberName: return names_.push_back({in[1], in[2], in});
    case Op::OpDecorate:
    case Op::OpDecorateId: return notes_.push_back({in[1], kNoMember, in[2], optional_word(3)});
    case Op::OpMemberDecorate: return notes_.push_back({in[1], in[2], in[3], optional_word(4)});
    case Op::OpGroupDecorate:
    case Op::OpGroupMemberDecorate: return group_decorations_.push_back(in);
    case Op::OpLabel: invalid("OpLabel outside a function");
    case Op::OpNop:
    case Op::OpMemoryModel:
    case Op::OpSource:
    case Op::OpSourceContinued:
    case Op::OpSourceExtension:
    case Op::OpString:
    case Op::OpLine:
    case Op::OpNoLine:
    case Op::OpModuleProcessed:
    case Op::OpDecorationGroup:
    case Op::OpDecorateString:
    case Op::OpMemberDecorateString:
    case Op::OpExtInstImport:
    case Op::OpExtInst:  // Only non-semantic sets may stand here.
      return;
    default: return globals_.push_back(in);
  }
}

void Module::index_notes() {
  std::ranges::sort(notes_, [](const Note& a, const Note& b) {
    return std::tie(a.id, a.member, a.kind) < std::tie(b.id, b.member, b.kind);
  });
  for (size_t i = notes_.size(); i-- > 0;) {
    if (notes_[i].id >= ids_.size()) invalid("decoration of the unknown id %{}", notes_[i].id);
    ids_[notes_[i].id].first_note = i;
  }
}

void Module::apply_decoration_groups() {
  const size_t own_count = notes_.size();
  for (const Instruction in : group_decorations_) {
    const SpirvId group = definition(in[1], Op::OpDecorationGroup)[1];
    const bool has_members = in.op() == Op::OpGroupMemberDecorate;
    for (uint32_t word = 2; word < in.size(); word += has_members ? 2 : 1) {
      for (size_t i = ids_[group].first_note; i < own_count && notes_[i].id == group; ++i) {
        notes_.push_back(
            {in[word], has_members ? in[word + 1] : kNoMember, notes_[i].kind, notes_[i].value});
      }
      if (notes_.size() > kMaxDecorations) refuse("over {} decorations", kMaxDecorations);
    }
  }
  index_notes();
}

std::optional<uint32_t> Module::find_note(SpirvId id, uint32_t member, uint32_t kind) const {
  const auto key = [](const Note& note) { return std::tuple(note.id, note.member, note.kind); };
  const auto wanted = std::tuple(id, member, kind);
  auto found = notes_.begin() + ids_[id].first_note;
  if (key(*found) < wanted) found = std::ranges::lower_bound(found, notes_.end(), wanted, {}, key);
  if (found == notes_.end() || key(*found) != wanted) return std::nullopt;
  return found->value;
}

std::string_view Module::debug_name(SpirvId id, uint32_t member) const {
  const auto key = [](const Name& entry) { return std::pair(entry.id, entry.member); };
  if (!std::exchange(names_sorted_, true)) std::ranges::sort(names_, {}, key);
  const auto found = std::ranges::lower_bound(names_, std::pair(id, member), {}, key);
  if (found == names_.end() || key(*found) != std::pair(id, member)) return {};
  return found->instruction.string(found->instruction.op() == Op::OpName ? 2 : 3);
}

const EntryPoint& Module::entry_point(isa::Stage stage, std::string_view name) const {
  for (const EntryPoint& entry : entry_points_) {
    if (stage_of(entry.model) == stage && (name.empty() || entry.name == name)) return entry;
  }
  if (name.empty()) invalid("the module has no {} entry point", isa::name(stage));
  invalid("the module has no {} entry point named '{}'", isa::name(stage), name);
}

Instruction Module::definition(SpirvId id) const {
  if (id >= ids_.size() || ids_[id].offset == 0) invalid("id %{} is not defined", id);
  return Instruction(&words_[ids_[id].offset]);
}

Instruction Module::definition(SpirvId id, Op op) const {
  const Instruction instruction = definition(id);
  if (instruction.op() != op) invalid("id %{} should be an {}", id, name(op));
  return instruction;
}

}  // namespace lockstep::compiler::frontend

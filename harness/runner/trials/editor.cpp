#include "harness/runner/trials/editor.h"

#include <bit>
#include <string_view>

#include "support/bits.h"

namespace lockstep::harness::runner {
namespace {

constexpr size_t kVersionWord = 1;
constexpr size_t kBoundWord = 3;
constexpr uint32_t kSpirv14 = 0x10400;

void append(Words& section, spv::Op op, const Words& operands) {
  section.push_back((operands.size() + 1) << spv::WordCountShift | op);
  section.insert(section.end(), operands.begin(), operands.end());
}

Words literal_of(const Numbers& scalar, double value) {
  const uint64_t bits = !scalar.is_float()  ? static_cast<uint64_t>(value)
                        : scalar.bits == 16 ? float_to_half(value)
                        : scalar.bits == 32 ? float_bits(static_cast<float>(value))
                                            : std::bit_cast<uint64_t>(value);
  Words words{static_cast<uint32_t>(bits)};
  if (scalar.bits == 64) words.push_back(bits >> 32);
  return words;
}

}  // namespace

Editor::Editor(const Words& module)
    : module_(module), instructions_(script::instructions_of(module)), bound_(module[kBoundWord]) {
  for (const SpirvInstruction in : instructions_) {
    bool has_result = false;
    bool has_type = false;
    spv::HasResultAndType(in.op(), &has_result, &has_type);
    if (has_result) definitions_[in[has_type ? 2 : 1]] = in;
    if (in.op() == spv::OpDecorate) decorations_[{in[1], in[2]}] = in.size() > 3 ? in[3] : 0;
    if (in.op() >= spv::OpTypeBool && in.op() <= spv::OpTypeVector) {
      Words words(in.begin() + 1, in.end());
      words[0] = in.op();
      types_[words] = in[1];
      type_words_[in[1]] = words;
    }
  }
}

Words Editor::rewrite(const std::function<void(SpirvInstruction)>& visit) {
  declarations_.assign(module_.begin(), module_.begin() + script::kSpirvHeaderWords);
  for (const SpirvInstruction in : instructions_) {
    in_functions_ |= in.op() == spv::OpFunction;
    visit(in);
  }
  declarations_[kBoundWord] = bound_;
  declarations_.insert(declarations_.end(), functions_.begin(), functions_.end());
  return std::move(declarations_);
}

SpirvInstruction Editor::definition(uint32_t id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? SpirvInstruction{} : found->second;
}

uint32_t Editor::type_of(uint32_t value) const {
  const SpirvInstruction in = definition(value);
  bool has_result = false;
  bool has_type = false;
  spv::HasResultAndType(in.op(), &has_result, &has_type);
  return has_type ? in[1] : 0;
}

Numbers Editor::numbers_of(uint32_t type) const {
  const auto found = type_words_.find(type);
  if (found == type_words_.end()) return {};
  const Words& words = found->second;
  if (words[0] == spv::OpTypeBool) return {spv::OpTypeBool};
  if (words[0] != spv::OpTypeVector) return {static_cast<spv::Op>(words[0]), words[1]};
  Numbers numbers = numbers_of(words[1]);
  numbers.count = words[2];
  return numbers;
}

std::optional<uint32_t> Editor::decoration(uint32_t id, spv::Decoration decoration) const {
  const auto found = decorations_.find({id, decoration});
  return found == decorations_.end() ? std::nullopt : std::optional(found->second);
}

SpirvInstruction Editor::variable_of(uint32_t pointer) const {
  SpirvInstruction in = definition(pointer);
  while (in.op() == spv::OpAccessChain || in.op() == spv::OpInBoundsAccessChain ||
         in.op() == spv::OpCopyObject) {
    in = definition(in[3]);
  }
  return in.op() == spv::OpVariable ? in : SpirvInstruction{};
}

uint32_t Editor::glsl_function(SpirvInstruction in) const {
  if (in.op() != spv::OpExtInst) return 0;
  const std::string_view set = reinterpret_cast<const char*>(&definition(in[3])[2]);
  return set == "GLSL.std.450" ? in[4] : 0;
}

bool Editor::lists_globals() const { return module_[kVersionWord] >= kSpirv14; }

void Editor::declare(spv::Op op, const Words& operands) { append(declarations_, op, operands); }

uint32_t Editor::declare_type(spv::Op op, const Words& operands) {
  Words words = operands;
  words.insert(words.begin(), op);
  uint32_t& id = types_[words];
  if (id != 0) return id;
  id = new_id();
  if (op != spv::OpTypePointer) type_words_[id] = words;
  words[0] = id;
  declare(op, words);
  return id;
}

uint32_t Editor::type(const Numbers& numbers) {
  Words operands;
  if (numbers.kind != spv::OpTypeBool) operands.push_back(numbers.bits);
  if (numbers.kind == spv::OpTypeInt) operands.push_back(0);
  const uint32_t scalar = declare_type(numbers.kind, operands);
  return numbers.count == 1 ? scalar : declare_type(spv::OpTypeVector, {scalar, numbers.count});
}

uint32_t Editor::pointer_type(uint32_t storage, uint32_t pointee) {
  return declare_type(spv::OpTypePointer, {storage, pointee});
}

uint32_t Editor::constant(uint32_t type, double value, uint32_t id) {
  if (id == 0) {
    uint32_t& known = constants_[{type, value}];
    if (known != 0) return known;
    id = known = new_id();
  }
  const Numbers numbers = numbers_of(type);
  Words operands{type, id};
  spv::Op op = spv::OpConstant;
  if (numbers.count > 1) {
    op = spv::OpConstantComposite;
    operands.insert(operands.end(), numbers.count, constant(type_words_[type][1], value));
  } else if (numbers.kind == spv::OpTypeBool) {
    op = value != 0 ? spv::OpConstantTrue : spv::OpConstantFalse;
  } else {
    for (const uint32_t word : literal_of(numbers, value)) operands.push_back(word);
  }
  declare(op, operands);
  return id;
}

void Editor::keep(SpirvInstruction in) {
  Words& section = in_functions_ ? functions_ : declarations_;
  section.insert(section.end(), in.begin(), in.end());
}

uint32_t Editor::keep_renamed(Words in) {
  in[2] = new_id();
  keep({in});
  return in[2];
}

void Editor::redefine(SpirvInstruction in, uint32_t value) {
  emit(spv::OpCopyObject, {in[1], in[2], value});
}

void Editor::emit(spv::Op op, const Words& operands) { append(functions_, op, operands); }

uint32_t Editor::compute(spv::Op op, uint32_t type, Words operands) {
  operands.insert(operands.begin(), {type, new_id()});
  emit(op, operands);
  return operands[1];
}

}  // namespace lockstep::harness::runner

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "compiler/ir/evaluate.h"
#include "compiler/ir/fields.h"
#include "compiler/ir/text.h"
#include "support/bits.h"

namespace lockstep::compiler::ir {
namespace {

std::string number_text(uint64_t value, unsigned bits, bool as_float) {
  constexpr int64_t kLargestDecimal = 65535;
  if (as_float && std::isfinite(to_real(value, bits))) {
    const double real = to_real(value, bits);
    const std::string text =
        bits == 64 ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
  }
  const int64_t number = sign_extend(value, bits);
  if (number >= -kLargestDecimal && number <= kLargestDecimal) return std::to_string(number);
  return fmt::format("{:#x}", value);
}

class Printer {
 public:
  explicit Printer(const Shader& shader) : shader_(shader), names_(shader.size()) {
    uint32_t next = 0;
    for (uint32_t at = 0; at < shader.size(); ++at) {
      const Instruction& instruction = shader.instructions[at];
      if (instruction.bits != 0 && !is_ubiquitous(instruction.op)) names_[at] = next++;
    }
  }

  std::string run() {
    print_header();
    unsigned depth = 0;
    for (Value at(0); at.index < shader_.size(); ++at.index) {
      const Op op = shader_.op(at);
      if (is_ubiquitous(op) || op == Op::kResult) continue;
      const bool closes = op == Op::kElse || op == Op::kEndIf || op == Op::kEndLoop;
      if (closes && depth > 0) --depth;
      text_.append(size_t{depth} * 2, ' ');
      print_instruction(at);
      if (op == Op::kIf || op == Op::kElse || op == Op::kLoop) ++depth;
    }
    return std::move(text_);
  }

 private:
  void print_header() {
    const ShaderInfo& info = shader_.info;
    text_ = fmt::format("stage {}", isa::name(info.stage));
    if (info.stage == isa::Stage::kCompute) {
      for (const uint32_t size : info.workgroup_size) text_ += fmt::format(" {}", size);
    }
    text_ += '\n';
    for (const PrivateArray& array : info.arrays) text_ += fmt::format("array {}\n", array.bytes);
    for (const uint8_t bits : info.variable_bits) text_ += fmt::format("variable {}\n", bits);
  }

  void print_instruction(Value at) {
    const Instruction& instruction = shader_[at];
    for (unsigned n = 0; n < instruction.results; ++n) {
      text_ +=
          fmt::format("%{}{}", names_[at.index + n], n + 1 < instruction.results ? ", " : " = ");
    }
    text_ += info(instruction.op).name;
    if (instruction.bits != 0) text_ += fmt::format(".{}", instruction.bits);
    const char* separator = " ";
    for (const Value operand : shader_.operands(at)) {
      text_ += std::exchange(separator, ", ");
      print_operand(operand, has(instruction.op, kFloatOperands));
    }
    print_immediate(instruction);
    for_each_bit(instruction.flags,
                 [&](unsigned bit) { text_ += fmt::format(" {}", kFlagNames[bit]); });
    if (instruction.line != 0) text_ += fmt::format(" @{}", instruction.line);
    text_ += '\n';
  }

  void print_operand(Value operand, bool as_float) {
    if (operand.index >= shader_.size()) {
      text_ += "%?";
      return;
    }
    const Instruction& source = shader_[operand];
    if (!is_ubiquitous(source.op)) {
      text_ += fmt::format("%{}", names_[operand.index]);
    } else if (source.op == Op::kConst && source.bits == 1) {
      text_ += source.immediate != 0 ? "true" : "false";
    } else {
      text_ +=
          source.op == Op::kUndef ? "undef" : number_text(source.immediate, source.bits, as_float);
      if (source.bits != 32) text_ += fmt::format(":{}", source.bits);
    }
  }

  void print_immediate(const Instruction& instruction) {
    const ImmediateKind kind = info(instruction.op).immediate;
    std::string fields;
    for (const Field& field : fields_of(kind)) {
      const uint64_t value = extract_bits(instruction.immediate, field.first_bit, field.bits);
      if (value == extract_bits(default_immediate(kind), field.first_bit, field.bits)) continue;
      fields += fmt::format(" {}=", field.name);
      fields += value < field.choices.size() ? field.choices[value] : std::to_string(value);
    }
    if (!fields.empty()) text_ += fmt::format(" {{{}}}", fields.substr(1));
  }

  const Shader& shader_;
  std::vector<uint32_t> names_;
  std::string text_;
};

}  // namespace

std::string print(const Shader& shader) { return Printer(shader).run(); }

}  // namespace lockstep::compiler::ir

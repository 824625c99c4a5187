#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>

#include "compiler/frontend/source/newer_spirv.h"
#include "compiler/frontend/source/source.h"
#include "compiler/frontend/source/words.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr size_t kVersionWord = 1;

// Rules of the validator that later versions of Vulkan lift.
constexpr std::pair<std::string_view, std::string_view> kLiftedRules[] = {
    {"Expected 32-bit int type for Base",
     "bit operations on integers that are not 32 bits wide (VK_KHR_maintenance9)"},
    {"Offset can only be used with OpImage*Gather",
     "texel offsets that are not constant, but in gathers (VK_KHR_maintenance8)"},
};

template <class T, void (*destroy)(T*)>
struct Destroy {
  void operator()(T* object) const { destroy(object); }
};
template <class T, void (*destroy)(T*)>
using Owned = std::unique_ptr<T, Destroy<T, destroy>>;

using Context = Owned<spv_context_t, spvContextDestroy>;
using Diagnostic = Owned<spv_diagnostic_t, spvDiagnosticDestroy>;

uint32_t version_word(unsigned minor) { return 1U << 16 | minor << 8; }

std::string_view text_of(const Diagnostic& diagnostic) {
  const std::string_view text = diagnostic ? diagnostic->error : "not a SPIR-V module";
  return text.substr(0, text.find_last_not_of("\n ") + 1);
}

struct Complaint {
  std::string text;
  size_t instruction = 0;  // Counted from 1; 0 if it is not known.
};

// What is wrong with the module under Vulkan's rules, if anything.
std::optional<Complaint> validate(SpirvWords words) {
  // The validator refuses source languages newer than itself, such as Slang.
  for_each_instruction(words, [](spv::Op op, std::span<uint32_t> in) {
    if (op == spv::Op::OpSource && in.size() > 1) in[1] = uint32_t(spv::SourceLanguage::Unknown);
  });
  const Context context(spvContextCreate(SPV_ENV_VULKAN_1_3));
  const Owned<spv_validator_options_t, spvValidatorOptionsDestroy> options(
      spvValidatorOptionsCreate());
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  spv_const_binary_t binary{words.data(), words.size()};
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvValidateWithOptions(context.get(), options.get(), &binary, &diagnostic);
  const Diagnostic owned_diagnostic(diagnostic);
  if (result == SPV_SUCCESS) return std::nullopt;
  return Complaint{std::string(text_of(owned_diagnostic)),
                   diagnostic ? diagnostic->position.index : 0};
}

// Leaves the module with the oldest version in which it is valid.
std::optional<Complaint> validate_in_any_version(SpirvWords& words,
                                                 std::optional<unsigned> stated) {
  std::optional<Complaint> complaint;
  for (unsigned minor = stated.value_or(0); minor <= stated.value_or(kNewestSpirvMinor); ++minor) {
    words[kVersionWord] = version_word(minor);
    std::optional<Complaint> found = validate(words);
    if (!found) return std::nullopt;
    // One that blames the version says less than one that the newest version finds too.
    if (!complaint || complaint->text.find("version") != std::string::npos) complaint = found;
  }
  return complaint;
}

std::vector<std::string_view> extensions_of(const SpirvWords& words) {
  std::vector<std::string_view> names;
  for_each_instruction(words, [&](spv::Op op, std::span<const uint32_t> in) {
    if (op == spv::Op::OpExtension) names.push_back(string_in(in, 1));
  });
  return names;
}

// SPIRV-Tools cannot read an extension that is newer than itself, and that makes no module invalid.
void refuse_other_extensions(std::span<const std::string_view> names) {
  for (const std::string_view name : names) {
    if (!is_supported_extension(name))
      unsupported("Lockstep does not support the SPIR-V extension {}", name);
  }
}

// Puts the module in older terms if it needs that. Throws if it may be valid and is beyond
// Lockstep.
std::optional<Complaint> admit(SpirvWords& words,
                               const std::function<std::optional<Complaint>(SpirvWords&)>& check) {
  std::optional<Complaint> complaint = check(words);
  if (!complaint && std::ranges::none_of(extensions_of(words), is_dispensable_extension))
    return std::nullopt;
  if (SpirvWords older = in_older_terms(words); older != words) {
    words = std::move(older);
    complaint = check(words);
    if (!complaint) return std::nullopt;
    complaint->instruction = 0;
  }
  refuse_other_extensions(extensions_of(words));
  for (const auto& [rule, feature] : kLiftedRules) {
    if (complaint->text.find(rule) != std::string::npos)
      unsupported("Lockstep does not support {}", feature);
  }
  return complaint;
}

// The words of assembly text, without its comments. A string is one word.
std::vector<std::string_view> split_assembly(std::string_view text) {
  std::vector<std::string_view> words;
  for (size_t at = 0; (at = text.find_first_not_of(" \t\r\n", at)) != text.npos;) {
    size_t end = at + 1;
    if (text[at] == ';') {
      end = text.find('\n', at);
    } else if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      words.push_back(text.substr(at, ++end - at));
    } else {
      end = text.find_first_of(" \t\r\n;", at);
      words.push_back(text.substr(at, end - at));
    }
    at = end;
  }
  return words;
}

// The words that follow each use of an opcode.
std::vector<std::string_view> first_operands(std::string_view text, std::string_view opcode) {
  const std::vector<std::string_view> words = split_assembly(text);
  std::vector<std::string_view> operands;
  for (size_t n = 1; n < words.size(); ++n) {
    if (words[n - 1] != opcode) continue;
    const bool is_string = words[n].size() > 1 && words[n].starts_with('"');
    operands.push_back(is_string ? words[n].substr(1, words[n].size() - 2) : words[n]);
  }
  return operands;
}

// Counted from 0.
size_t line_of_instruction(std::string_view text, size_t number) {
  for (const std::string_view word : split_assembly(text)) {
    const bool is_opcode =
        word.size() > 2 && word.starts_with("Op") && word[2] >= 'A' && word[2] <= 'Z';
    if (is_opcode && --number == 0) return std::count(text.begin(), word.begin(), '\n');
  }
  return 0;
}

// On an error, adds to `line` how far down that is.
SpirvWords assemble(std::string_view text, uint32_t& line) {
  const Context context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  spv_binary binary = nullptr;
  spv_diagnostic diagnostic = nullptr;
  spvTextToBinary(context.get(), text.data(), text.size(), &binary, &diagnostic);
  const Owned<spv_binary_t, spvBinaryDestroy> owned_binary(binary);
  const Diagnostic owned_diagnostic(diagnostic);
  if (binary != nullptr) return {binary->code, binary->code + binary->wordCount};

  const std::string_view complaint = text_of(owned_diagnostic);
  if (complaint.starts_with("Invalid source language")) {
    // From the last, so that the places of the others hold.
    std::string blanked(text);
    for (auto names = first_operands(text, "OpSource"); !names.empty(); names.pop_back()) {
      blanked.replace(names.back().data() - text.data(), names.back().size(), "Unknown");
    }
    if (blanked != text) return assemble(blanked, line);
  }
  line += diagnostic ? diagnostic->position.line : 0;
  if (complaint.starts_with("Invalid"))
    refuse_other_extensions(first_operands(text, "OpExtension"));
  invalid("{}", complaint);
}

Error placed(const Error& error, std::string_view place) {
  return {error.kind(), fmt::format("{}: {}", place, error.what())};
}

}  // namespace

Result<SpirvWords> assemble_spirv(std::string_view text, const SourceOptions& options) {
  uint32_t line = options.first_line;
  try {
    SpirvWords words = assemble(text, line);
    const std::optional<Complaint> complaint = admit(words, [&](SpirvWords& module) {
      return validate_in_any_version(module, options.spirv_minor);
    });
    if (!complaint) return words;
    line += line_of_instruction(text, complaint->instruction);
    invalid("invalid SPIR-V: {}", complaint->text);
  } catch (const Error& error) {
    return placed(error, fmt::format("{}:{}", options.file, line));
  }
}

Result<SpirvWords> load_spirv(std::span<const uint8_t> bytes, std::string_view file) {
  try {
    if (bytes.size() % sizeof(uint32_t) != 0 || bytes.size() < kHeaderWords * sizeof(uint32_t)) {
      invalid("{} bytes are not a SPIR-V module", bytes.size());
    }
    SpirvWords words(bytes.size() / sizeof(uint32_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    if (words[0] == __builtin_bswap32(spv::MagicNumber)) {
      for (uint32_t& word : words) word = __builtin_bswap32(word);
    }
    if (const std::optional<Complaint> complaint = admit(words, validate)) {
      invalid("invalid SPIR-V: {}", complaint->text);
    }
    return words;
  } catch (const Error& error) {
    return placed(error, file);
  }
}

}  // namespace lockstep::compiler::frontend

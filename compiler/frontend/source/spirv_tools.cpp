#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <spirv/unified1/spirv.hpp11>

#include "compiler/frontend/source/source.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr size_t kHeaderWords = 5;
constexpr size_t kVersionWord = 1;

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

// The validator refuses source languages newer than itself, such as Slang.
void blank_source_language(SpirvWords& words) {
  size_t length = 0;
  for (size_t at = kHeaderWords; at + 1 < words.size(); at += length) {
    length = std::max<size_t>(words[at] >> spv::WordCountShift, 1);
    if (static_cast<spv::Op>(words[at] & spv::OpCodeMask) == spv::Op::OpSource) words[at + 1] = 0;
  }
}

// The validator cannot read a module that uses an extension newer than itself. Such a module has a
// capability that it does not know, and is not thereby invalid.
void refuse_newer_extension(const SpirvWords& words, const Error& error, std::string_view file) {
  constexpr char kComplaint[] = "Invalid capability operand: ";
  const char* complaint = std::strstr(error.what(), kComplaint);
  if (complaint == nullptr) return;
  std::string extensions;
  size_t length = 0;
  for (size_t at = kHeaderWords; at + 1 < words.size(); at += length) {
    length = std::clamp<size_t>(words[at] >> spv::WordCountShift, 1, words.size() - at);
    if (static_cast<spv::Op>(words[at] & spv::OpCodeMask) != spv::Op::OpExtension) continue;
    const auto* name = reinterpret_cast<const char*>(&words[at + 1]);
    extensions += extensions.empty() ? "" : ", ";
    extensions.append(name, strnlen(name, (length - 1) * sizeof(uint32_t)));
  }
  if (extensions.empty()) return;
  unsupported("{}: the SPIR-V capability {}, of {}", file, complaint + std::strlen(kComplaint),
              extensions);
}

SpirvWords assemble(std::string_view text, const SourceOptions& options) {
  const Context context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6));
  spv_binary binary = nullptr;
  spv_diagnostic diagnostic = nullptr;
  spvTextToBinary(context.get(), text.data(), text.size(), &binary, &diagnostic);
  const Owned<spv_binary_t, spvBinaryDestroy> owned_binary(binary);
  const Diagnostic owned_diagnostic(diagnostic);
  if (binary == nullptr) {
    const size_t line = options.first_line + (diagnostic ? diagnostic->position.line : 0);
    invalid("{}:{}: {}", options.file, line, text_of(owned_diagnostic));
  }
  return {binary->code, binary->code + binary->wordCount};
}

std::optional<Error> validate_spirv(std::span<const uint32_t> words) {
  SpirvWords copy(words.begin(), words.end());
  blank_source_language(copy);

  const Context context(spvContextCreate(SPV_ENV_VULKAN_1_3));
  const Owned<spv_validator_options_t, spvValidatorOptionsDestroy> options(
      spvValidatorOptionsCreate());
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  spv_const_binary_t binary{copy.data(), copy.size()};
  spv_diagnostic diagnostic = nullptr;
  const spv_result_t result =
      spvValidateWithOptions(context.get(), options.get(), &binary, &diagnostic);
  const Diagnostic owned_diagnostic(diagnostic);
  if (result == SPV_SUCCESS) return std::nullopt;
  return Error(Error::Kind::kInvalid, fmt::format("invalid SPIR-V: {}", text_of(owned_diagnostic)));
}

}  // namespace

Result<SpirvWords> assemble_spirv(std::string_view text, const SourceOptions& options) {
  return attempt([&] {
    SpirvWords words = assemble(text, options);
    // An error that blames the version says less than one that the newest version finds too.
    std::optional<Error> error;
    for (unsigned minor = options.spirv_minor.value_or(0);
         minor <= options.spirv_minor.value_or(kNewestSpirvMinor); ++minor) {
      words[kVersionWord] = version_word(minor);
      std::optional<Error> found = validate_spirv(words);
      if (!found) return words;
      if (!error || std::strstr(error->what(), "version") != nullptr) error = std::move(found);
    }
    invalid("{}:{}: {}", options.file, options.first_line,
            error ? error->what() : "no such SPIR-V version");
  });
}

Result<SpirvWords> load_spirv(std::span<const uint8_t> bytes, std::string_view file) {
  return attempt([&] {
    if (bytes.size() % sizeof(uint32_t) != 0 || bytes.size() < kHeaderWords * sizeof(uint32_t)) {
      invalid("{}: {} bytes are not a SPIR-V module", file, bytes.size());
    }
    SpirvWords words(bytes.size() / sizeof(uint32_t));
    std::memcpy(words.data(), bytes.data(), bytes.size());
    if (words[0] == __builtin_bswap32(spv::MagicNumber)) {
      for (uint32_t& word : words) word = __builtin_bswap32(word);
    }
    if (const std::optional<Error> error = validate_spirv(words)) {
      refuse_newer_extension(words, *error, file);
      invalid("{}: {}", file, error->what());
    }
    return words;
  });
}

}  // namespace lockstep::compiler::frontend

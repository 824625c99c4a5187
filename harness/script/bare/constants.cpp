#include "harness/script/bare/constants.h"

#include <algorithm>

#include "compiler/frontend/reflect.h"
#include "harness/script/tokens.h"

namespace lockstep::harness::script {
namespace {

using compiler::frontend::ConstantInfo;

std::vector<ConstantInfo> constants_of(const Shader& shader) {
  return compiler::frontend::describe_module(shader.spirv).value().constants;
}

// Reads ID=VALUE. If the shader declares no such constant, a value of any type will do.
Specialization parse(std::string_view text, std::optional<Field> declared) {
  const size_t equals = text.find('=');
  if (equals == std::string_view::npos) invalid("--spec {}: expected ID=VALUE", text);
  std::string_view value = text.substr(equals + 1);
  if (value == "true" || value == "false") value = value == "true" ? "1" : "0";
  // GLSL's suffixes for 64-bit literals are accepted.
  if (value.ends_with("lf") || value.ends_with('l')) value = value.substr(0, value.rfind('l'));
  const bool looks_real =
      !value.starts_with("0x") && value.find_first_of(".eEf") != std::string_view::npos;
  const Field field = declared.value_or(
      Field{.bits = 64, .numeric = looks_real ? isa::Numeric::kFloat : isa::Numeric::kUint});
  Tokens tokens(value, fmt::format("--spec {}", text), 0, Dialect::kVkRunner);
  const uint32_t id = tokens.to_integer(text.substr(0, equals), "the constant's id");
  const Specialization specialization{id, field.bits / 8U, tokens.value(field)};
  tokens.end_statement();
  return specialization;
}

}  // namespace

uint32_t specialized_id(std::string_view text) { return parse(text, std::nullopt).id; }

std::vector<Specialization> specialize(const Shader& shader, const LoadOptions& options) {
  const std::vector<ConstantInfo> constants = constants_of(shader);
  std::vector<Specialization> values;
  for (const std::string& text : options.specializations) {
    const auto constant = std::ranges::find(constants, specialized_id(text), &ConstantInfo::id);
    if (constant == constants.end()) continue;
    std::erase_if(values, [&](const Specialization& value) { return value.id == constant->id; });
    values.push_back(parse(text, field_of(constant->type)));
  }
  return values;
}

void check_constant_ids(std::span<const Shader> shaders, const LoadOptions& options,
                        bool if_they_have_any) {
  std::vector<uint32_t> ids;
  std::string list;
  for (const Shader& shader : shaders) {
    for (const ConstantInfo& constant : constants_of(shader)) {
      list += fmt::format("{}{}", ids.empty() ? "" : ", ", constant.id);
      ids.push_back(constant.id);
    }
  }
  if (ids.empty() && if_they_have_any) return;
  for (const std::string& text : options.specializations) {
    if (std::ranges::count(ids, specialized_id(text)) != 0) continue;
    invalid("{}: --spec {}: no constant has that id; the shader has {}", shaders[0].file, text,
            ids.empty() ? "none" : list);
  }
}

}  // namespace lockstep::harness::script

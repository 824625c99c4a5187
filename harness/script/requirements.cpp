#include "harness/script/requirements.h"

#include <algorithm>
#include <cctype>

#include "harness/registry/registry.h"

namespace lockstep::harness::script {
namespace {

// Amber's names for the bits of two properties.
constexpr std::string_view kSubgroupOperations =
    "basic vote arithmetic ballot shuffle shuffleRelative clustered quad";
constexpr std::string_view kSubgroupStages =
    "vertex tessellationControl tessellationEvaluation geometry fragment compute";

// Features for shaders that the build machine's registry may be too old to have.
constexpr std::string_view kNewerFeatures =
    "cooperativeMatrixWorkgroupScope cooperativeVector longVector maintenance5 maintenance6 "
    "maintenance7 maintenance8 maintenance9 shader64BitIndexing shaderBFloat16CooperativeMatrix "
    "shaderBFloat16DotProduct shaderBFloat16Type shaderExpectAssume shaderFloat16VectorAtomics "
    "shaderFloat8 shaderFloat8CooperativeMatrix shaderFloatControls2 shaderFmaFloat16 "
    "shaderFmaFloat32 shaderFmaFloat64 shaderMaximalReconvergence shaderQuadControl "
    "shaderRelaxedExtendedInstruction shaderReplicatedComposites shaderSubgroupRotate "
    "shaderSubgroupRotateClustered shaderUntypedPointers";

bool is_in(std::string_view list, std::string_view name) {
  return std::ranges::count(registry::names_in(list), name) != 0;
}

bool is_known_feature(std::string_view name) {
  const std::string_view member = name.substr(name.rfind('.') + 1);
  if (name.starts_with("SubgroupSupportedOperations.")) return is_in(kSubgroupOperations, member);
  if (name.starts_with("SubgroupSupportedStages.")) return is_in(kSubgroupStages, member);
  return registry::is_feature(member) || is_in(kNewerFeatures, member);
}

// Without its vendor and its digits, in which an extension differs from its successors.
std::string stem_of(std::string_view extension) {
  std::string stem(extension.substr(extension.find('_', std::string_view("VK_").size()) + 1));
  std::erase_if(stem, [](unsigned char c) { return std::isdigit(c) != 0; });
  return stem;
}

// One character is added, lost or changed, or two are swapped.
bool differ_by_a_slip(std::string_view one, std::string_view other) {
  while (!one.empty() && !other.empty() && one.front() == other.front()) {
    one.remove_prefix(1);
    other.remove_prefix(1);
  }
  while (!one.empty() && !other.empty() && one.back() == other.back()) {
    one.remove_suffix(1);
    other.remove_suffix(1);
  }
  return std::max(one.size(), other.size()) == 1 ||
         (one.size() == 2 && std::ranges::is_permutation(one, other));
}

}  // namespace

std::string read_feature(Tokens& tokens) {
  const std::string_view name = tokens.word("a feature");
  if (!is_known_feature(name)) tokens.fail("Vulkan has no feature or property '{}'", name);
  return std::string(name);
}

std::string read_extension(Tokens& tokens) {
  const std::string_view name = tokens.word("an extension");
  if (!name.starts_with("VK_")) tokens.fail("Vulkan has no extension '{}'", name);
  if (registry::find_extension(name) != nullptr) return std::string(name);
  const auto is_like = [&](const registry::Extension& known) {
    return stem_of(known.name) == stem_of(name);
  };
  for (const registry::Extension& known : registry::extensions()) {
    if (differ_by_a_slip(stem_of(name), stem_of(known.name)) &&
        std::ranges::none_of(registry::extensions(), is_like))
      tokens.fail("Vulkan has no extension '{}': is it {}?", name, known.name);
  }
  return std::string(name);
}

}  // namespace lockstep::harness::script

// Writes the tables of registry.h. Usage: generator vk.xml spirv.h tables.cpp
#include <fmt/format.h>

#include <fstream>
#include <map>
#include <pugixml.hpp>
#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace {

using pugi::xml_node;

std::string attribute(xml_node node, const char* name) { return node.attribute(name).value(); }

bool lists(xml_node node, const char* name, const std::string& item) {
  return ("," + attribute(node, name) + ",").find("," + item + ",") != std::string::npos;
}

// "VK_VERSION_1_2" gives "2".
std::string minor_version(const std::string& version) {
  return version.starts_with("VK_VERSION_1_") ? version.substr(version.rfind('_') + 1) : "kNotCore";
}

// Older registries have a list in `requires`, and newer ones an expression in `depends`.
std::string dependencies_of(xml_node extension) {
  std::string text = attribute(extension, "requires") + attribute(extension, "depends");
  for (char& c : text) {
    if (c == ',' || c == '+' || c == '(' || c == ')') c = ' ';
  }
  std::vector<std::string> names;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    if (!word.starts_with("VK_VERSION")) names.push_back(word);
  }
  return fmt::format("{}", fmt::join(names, " "));
}

std::string flags_of(xml_node structure) {
  std::vector<std::string> names;
  for (const xml_node member : structure.children("member")) {
    if (std::string_view(member.child_value("type")) == "VkBool32")
      names.emplace_back(member.child_value("name"));
  }
  return fmt::format("{}", fmt::join(names, " "));
}

std::string version_of(xml_node extension) {
  return attribute(
      extension.select_node("require/enum[contains(@name, '_SPEC_VERSION') and @value]").node(),
      "value");
}

std::string command_rows(xml_node registry) {
  struct Command {
    std::string canonical_name;
    std::string first_parameter;
    std::string core_since = "kNotCore";
    std::vector<std::string> extensions;
  };
  std::map<std::string, Command> commands;
  for (const xml_node node : registry.child("commands").children("command")) {
    const std::string alias = attribute(node, "alias");
    const std::string name =
        alias.empty() ? node.child("proto").child_value("name") : attribute(node, "name");
    commands[name] = {alias.empty() ? name : alias, node.child("param").child_value("type")};
  }
  for (const xml_node version : registry.children("feature")) {
    if (!lists(version, "api", "vulkan")) continue;
    for (const pugi::xpath_node& used : version.select_nodes("require/command"))
      commands[attribute(used.node(), "name")].core_since = attribute(version, "number").substr(2);
  }
  // A command that takes two extensions is listed under both. It counts for the one that needs only
  // a version of Vulkan besides.
  const pugi::xpath_query unconditional(
      "require[not(@extension) and (not(@depends) or contains(@depends, 'VK_VERSION'))]/command");
  for (const xml_node extension : registry.child("extensions").children("extension")) {
    for (const pugi::xpath_node& used : extension.select_nodes(unconditional))
      commands[attribute(used.node(), "name")].extensions.push_back(attribute(extension, "name"));
  }
  std::string rows;
  for (const auto& [name, command] : commands) {
    if (command.canonical_name.empty()) continue;
    const std::string& first = commands.at(command.canonical_name).first_parameter;
    rows += fmt::format("{{\"{}\", \"{}\", {}, {}, \"{}\"}},\n", name, command.canonical_name,
                        first == "VkDevice" || first == "VkQueue" || first == "VkCommandBuffer",
                        command.core_since, fmt::join(command.extensions, " "));
  }
  return rows;
}

// The registry has the capabilities' names, and SPIR-V's header their numbers.
std::string capability_rows(xml_node registry, const std::string& spirv_header) {
  std::string rows;
  for (const xml_node capability : registry.child("spirvcapabilities").children()) {
    const std::string definition = " SpvCapability" + attribute(capability, "name") + " = ";
    const size_t at = spirv_header.find(definition);
    if (at == std::string::npos) continue;
    std::set<std::string> features;
    for (const xml_node enable : capability.children("enable"))
      features.insert(attribute(enable, "feature"));
    const bool has_others = features.erase("") != 0;
    rows += fmt::format("{{{}, \"{}\", {}}},\n",
                        std::stoul(spirv_header.substr(at + definition.size(), 10)),
                        fmt::join(features, " "), has_others);
  }
  return rows;
}

class Generator {
 public:
  explicit Generator(xml_node registry) : registry_(registry) {
    for (const xml_node type : registry.child("types").children("type"))
      types_[attribute(type, "name")] = type;
    for (const xml_node version : registry.children("feature")) {
      if (!lists(version, "api", "vulkan")) continue;
      for (const std::string& name : feature_structures_of(version))
        core_since_[name] = attribute(version, "number").substr(2);
    }
  }

  std::string tables(const std::string& spirv_header) {
    std::string extensions;
    std::string structures =
        fmt::format("{{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, \"\", 0, \"{}\"}},\n",
                    flags_of(types_["VkPhysicalDeviceFeatures"]));
    for (const xml_node extension : registry_.child("extensions").children("extension")) {
      if (!lists(extension, "supported", "vulkan")) continue;
      const std::string name = attribute(extension, "name");
      extensions += fmt::format("{{\"{}\", {}, \"{}\", {}}},\n", name,
                                minor_version(attribute(extension, "promotedto")),
                                dependencies_of(extension), version_of(extension));
      // The core header lacks the structures that belong to a platform, or are provisional.
      if (!attribute(extension, "platform").empty() || lists(extension, "provisional", "true"))
        continue;
      for (const std::string& structure : feature_structures_of(extension))
        structures += structure_row(structure, name);
    }
    for (const auto& [structure, version] : core_since_) {
      if (!listed_.contains(structure)) structures += structure_row(structure, "");
    }
    return fmt::format(
        "#include \"harness/registry/registry.h\"\n"
        "namespace lockstep::harness::registry {{\n"
        "constexpr Extension kExtensions[] = {{\n{}}};\n"
        "constexpr FeatureStructure kStructures[] = {{\n{}}};\n"
        "std::span<const Extension> extensions() {{ return kExtensions; }}\n"
        "std::span<const FeatureStructure> feature_structures() {{ return kStructures; }}\n"
        "std::string_view boolean_properties() {{ return \"{}\"; }}\n"
        "constexpr Command kCommands[] = {{\n{}}};\n"
        "std::span<const Command> commands() {{ return kCommands; }}\n"
        "constexpr Capability kCapabilities[] = {{\n{}}};\n"
        "std::span<const Capability> capabilities() {{ return kCapabilities; }}\n"
        "}}\n",
        extensions, structures, boolean_properties(), command_rows(registry_),
        capability_rows(registry_, spirv_header));
  }

 private:
  std::set<std::string> feature_structures_of(xml_node version_or_extension) {
    std::set<std::string> names;
    for (const pugi::xpath_node& used : version_or_extension.select_nodes("require/type")) {
      std::string name = attribute(used.node(), "name");
      while (!attribute(types_[name], "alias").empty()) name = attribute(types_[name], "alias");
      if (lists(types_[name], "structextends", "VkPhysicalDeviceFeatures2")) names.insert(name);
    }
    return names;
  }

  std::string structure_row(const std::string& name, const std::string& extension) {
    listed_.insert(name);
    return fmt::format("{{{}, \"{}\", {}, \"{}\"}},\n",
                       attribute(types_[name].child("member"), "values"), extension,
                       core_since_.contains(name) ? core_since_[name] : "kNotCore",
                       flags_of(types_[name]));
  }

  std::string boolean_properties() const {
    std::vector<std::string> flags;
    for (const auto& [name, type] : types_) {
      if (lists(type, "structextends", "VkPhysicalDeviceProperties2") && !flags_of(type).empty())
        flags.push_back(flags_of(type));
    }
    return fmt::format("{}", fmt::join(flags, " "));
  }

  xml_node registry_;
  std::map<std::string, xml_node> types_;
  std::map<std::string, std::string> core_since_;  // Of feature structures.
  std::set<std::string> listed_;
};

}  // namespace

int main(int argc, char** argv) {
  pugi::xml_document document;
  if (argc != 4 || !document.load_file(argv[1])) return 1;
  std::ostringstream spirv_header;
  spirv_header << std::ifstream(argv[2]).rdbuf();
  std::ofstream out(argv[3]);
  out << Generator(document.child("registry")).tables(spirv_header.str()) << std::flush;
  return out ? 0 : 1;
}

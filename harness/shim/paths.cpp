#include "harness/shim/paths.h"

#include <cstdlib>
#include <map>

#include "harness/shim/kernel.h"

namespace lockstep::harness::shim {
namespace {

using Kind = Entry::Kind;
using Tree = std::map<std::string, Entry, std::less<>>;

constexpr std::string_view kNodeFolder = "/dev/dri";

// What libdrm reads to tell devices apart.
void add_bus(const KernelDriver& driver, unsigned node, const std::string& device, Tree& tree) {
  tree[device + "/subsystem"] = {Kind::kLink, driver.pci ? "/sys/bus/pci" : "/sys/bus/platform"};
  if (!driver.pci) {
    tree[device + "/uevent"] = {
        Kind::kFile, fmt::format("OF_FULLNAME=/{}\nOF_COMPATIBLE_0={}\nOF_COMPATIBLE_N=1\n",
                                 isa::name(driver.target), driver.compatible)};
    return;
  }
  tree[device + "/uevent"] = {
      Kind::kFile,
      fmt::format("DRIVER={}\nPCI_SLOT_NAME=0000:{:02x}:00.0\n", driver.name, node + 1)};
  for (const auto& [name, value] :
       {std::pair<const char*, unsigned>{"revision", driver.pci->revision},
        {"vendor", driver.pci->vendor},
        {"device", driver.pci->device},
        {"subsystem_vendor", driver.pci->vendor},
        {"subsystem_device", driver.pci->device}}) {
    tree[device + "/" + name] = {Kind::kFile, fmt::format("{:#x}\n", value)};
  }
}

Tree make_tree() {
  Tree tree{{std::string(kNodeFolder), {}}};
  const char* only = std::getenv("LOCKSTEP_TARGET");
  for (unsigned node = 0; node < kernel_drivers().size(); ++node) {
    if (only != nullptr && *only != 0 && only != isa::name(kernel_drivers()[node].target)) continue;
    const std::string name = fmt::format("renderD{}", kFirstRenderMinor + node);
    const std::string folder =
        fmt::format("/sys/dev/char/{}:{}", kDrmMajor, kFirstRenderMinor + node);
    tree[fmt::format("{}/{}", kNodeFolder, name)] = {.kind = Kind::kNode, .node = node};
    // libdrm_amdgpu takes two nodes for one device unless their cards differ.
    for (const std::string& path : {folder, folder + "/device", folder + "/device/drm",
                                    fmt::format("{}/device/drm/{}", folder, name),
                                    fmt::format("{}/device/drm/card{}", folder, node)}) {
      tree[path] = {};
    }
    tree[folder + "/uevent"] = {Kind::kFile, fmt::format("DEVNAME=dri/{}\n", name)};
    add_bus(kernel_drivers()[node], node, folder + "/device", tree);
  }
  return tree;
}

// Never destroyed, since a program may use files until its very end.
const Tree& tree() {
  static const Tree* const kTree = new Tree(make_tree());
  return *kTree;
}

std::string_view without_last_slash(std::string_view path) {
  return path.ends_with('/') ? path.substr(0, path.size() - 1) : path;
}

}  // namespace

bool is_replaced(const char* path) {
  const std::string_view text = path != nullptr ? path : "";
  return text == kNodeFolder || text.starts_with("/dev/dri/") ||
         text.starts_with("/sys/dev/char/226:");
}

std::optional<Entry> find_entry(std::string_view path) {
  const auto found = tree().find(without_last_slash(path));
  return found != tree().end() ? std::optional(found->second) : std::nullopt;
}

std::vector<std::string> list_folder(std::string_view path) {
  const std::string prefix = std::string(without_last_slash(path)) + "/";
  std::vector<std::string> names;
  for (const auto& [name, entry] : tree()) {
    if (name.starts_with(prefix) && name.find('/', prefix.size()) == name.npos)
      names.push_back(name.substr(prefix.size()));
  }
  return names;
}

}  // namespace lockstep::harness::shim

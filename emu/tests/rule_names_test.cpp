#include "emu/core/rule_names.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <set>

#include "support/file.h"

namespace lockstep::emu {
namespace {

// All the files of one kind under a folder, but for its tests.
std::string read_all(const char* folder, const char* extension) {
  std::string text;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() == extension && path.parent_path().filename() != "tests")
      text += read_text(path.string());
  }
  return text;
}

// The string literals of the form "family.name".
std::set<std::string> names_in(const std::string& source) {
  std::set<std::string> names;
  for (const std::string family : {"adreno", "gcn", "gen", "barrier", "code", "descriptor",
                                   "driver", "image", "memory", "register", "shader", "shim"}) {
    for (size_t at = 0; (at = source.find('"' + family + '.', at)) != source.npos;) {
      const size_t end = source.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-", ++at);
      if (source[end] == '"') names.insert(source.substr(at, end - at));
    }
  }
  return names;
}

TEST(RuleNames, EachInTheSourcesCanBeAllowedAndIsInTheManual) {
  const std::string manual = read_all("docs", ".md");
  const std::set<std::string> names = names_in(read_all("emu", ".cpp") + read_all("emu", ".h"));
  EXPECT_TRUE(names.contains("gcn.vmcnt"));
  for (const std::string& name : names) {
    EXPECT_NO_THROW(parse_rule_names(name)) << name;
    EXPECT_NE(manual.find('`' + name + '`'), manual.npos) << name << " is not in the manual";
  }
}

}  // namespace
}  // namespace lockstep::emu

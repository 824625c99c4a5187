#include "compiler/frontend/source/sampler_members.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <span>

#include "compiler/frontend/source/tokens.h"

namespace lockstep::compiler::frontend {
namespace {

bool is_sampler_type(Token word) {
  if (word.starts_with('i') || word.starts_with('u')) word.remove_prefix(1);
  return word.starts_with("sampler2D") || word.starts_with("sampler3D") ||
         word.starts_with("samplerCube");
}

}  // namespace

std::string hoist_sampler_members(std::string_view text) {
  std::vector<Token> tokens;
  for (const std::vector<Token>& line : tokens_by_line(text))
    tokens.insert(tokens.end(), line.begin(), line.end());

  std::string result;
  const char* copied = text.data();
  const auto replace = [&](Token token, std::string_view by) {
    result.append(copied, token.begin()).append(by);
    copied = token.end();
  };
  std::map<Token, std::vector<std::pair<Token, Token>>> samplers;  // Types and names, by structure.
  std::set<std::pair<Token, Token>> hoisted;                       // Variables and members.
  Token open_structure;
  for (std::span<const Token> at = tokens; at.size() >= 4; at = at.subspan(1)) {
    if (at[0] == "struct" || at[0] == "}") open_structure = at[0] == "}" ? Token() : at[1];
    if (!open_structure.empty() && is_sampler_type(at[0]) && at[2] == ";") {
      samplers[open_structure].emplace_back(at[0], at[1]);
      // A structure may not be empty.
      replace(at[0], "int");
    } else if (at[0] == "uniform" && samplers.contains(at[1]) && at[3] == ";") {
      std::string declarations = ";";
      for (const auto& [type, member] : samplers[at[1]]) {
        declarations += fmt::format(" uniform highp {} {}_{};", type, at[2], member);
        hoisted.emplace(at[2], member);
      }
      replace(at[3], declarations);
    } else if (at[1] == "." && hoisted.contains({at[0], at[2]})) {
      replace(at[0], fmt::format("{}_{}", at[0], at[2]));
      replace(at[1], "");
      replace(at[2], "");
    }
  }
  return result.append(copied, text.end());
}

}  // namespace lockstep::compiler::frontend

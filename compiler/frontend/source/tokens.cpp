#include "compiler/frontend/source/tokens.h"

#include <algorithm>

namespace lockstep::compiler::frontend {

bool in_word(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

Token take_token(std::string_view& text) {
  while (!text.empty() && text[0] != '\n') {
    size_t end = 1;
    bool is_token = false;
    if (text.starts_with("//")) {
      end = text.find('\n');
    } else if (text.starts_with("/*")) {
      end = std::min(text.find("*/", 2), text.size()) + 2;
    } else if (text.starts_with("\\\n")) {
      end = 2;
    } else {
      is_token = text[0] > ' ';
      if (text[0] == '"') end = std::min(text.find_first_of("\"\n", 1), text.size()) + 1;
      while (in_word(text[0]) && end < text.size() && in_word(text[end])) ++end;
    }
    const Token token = text.substr(0, end);
    text.remove_prefix(token.size());
    if (is_token) return token;
  }
  return {};
}

std::vector<std::vector<Token>> tokens_by_line(std::string_view text) {
  std::vector<std::vector<Token>> lines;
  for (; !text.empty(); text.remove_prefix(text.empty() ? 0 : 1)) {
    std::vector<Token> line;
    for (Token token; !(token = take_token(text)).empty();) line.push_back(token);
    if (!line.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

std::string without_comments(std::string_view text) {
  std::string code(text);
  std::ranges::replace_if(code, [](char c) { return c != '\n'; }, ' ');
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(rest.empty() ? 0 : 1)) {
    for (Token token; !(token = take_token(rest)).empty();)
      token.copy(&code[token.data() - text.data()], token.size());
  }
  return code;
}

}  // namespace lockstep::compiler::frontend

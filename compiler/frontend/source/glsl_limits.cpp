// A rough preprocessor, which only counts. It takes every branch of each #if, reads each included
// file once, and pastes no tokens. Whatever is malformed it leaves for glslang to report.
#include "compiler/frontend/source/glsl_limits.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "compiler/frontend/source/copy_limits.h"
#include "compiler/frontend/source/includes.h"
#include "compiler/frontend/source/tokens.h"
#include "support/file.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr uint64_t kMaxTokens = 1U << 22;
constexpr unsigned kMaxMacroDepth = 1023;
constexpr uint32_t kMaxOperators = 8192;
constexpr uint32_t kMaxHlslNesting = 255;
constexpr uint32_t kMaxHlslElses = 1023;
constexpr uint64_t kMaxMembers = 1U << 20;

using TokenList = std::vector<Token>;
using Tokens = std::span<const Token>;

// glslang walks an expression by recursion, as deep as the operators that are still open.
class ExpressionDepth {
 public:
  void see(Token token) {
    if (token == ";" || token == "{" || token == "}") return reset();
    if (token == "(" || token == "[") {
      starts_.push_back(++depth_);
    } else if (token == ",") {
      depth_ = starts_.empty() ? 0 : starts_.back();
    } else if ((token == ")" || token == "]") && !starts_.empty()) {
      depth_ = starts_.back() - 1;
      starts_.pop_back();
    } else if (std::string_view("+-*/%<>=!&|^?~").find(token[0]) != Token::npos) {
      ++depth_;
    }
    if (depth_ > kMaxOperators)
      invalid("an expression has over {} operators: split it into statements", kMaxOperators);
  }

  void reset() {
    depth_ = 0;
    starts_.clear();
  }

 private:
  uint32_t depth_ = 0;
  std::vector<uint32_t> starts_;  // The depth inside each open bracket.
};

// glslang's parser for HLSL calls itself for each bracket, nested statement and `else if`.
class HlslNesting {
 public:
  void see(Token token) {
    if (token == "(" || token == "[" || token == "{") ++brackets_;
    if ((token == ")" || token == "]" || token == "}") && brackets_ != 0) --brackets_;
    if (token == "if" || token == "for" || token == "while" || token == "do") ++statements_;
    if (brackets_ == 0 || token == "{" || token == "else" || (token == ";" && !in_header_))
      statements_ = 0;
    if (token == "for" && !in_header_) in_header_ = brackets_;
    if (token == ")" && in_header_ == brackets_) in_header_.reset();
    elses_ = brackets_ == 0 ? 0 : elses_ + (token == "else");
    if (std::max(brackets_, statements_) > kMaxHlslNesting)
      invalid("brackets or statements are nested past the limit of {}", kMaxHlslNesting);
    if (elses_ > kMaxHlslElses)
      invalid("a function passes the limit of {} `else`s: use a switch", kMaxHlslElses);
  }

 private:
  uint32_t brackets_ = 0;
  uint32_t statements_ = 0;            // Each is the body of the one before, with no braces.
  std::optional<uint32_t> in_header_;  // The depth of a `for` whose semicolons end nothing.
  uint32_t elses_ = 0;
};

// glslang visits a structure's members once for each way to reach them.
class StructureSizes {
 public:
  void see(Token token) {
    if (std::exchange(previous_, token) == "struct") {
      open_ = token;
      members_ = 0;
    } else if (open_.empty()) {
      return;
    } else if (token == "}") {
      if (members_ > kMaxMembers)
        invalid("'{}' has over {} members, with theirs: use arrays", open_, kMaxMembers);
      sizes_[std::exchange(open_, {})] = members_;
    } else if (token == "," || token == ";") {
      members_ += member_size_;
      if (token == ";") member_size_ = 1;
    } else if (const auto found = sizes_.find(token); found != sizes_.end()) {
      member_size_ = found->second;
    }
  }

 private:
  std::unordered_map<Token, uint64_t> sizes_;
  Token previous_;
  Token open_;
  uint64_t members_ = 0;
  uint64_t member_size_ = 1;
};

struct ScannedFile {
  std::string_view text;
  std::string_view file;
  uint32_t first_line;

  [[noreturn]] void fail(Token at, std::string_view message) const {
    invalid("{}:{}: {}", file, first_line + std::count(text.begin(), at.begin(), '\n'), message);
  }
};

class Preprocessor {
 public:
  Preprocessor(const SourceOptions& options, bool is_hlsl) : options_(options) {
    if (is_hlsl) hlsl_nesting_.emplace();
  }

  void read(const ScannedFile& source, unsigned depth) {
    for (std::string_view rest = source.text; !rest.empty();) {
      TokenList code;
      const TokenList directive = read_to_directive(rest, code, source);
      run(code, source);
      if (directive.size() < 3) continue;
      const Tokens operands = Tokens(directive).subspan(2);
      if (directive[1] == "define") {
        define(operands);
      } else if (directive[1] == "undef") {
        macros_.erase(operands[0]);
      } else if (directive[1] == "include" && depth < kMaxIncludeDepth) {
        include(operands, source.file, depth + 1);
      } else if (directive[1] == "if" || directive[1] == "elif") {
        run(operands, source, true);
        depth_.reset();
      }
    }
  }

 private:
  struct Macro {
    bool takes_arguments = false;
    bool is_expanding = false;
    TokenList parameters;
    TokenList body;
  };

  // Adds to `code` up to the next directive, and returns that.
  static TokenList read_to_directive(std::string_view& rest, TokenList& code,
                                     const ScannedFile& source) {
    TokenList directive;
    while (!rest.empty() && directive.empty()) {
      Token token = take_token(rest);
      TokenList& line = token == "#" ? directive : code;
      for (; !token.empty(); token = take_token(rest)) {
        if (line.size() == kMaxTokens) source.fail(token, too_many_tokens());
        line.push_back(token);
      }
      rest.remove_prefix(rest.empty() ? 0 : 1);
    }
    return directive;
  }

  static std::string too_many_tokens() {
    return fmt::format("the shader has over {} tokens, as its macros expand: use loops",
                       kMaxTokens);
  }

  void define(Tokens operands) {
    Macro& macro = macros_[operands[0]] = {};
    auto next = operands.begin() + 1;
    macro.takes_arguments =
        next != operands.end() && *next == "(" && next->begin() == operands[0].end();
    while (macro.takes_arguments && next != operands.end()) {
      const Token token = *next++;
      if (token == ")") break;
      if (in_word(token[0])) macro.parameters.push_back(token);
    }
    macro.body.assign(next, operands.end());
  }

  void include(Tokens operands, std::string_view includer, unsigned depth) {
    const std::string_view marked(operands.front().begin(), operands.back().end());
    if (marked.size() < 2 || files_.size() == kMaxIncludes) return;
    const std::string name(marked.substr(1, marked.size() - 2));
    const auto path = find_include(name, marked[0] == '"' ? includer : "", options_);
    if (!path || files_.contains(*path)) return;
    Result<std::string> text = attempt([&] { return read_text(*path); });
    if (text) read({files_[*path] = std::move(text).value(), *path, 1}, depth);
  }

  void run(Tokens tokens, const ScannedFile& source, bool is_condition = false) {
    try {
      for (TokenList expanded; !tokens.empty(); expanded.clear()) {
        const Tokens rest = expand_first(tokens, expanded, 0);
        for (const Token token : expanded) {
          depth_.see(token);
          structures_.see(token);
          if (!is_condition) copies_.see(token);
          if (hlsl_nesting_) hlsl_nesting_->see(token);
        }
        tokens = rest;
      }
    } catch (const Error& error) {
      source.fail(tokens[0], error.what());
    }
  }

  void charge(size_t tokens) {
    work_ += tokens;
    if (work_ > kMaxTokens) invalid("{}", too_many_tokens());
  }

  void expand(Tokens tokens, TokenList& out, unsigned depth) {
    if (depth > kMaxMacroDepth)
      invalid("macros are nested over {} deep: use functions", kMaxMacroDepth);
    while (!tokens.empty()) tokens = expand_first(tokens, out, depth);
  }

  // Returns what follows the first token and its arguments.
  Tokens expand_first(Tokens tokens, TokenList& out, unsigned depth) {
    charge(1);
    Tokens rest = tokens.subspan(1);
    const auto found = macros_.find(tokens[0]);
    const bool is_called = !rest.empty() && rest[0] == "(";
    if (found == macros_.end() || found->second.is_expanding ||
        (found->second.takes_arguments && !is_called)) {
      out.push_back(tokens[0]);
      return rest;
    }
    Macro& macro = found->second;
    TokenList substituted;
    if (macro.takes_arguments) substituted = substitute(macro, take_arguments(rest, depth));
    macro.is_expanding = true;
    expand(macro.takes_arguments ? substituted : macro.body, out, depth + 1);
    macro.is_expanding = false;
    return rest;
  }

  // Takes them off `rest` with their brackets, and expands each.
  std::vector<TokenList> take_arguments(Tokens& rest, unsigned depth) {
    std::vector<TokenList> arguments;
    size_t start = 1;
    size_t at = 1;
    for (int open = 1; open > 0 && at < rest.size(); ++at) {
      open += int{rest[at] == "("} - int{rest[at] == ")"};
      if (open != 0 && (open != 1 || rest[at] != ",")) continue;
      expand(rest.subspan(start, at - start), arguments.emplace_back(), depth + 1);
      start = at + 1;
    }
    rest = rest.subspan(at);
    return arguments;
  }

  TokenList substitute(const Macro& macro, const std::vector<TokenList>& arguments) {
    TokenList body;
    for (const Token& token : macro.body) {
      const size_t index = std::ranges::find(macro.parameters, token) - macro.parameters.begin();
      const bool is_parameter = index < std::min(macro.parameters.size(), arguments.size());
      const Tokens text = is_parameter ? Tokens(arguments[index]) : Tokens(&token, 1);
      if (work_ + body.size() + text.size() > kMaxTokens) invalid("{}", too_many_tokens());
      body.insert(body.end(), text.begin(), text.end());
    }
    return body;
  }

  const SourceOptions& options_;
  std::map<std::string, std::string> files_;  // Tokens point into these.
  std::unordered_map<Token, Macro> macros_;
  ExpressionDepth depth_;
  StructureSizes structures_;
  ArrayCopies copies_;
  std::optional<HlslNesting> hlsl_nesting_;
  uint64_t work_ = 0;
};

}  // namespace

void check_glsl_limits(std::string_view preamble, std::string_view text,
                       const SourceOptions& options, bool is_hlsl) {
  Preprocessor preprocessor(options, is_hlsl);
  preprocessor.read({preamble, options.file, options.first_line}, 0);
  preprocessor.read({text, options.file, options.first_line}, 0);
}

}  // namespace lockstep::compiler::frontend

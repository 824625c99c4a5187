#pragma once

#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "compiler/frontend/source/tokens.h"

namespace lockstep::compiler::frontend {

// glslang spells out each element when it compares arrays or moves them in or out of a block, in
// time that grows as the square of their number. Its syntax tree is not public, so this follows
// declarations by itself. It counts no array whose size it cannot work out.
class ArrayCopies {
 public:
  // Takes the tokens after macro expansion, and throws once there are too many elements.
  void see(Token token);

 private:
  using Tokens = std::span<const Token>;
  struct Structure;

  // Numbers are doubles, since arrays of arrays can outgrow any integer.
  struct Variable {
    const Structure* structure = nullptr;
    std::vector<double> dimensions;
    bool is_in_block = false;
    std::optional<double> value;
  };

  struct Structure {
    bool is_block = false;
    std::unordered_map<Token, Variable> members;
    double elements = 0;
    bool has_array = false;
  };

  struct Scope {
    Structure* structure = nullptr;
    std::vector<Token> names;
  };

  void open_scope();
  void close_scope();
  void read_statement();
  size_t read_dimensions(size_t at, Variable& variable) const;
  std::optional<Variable> type_before(size_t at) const;
  void read_declarator(size_t at, Variable variable);
  void read_use(size_t at);
  void declare(Token name, const Variable& variable);
  const Variable* find(Token name) const;
  std::optional<double> evaluate(Tokens& tokens, int least_precedence = 0) const;
  Token token_at(size_t at) const { return at < statement_.size() ? statement_[at] : Token(); }

  std::vector<Token> statement_;
  std::vector<size_t> partners_;  // Of each square bracket in the statement.
  std::vector<Scope> scopes_{1};
  std::unordered_map<Token, std::vector<Variable>> variables_;  // The innermost is last.
  std::deque<Structure> structures_;
  std::unordered_map<Token, const Structure*> types_;
  const Structure* just_closed_ = nullptr;
  double elements_ = 0;
};

}  // namespace lockstep::compiler::frontend

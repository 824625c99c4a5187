#include "compiler/frontend/source/copy_limits.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "support/error.h"

namespace lockstep::compiler::frontend {
namespace {

constexpr int kMaxCopiedElements = 16384;
constexpr size_t kMaxDimensions = 255;

bool is_number(Token token) { return !token.empty() && token[0] >= '0' && token[0] <= '9'; }

bool is_name(Token token) {
  return !token.empty() && in_word(token[0]) && !is_number(token) && token != "return" &&
         token != "else" && token != "do" && token != "case";
}

double product(std::span<const double> dimensions) {
  return std::accumulate(dimensions.begin(), dimensions.end(), 1.0, std::multiplies());
}

}  // namespace

void ArrayCopies::see(Token token) {
  if (token == "{") {
    open_scope();
  } else if (token == ";" || token == "}") {
    read_statement();
    if (token == "}") close_scope();
  } else {
    statement_.push_back(token);
  }
}

// A function's parameters belong to the scope that follows them.
void ArrayCopies::open_scope() {
  const auto keyword = std::ranges::find_if(statement_, [](Token token) {
    return token == "struct" || token == "uniform" || token == "buffer" || token == "cbuffer";
  });
  scopes_.emplace_back();
  // HLSL has no keyword `buffer`, so a statement there may have a variable of that name.
  const bool is_type =
      keyword != statement_.end() && (is_name(statement_.back()) || *keyword == "cbuffer");
  if (!is_type) return read_statement();
  Structure& structure = structures_.emplace_back(Structure{.is_block = *keyword != "struct"});
  types_[statement_.back()] = scopes_.back().structure = &structure;
  statement_.clear();
}

void ArrayCopies::close_scope() {
  if (scopes_.size() == 1) return;
  for (const Token name : scopes_.back().names) variables_[name].pop_back();
  just_closed_ = scopes_.back().structure;
  scopes_.pop_back();
}

void ArrayCopies::read_statement() {
  partners_.assign(statement_.size(), statement_.size());
  std::vector<size_t> open;
  for (size_t at = 0; at < statement_.size(); ++at) {
    if (statement_[at] == "[") open.push_back(at);
    if (statement_[at] != "]" || open.empty()) continue;
    partners_[partners_[at] = open.back()] = at;
    open.pop_back();
  }

  std::optional<Variable> listed;  // The type that a list of declarators shares.
  if (const Structure* closed = std::exchange(just_closed_, nullptr)) {
    listed = Variable{.structure = closed};
    if (closed->is_block && statement_.empty()) {
      for (const auto& [name, member] : closed->members) declare(name, member);
    }
  }
  int depth = 0;
  for (size_t at = 0; at < statement_.size(); ++at) {
    const Token token = statement_[at];
    depth += int{token == "("} - int{token == ")"};
    if (!is_name(token) || is_name(token_at(at + 1)) || token_at(at - 1) == ".") continue;
    if (const std::optional<Variable> type = type_before(at)) {
      if (depth == 0) listed = type;
      read_declarator(at, *type);
    } else if (listed && depth == 0 && (at == 0 || statement_[at - 1] == ",")) {
      read_declarator(at, *listed);
    } else {
      read_use(at);
    }
  }
  statement_.clear();
}

// Returns where they end.
size_t ArrayCopies::read_dimensions(size_t at, Variable& variable) const {
  for (; token_at(at) == "[" && variable.dimensions.size() < kMaxDimensions;
       at = partners_[at] + 1) {
    Tokens size = Tokens(statement_).subspan(at + 1, partners_[at] - at - 1);
    const std::optional<double> value = evaluate(size);
    variable.dimensions.push_back(value && size.empty() ? *value : 1);
  }
  return at;
}

std::optional<ArrayCopies::Variable> ArrayCopies::type_before(size_t at) const {
  Variable variable;
  size_t name = at - 1;
  if (token_at(name) == ">" && token_at(at - 4).ends_with("StructuredBuffer")) {
    variable = {.dimensions = {1}, .is_in_block = true};
    --name;
  }
  while (token_at(name) == "]" && partners_[name] < name) name = partners_[name] - 1;
  if (!is_name(token_at(name))) return std::nullopt;
  if (const auto type = types_.find(statement_[name]); type != types_.end())
    variable.structure = type->second;
  read_dimensions(name + 1, variable);
  return variable;
}

void ArrayCopies::read_declarator(size_t at, Variable variable) {
  const auto inner = static_cast<ptrdiff_t>(variable.dimensions.size());
  const size_t end = read_dimensions(at + 1, variable);
  std::ranges::rotate(variable.dimensions, variable.dimensions.begin() + inner);
  if (token_at(end) == "=") {
    Tokens rest = Tokens(statement_).subspan(end + 1);
    variable.value = evaluate(rest);
    if (!rest.empty() && rest[0] != ",") variable.value.reset();
  }
  Structure* const around = scopes_.back().structure;
  if (around == nullptr) return declare(statement_[at], variable);

  variable.is_in_block = around->is_block;
  around->members[statement_[at]] = variable;
  // A variable of a block's type is a reference or an instance, and neither is copied whole.
  if (around->is_block) return;
  const Structure* const inside = variable.structure;
  around->elements += product(variable.dimensions) * (inside != nullptr ? inside->elements : 1);
  around->has_array |= !variable.dimensions.empty() || (inside != nullptr && inside->has_array);
}

void ArrayCopies::read_use(size_t at) {
  const Variable* part = find(statement_[at]);
  if (part == nullptr) return;
  bool is_in_block = part->is_in_block;
  std::span<const double> dimensions = part->dimensions;
  size_t next = at + 1;
  while (token_at(next) == "[" || token_at(next) == ".") {
    if (token_at(next) == "[") {
      if (dimensions.empty()) return;
      dimensions = dimensions.subspan(1);
      next = partners_[next] + 1;
      continue;
    }
    if (part->structure == nullptr) return;
    const auto member = part->structure->members.find(token_at(next + 1));
    if (member == part->structure->members.end()) return;
    part = &member->second;
    is_in_block |= part->is_in_block;
    dimensions = part->dimensions;
    next += 2;
  }

  const auto compares = [&](size_t first) {
    return (token_at(first) == "=" || token_at(first) == "!") && token_at(first + 1) == "=";
  };
  const Structure* const structure = part->structure;
  const bool has_array = !dimensions.empty() || (structure != nullptr && structure->has_array);
  // The left side of a comparison counts for both.
  if (!has_array || !(compares(next) || (is_in_block && !compares(at - 2)))) return;
  elements_ +=
      product(dimensions) * (structure != nullptr ? std::max(structure->elements, 1.0) : 1);
  if (elements_ > kMaxCopiedElements) {
    invalid(
        "whole arrays are compared, or copied to or from blocks, past the limit of {} elements: "
        "use a loop",
        kMaxCopiedElements);
  }
}

void ArrayCopies::declare(Token name, const Variable& variable) {
  variables_[name].push_back(variable);
  scopes_.back().names.push_back(name);
}

const ArrayCopies::Variable* ArrayCopies::find(Token name) const {
  const auto found = variables_.find(name);
  return found != variables_.end() && !found->second.empty() ? &found->second.back() : nullptr;
}

// Takes as much off `tokens` as is integer arithmetic.
std::optional<double> ArrayCopies::evaluate(Tokens& tokens, int least_precedence) const {
  const auto take = [&] { return std::exchange(tokens, tokens.subspan(1))[0]; };
  if (tokens.size() > 1 && (tokens[0] == "int" || tokens[0] == "uint")) take();
  if (tokens.empty()) return std::nullopt;
  std::optional<double> value;
  if (const Token first = take(); first == "(") {
    value = evaluate(tokens);
    if (tokens.empty() || take() != ")") return std::nullopt;
  } else if (is_number(first)) {
    value = std::strtoull(std::string(first).c_str(), nullptr, 0);
  } else if (const Variable* variable = find(first)) {
    value = variable->value;
  }
  while (value && tokens.size() > 1) {
    const char op = tokens[0][0];
    const bool shifts = op == '<' && tokens[1] == "<";
    const int precedence = op == '*' || op == '/'   ? 2
                           : op == '+' || op == '-' ? 1
                           : shifts                 ? 0
                                                    : -1;
    if (precedence < least_precedence) break;
    tokens = tokens.subspan(shifts ? 2 : 1);
    const std::optional<double> right = evaluate(tokens, precedence + 1);
    if (!right || (op == '/' && *right == 0)) return std::nullopt;
    switch (op) {
      case '*': *value *= *right; break;
      case '/': *value = std::trunc(*value / *right); break;
      case '+': *value += *right; break;
      case '-': *value -= *right; break;
      default: *value *= std::exp2(*right);
    }
  }
  return value;
}

}  // namespace lockstep::compiler::frontend

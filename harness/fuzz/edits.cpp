#include "harness/fuzz/edits.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "harness/fuzz/generate.h"

namespace lockstep::harness::fuzz {
namespace {

using Lines = std::vector<std::string>;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

bool opens_amber_block(std::string_view line) {
  return line.starts_with("PIPELINE ") || line.starts_with("REPEAT ") ||
         (line.starts_with("SHADER ") && !contains(line, "PASSTHROUGH") &&
          !contains(line, "FILE")) ||
         ((line.ends_with(" DATA") || contains(line, " DATA ")) && !line.ends_with("END"));
}

int depth_change(std::string_view line) {
  line = trimmed(line);
  if (line == "END") return -1;
  if (opens_amber_block(line)) return 1;
  return static_cast<int>(std::ranges::count(line, '{') - std::ranges::count(line, '}'));
}

bool is_name(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// One past the bracket that closes the one at `open`, or npos.
size_t after_group(std::string_view text, size_t open) {
  for (int depth = 0; open < text.size(); ++open) {
    depth += text[open] == '(' || text[open] == '['   ? 1
             : text[open] == ')' || text[open] == ']' ? -1
                                                      : 0;
    if (depth == 0) return open + 1;
  }
  return text.npos;
}

// The words of a group's inside: its operands and operators, or its arguments and commas.
std::vector<std::string> words_of(std::string_view inside) {
  std::vector<std::string> words(1);
  for (size_t at = 0; at < inside.size();) {
    const size_t end = inside[at] == '(' || inside[at] == '[' ? after_group(inside, at) : at + 1;
    if (inside[at] == ',') words.emplace_back(",");
    if (inside[at] == ' ') words.emplace_back();
    if (inside[at] != ' ' && inside[at] != ',') words.back() += inside.substr(at, end - at);
    at = end;
  }
  return words;
}

// A literal, or a constructor of one.
bool is_constant(std::string_view word) {
  const size_t start = word.ends_with(')') ? word.find('(') + 1 : 0;
  return start < word.size() && std::isdigit(static_cast<unsigned char>(word[start])) != 0 &&
         !contains(word, " ");
}

// Replaces each whole `name` that is not a member, and counts them.
size_t substitute(std::string& text, const std::string& name, const std::string& value) {
  size_t count = 0;
  for (size_t at = text.find(name); at != text.npos; at = text.find(name, at)) {
    const bool is_whole = (at == 0 || (!is_name(text[at - 1]) && text[at - 1] != '.')) &&
                          !is_name(text[at + name.size()]);
    if (is_whole) text.replace(at, name.size(), value);
    at += is_whole ? value.size() : name.size();
    count += is_whole ? 1 : 0;
  }
  return count;
}

// Of a subgroup operation, or of a group that starts with one. These go whole or stay whole, since
// a part of one may depend on the subgroup's size where the whole does not.
std::optional<std::string> subgroup_operand(std::string_view name,
                                            const std::vector<std::string>& words) {
  if (name.starts_with("subgroup")) return words[0];
  const size_t open = words[0].find('(');
  if (!words[0].starts_with("subgroup") || open == std::string::npos) return std::nullopt;
  return words_of(words[0].substr(open + 1, words[0].size() - open - 2))[0];
}

class Shrinker {
 public:
  Shrinker(std::string_view script, const std::function<bool(const std::string&)>& holds)
      : holds_(holds) {
    while (!script.empty()) {
      lines_.emplace_back(script.substr(0, script.find('\n')));
      script.remove_prefix(std::min(lines_.back().size() + 1, script.size()));
    }
  }

  std::string run() {
    for (Lines before; before != lines_;) {
      before = lines_;
      while (drop_units() || open_blocks()) continue;
      for (size_t line = lines_.size(); line-- != 0;) simplify_line(line);
      for (size_t line = lines_.size(); line-- != 0;) inline_declaration(line);
    }
    return join(lines_);
  }

 private:
  static std::string join(const Lines& lines) {
    std::string text;
    for (const std::string& line : lines) text.append(line).append("\n");
    return text;
  }

  bool accept(Lines candidate) {
    if (!holds_(join(candidate))) return false;
    lines_ = std::move(candidate);
    return true;
  }

  // One past the line that closes what line `first` opens. None if it closes something itself.
  std::optional<size_t> end_of_unit(size_t first) const {
    int depth = 0;
    for (size_t line = first; line < lines_.size(); ++line) {
      depth += depth_change(lines_[line]);
      if (depth <= 0) return depth == 0 ? std::optional(line + 1) : std::nullopt;
    }
    return std::nullopt;
  }

  bool must_stay(size_t line) const {
    const std::string_view text = trimmed(lines_[line]);
    if (text.starts_with("#!") || text.starts_with("#version") || text.starts_with("# lockstep") ||
        text.starts_with(kMadeByFuzz))
      return true;
    // Without it the workgroup has one invocation, and what each has to itself may overlap.
    if (contains(text, "local_size")) return true;
    const bool only_synchronizes =
        contains(text, "arrier") && !contains(text, "=") && !contains(text, "{");
    const auto shares = [](const std::string& other) {
      return contains(other, "shared ") || contains(other, "coherent ") ||
             contains(other, " Workgroup");
    };
    return only_synchronizes && std::ranges::any_of(lines_, shares);
  }

  // From the end, since later lines use earlier ones. After a success it tries twice as many at
  // once.
  bool drop_units() {
    bool changed = false;
    size_t stride = 1;
    for (size_t end = lines_.size(); end != 0;) {
      const size_t first = end - std::min(stride, end);
      size_t last = first;
      while (last < end && end_of_unit(last) && !must_stay(last)) last = *end_of_unit(last);
      Lines candidate = lines_;
      candidate.erase(candidate.begin() + first, candidate.begin() + last);
      const bool dropped = last >= end && accept(std::move(candidate));
      changed |= dropped;
      if (dropped || stride == 1) end = first;
      stride = dropped ? 2 * stride : 1;
    }
    return changed;
  }

  // Keeps a block's lines and drops its frame. A loop's counter stays, as a variable.
  bool open_blocks() {
    bool changed = false;
    for (size_t first = 0; first < lines_.size(); ++first) {
      const std::string_view head = trimmed(lines_[first]);
      const std::optional<size_t> end = end_of_unit(first);
      if (!head.ends_with('{') || !end || trimmed(lines_[*end - 1]) != "}") continue;
      Lines candidate = lines_;
      for (size_t line = first; line < *end; ++line) {
        if (candidate[line].starts_with("    ")) candidate[line].erase(0, 2);
      }
      candidate.erase(candidate.begin() + (*end - 1));
      const std::string margin = lines_[first].substr(0, lines_[first].find_first_not_of(" \t"));
      if (head.starts_with("for (") && contains(head, ";")) {
        candidate[first] = margin + std::string(head.substr(5, head.find(';') - 4));
      } else {
        candidate.erase(candidate.begin() + first);
      }
      // A switch opens together with its one case.
      if (head.starts_with("switch") && *end - first >= 4 && end_of_unit(first + 1) == *end - 1) {
        candidate.erase(candidate.begin() + (*end - 3));
        candidate.erase(candidate.begin() + first);
      }
      changed |= accept(std::move(candidate));
    }
    return changed;
  }

  bool replace(size_t line, size_t first, size_t end, const std::string& text) {
    if (text.size() >= end - first) return false;
    Lines candidate = lines_;
    candidate[line].replace(first, end - first, text);
    return accept(std::move(candidate));
  }

  // What the group or call that is at `first` could become.
  static std::vector<std::string> simpler_forms(std::string_view name,
                                                const std::vector<std::string>& words) {
    if (contains(name, "arrier")) return {};
    if (name.starts_with("bitfield")) return {words[0]};
    if (name == "clamp") return {words.back()};
    if (name == "if" || name == "while" || name == "switch" || name == "for" || name == "layout")
      return {};
    if (words.size() == 3 && (words[1] == "&" || words[1] == "|") && is_constant(words[2]))
      return {words[2]};
    if (words.size() == 3 &&
        (words[1] == "%" || words[1] == "<<" || words[1] == ">>" || words[1] == "/"))
      return {words[0]};
    if (const std::optional<std::string> operand = subgroup_operand(name, words)) return {*operand};
    std::vector<std::string> forms;
    if (words.size() == 1 && name.empty() && words[0].size() > 1)
      forms.push_back(words[0].substr(1));
    const bool converts = contains(name, "vec") || contains(name, "int") || contains(name, "float");
    // A constant stays, since it may be a bound of a clamp.
    const bool has_literal =
        words.size() == 1 && is_constant(words[0].substr(words[0].starts_with('-') ? 1 : 0));
    if (converts && !has_literal) forms.push_back(std::string(name) + "(1)");
    for (size_t i = 0; i < words.size() && (words.size() > 1 || !name.empty()) && !converts; i += 2)
      forms.push_back(words[i]);
    return forms;
  }

  // `T v = ...;` becomes `T v = T(1);`, which frees whatever it read.
  void simplify_declaration(size_t line) {
    const std::string text = lines_[line];
    const std::vector<std::string> words = words_of(trimmed(text));
    if (words.size() < 4 || words[2] != "=" || !text.ends_with(';') || words[1] == "id") return;
    const size_t first = text.find(" = ") + 3;
    if (replace(line, first, text.size() - 1, words[0] + "(1)")) return;
    // A float that large might make sums inexact.
    const bool is_integer = words[0].starts_with('u') || words[0].starts_with('i');
    if (is_integer) replace(line, first, text.size() - 1, words[0] + "(id)");
  }

  // `T v = value;` goes, and its value takes the place of v: if that is constant, or else if v is
  // named once and no barrier could come between.
  void inline_declaration(size_t line) {
    const std::vector<std::string> words = words_of(trimmed(lines_[line]));
    if (words.size() != 4 || words[2] != "=" || !words[3].ends_with(';')) return;
    const std::string value = words[3].substr(0, words[3].size() - 1);
    Lines candidate = lines_;
    candidate.erase(candidate.begin() + line);
    size_t uses = 0;
    for (size_t later = line; later < candidate.size() && candidate[later] != "END"; ++later)
      uses += substitute(candidate[later], words[1], value);
    if (is_constant(value) || (uses == 1 && !contains(join(lines_), "arrier()")))
      accept(std::move(candidate));
  }

  void simplify_line(size_t line) {
    if (trimmed(lines_[line]).starts_with("for") || trimmed(lines_[line]).starts_with('#')) return;
    simplify_declaration(line);
    int in_index = 0;
    for (size_t open = 0; open < lines_[line].size(); ++open) {
      const std::string text = lines_[line];
      in_index += text[open] == '[' ? 1 : text[open] == ']' ? -1 : 0;
      const size_t end = text[open] == '(' ? after_group(text, open) : text.npos;
      if (end == text.npos) continue;
      size_t first = open;
      while (first != 0 && is_name(text[first - 1])) --first;
      const std::vector<std::string> words =
          words_of(std::string_view(text).substr(open + 1, end - open - 2));
      const bool is_mask = words.size() == 3 && words[1] == "&" && is_constant(words[2]);
      const std::string_view before = trimmed(std::string_view(text).substr(0, first));
      const bool guarded = in_index != 0 || before.ends_with('/') || before.ends_with('%') ||
                           before.ends_with("<<") || before.ends_with(">>");
      const bool is_header =
          before.ends_with("if") || before.ends_with("while") || before.ends_with("switch");
      // A mask keeps its bound whatever becomes of its operand, so only what is in one may change
      // there.
      if (is_header || (guarded && !is_mask && !within_mask(text, open))) continue;
      const std::string name = text.substr(first, open - first);
      const auto takes = [&](const std::string& form) { return replace(line, first, end, form); };
      if (std::ranges::any_of(simpler_forms(name, words), takes)) {
        open = first - (first != 0 ? 1 : 0);
        in_index = static_cast<int>(std::count(text.begin(), text.begin() + open + 1, '[') -
                                    std::count(text.begin(), text.begin() + open + 1, ']'));
      } else if (subgroup_operand(name, words)) {
        open = end - 1;
      }
    }
  }

  static bool within_mask(std::string_view text, size_t place) {
    for (size_t open = place; open-- != 0 && text[open] != '[';) {
      const size_t end = text[open] == '(' ? after_group(text, open) : 0;
      if (end <= place || end == text.npos) continue;
      const std::vector<std::string> words = words_of(text.substr(open + 1, end - open - 2));
      if (words.size() == 3 && words[1] == "&" && is_constant(words[2])) return true;
    }
    return false;
  }

  const std::function<bool(const std::string&)>& holds_;
  Lines lines_;
};

}  // namespace

std::string shrink(const std::string& script,
                   const std::function<bool(const std::string&)>& holds) {
  return Shrinker(script, holds).run();
}

}  // namespace lockstep::harness::fuzz

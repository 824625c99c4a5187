#include "isa/common/assembler.h"

#include <algorithm>
#include <map>
#include <utility>

#include "isa/common/scanner.h"
#include "support/error.h"

namespace lockstep::isa {
namespace {

class Assembler final : private Statement {
 public:
  Assembler(const Dialect& dialect, SourceLines* lines) : dialect_(dialect), lines_(lines) {}

  Code run(std::string_view source, std::string_view file) {
    scan_lines(source, file, [&](std::string_view line, uint32_t number) { read(line, number); });
    if (open_comment_) fail_at_line(file, *open_comment_, "the comment that opens here has no */");
    has_all_labels_ = true;
    for (const Unresolved& statement : unresolved_) {
      try {
        resolve(statement);
      } catch (const Error& error) {
        fail_at_line(file, statement.line.number, error.what(), error.kind());
      }
    }
    return std::move(code_);
  }

 private:
  // A statement that names a later label.
  struct Unresolved {
    SourceLine line;
    std::string text;
    std::string comment;
  };

  std::optional<int64_t> offset_of(std::string_view label) override {
    const std::optional<int64_t> found = offset_of_symbol(label);
    if (!found && has_all_labels_) invalid("label '{}' is not defined", label);
    return found;
  }

  std::optional<int64_t> offset_of_symbol(std::string_view symbol) override {
    if (const auto found = labels_.find(symbol); found != labels_.end()) return found->second;
    lacks_label_ = true;
    return std::nullopt;
  }

  bool opens_line_comment(std::string_view rest) const {
    return std::ranges::any_of(dialect_.comment_marks,
                               [&](std::string_view mark) { return rest.starts_with(mark); });
  }

  // Returns the line without comments, and leaves in `comment` the one that runs to its end.
  std::string strip_comments(std::string_view line, uint32_t number) {
    std::string kept;
    while (!line.empty() && (open_comment_ || !opens_line_comment(line))) {
      if (line.starts_with(open_comment_ ? "*/" : "/*")) {
        open_comment_ = open_comment_ ? std::nullopt : std::optional(number);
        kept += ' ';
        line.remove_prefix(2);
      } else {
        if (!open_comment_) kept += line.front();
        line.remove_prefix(1);
      }
    }
    comment = line;
    return kept;
  }

  void define_labels(Scanner& scanner) {
    for (Scanner probe = scanner;; scanner = probe) {
      const std::string_view name = probe.label();
      if (name.empty() || !probe.accept(":")) return;
      if (!labels_.emplace(name, offset).second) invalid("label '{}' is defined twice", name);
    }
  }

  void read(std::string_view line, uint32_t number) {
    const std::string kept = strip_comments(line, number);
    Scanner scanner(kept);
    offset = static_cast<uint32_t>(code_.size());
    define_labels(scanner);
    if (scanner.at_end()) return;
    text = scanner.rest();
    dialect_.encode(*this, code_);
    if (lines_ != nullptr) lines_->push_back({offset, number});
    if (std::exchange(lacks_label_, false)) {
      unresolved_.push_back({{offset, number}, std::string(text), std::string(comment)});
    }
  }

  void resolve(const Unresolved& statement) {
    text = statement.text;
    comment = statement.comment;
    offset = statement.line.offset;
    Code bytes;
    dialect_.encode(*this, bytes);
    LOCKSTEP_ASSERT(offset + bytes.size() <= code_.size());
    std::ranges::copy(bytes, code_.begin() + offset);
  }

  const Dialect& dialect_;
  SourceLines* lines_;
  Code code_;
  std::map<std::string, uint32_t, std::less<>> labels_;
  std::vector<Unresolved> unresolved_;
  std::optional<uint32_t> open_comment_;  // The line of its /*.
  bool lacks_label_ = false;
  bool has_all_labels_ = false;
};

}  // namespace

Code assemble(const Dialect& dialect, std::string_view text, std::string_view file,
              SourceLines* lines) {
  return Assembler(dialect, lines).run(text, file);
}

}  // namespace lockstep::isa

// What the three assemblers share: comments, labels, and which line each byte came from.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "isa/common/listing.h"

namespace lockstep::isa {

// The code from `offset` up to the next entry came from line `number`.
struct SourceLine {
  uint32_t offset = 0;
  uint32_t number = 0;
};
using SourceLines = std::vector<SourceLine>;

// One instruction or directive.
class Statement {
 public:
  virtual ~Statement() = default;

  std::string_view text;
  std::string_view comment;  // With its mark, to the end of the line.
  uint32_t offset = 0;

  // Nothing for a label that comes later. The statement is then encoded again at the end, so its
  // size must not depend on the answer.
  virtual std::optional<int64_t> offset_of(std::string_view label) = 0;
  // The same for a symbol that may lie outside the code, and then is never known.
  virtual std::optional<int64_t> offset_of_symbol(std::string_view symbol) = 0;
};

struct Dialect {
  std::span<const std::string_view> comment_marks;  // Besides /* and */.
  std::function<void(Statement& statement, Code& code)> encode;
};

// An error starts with `file` and the line. `lines` may be null.
Code assemble(const Dialect& dialect, std::string_view text, std::string_view file,
              SourceLines* lines);

}  // namespace lockstep::isa

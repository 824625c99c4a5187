#include "support/error.h"

namespace lockstep {

void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args) {
  throw Error(kind, fmt::vformat(format, args));
}

void throw_broken_invariant(const char* condition, const char* file, int line) {
  internal_error("internal error at {}:{}: expected {}", file, line, condition);
}

}  // namespace lockstep

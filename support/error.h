// Errors. Inside a library they are thrown; its entry points return them as values, by `attempt`.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <utility>
#include <variant>

namespace lockstep {

class Error : public std::exception {
 public:
  enum class Kind {
    kInvalid,      // The input is wrong.
    kUnsupported,  // The input is valid, and needs something that the message names.
    kInternal,     // Lockstep is wrong.
  };

  Error(Kind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  Kind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }

 private:
  Kind kind_;
  std::string message_;
};

[[noreturn]] void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args args);
[[noreturn]] void throw_broken_invariant(const char* condition, const char* file, int line);

template <class... Args>
[[noreturn]] void invalid(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(Error::Kind::kInvalid, format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void unsupported(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(Error::Kind::kUnsupported, format, fmt::make_format_args(args...));
}

template <class... Args>
[[noreturn]] void internal_error(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(Error::Kind::kInternal, format, fmt::make_format_args(args...));
}

// Always on, and never aborts: the driver lives in other people's processes.
#define LOCKSTEP_ASSERT(condition) \
  ((condition) ? void() : ::lockstep::throw_broken_invariant(#condition, __FILE_NAME__, __LINE__))

template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::move(value)) {}
  Result(Error error) : state_(std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }
  const Error& error() const { return std::get<1>(state_); }

  // Throws the error, if there is one.
  T& value() & {
    if (!*this) throw Error(error());
    return std::get<0>(state_);
  }
  T value() && { return std::move(value()); }
  T* operator->() { return &value(); }

 private:
  std::variant<T, Error> state_;
};

template <class Function>
auto attempt(Function&& function) -> Result<decltype(function())> {
  try {
    return function();
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace lockstep

#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace hardtack {

/// What every failure carries: a message, and often a hint that gives the cure.
class Error : public std::exception {
 public:
  const char* what() const noexcept override { return message_.c_str(); }
  const std::string& hint() const { return hint_; }
  virtual int exit_status() const = 0;

  /// Says where it happened, as the error travels outwards: "net.onnx: node 'a': ...".
  void add_context(std::string_view place) { message_ = fmt::format("{}: {}", place, message_); }

 protected:
  std::string message_;
  std::string hint_;
};

template <int ExitStatus>
class ErrorWithStatus : public Error {
 public:
  template <typename... Args>
  explicit ErrorWithStatus(fmt::format_string<Args...> format, Args&&... args) {
    message_ = fmt::format(format, std::forward<Args>(args)...);
  }

  template <typename... Args>
  ErrorWithStatus with_hint(fmt::format_string<Args...> format, Args&&... args) && {
    hint_ = fmt::format(format, std::forward<Args>(args)...);
    return std::move(*this);
  }

  int exit_status() const override { return ExitStatus; }
};

/// Bad usage, a bad model or a bad input.
using UserError = ErrorWithStatus<2>;
/// A missing tool, a full disk, a host that is down.
using EnvironmentError = ErrorWithStatus<3>;
/// Our own bug.
using InternalError = ErrorWithStatus<70>;

[[noreturn]] void fail_assertion(const char* condition, const char* file, int line);

}  // namespace hardtack

#define HT_ASSERT(...) \
  ((__VA_ARGS__) ? void() : ::hardtack::fail_assertion(#__VA_ARGS__, __FILE__, __LINE__))
#define HT_UNREACHABLE() ::hardtack::fail_assertion("unreachable", __FILE__, __LINE__)

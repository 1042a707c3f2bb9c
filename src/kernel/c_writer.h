#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>

namespace hardtack::kernel {

/// Indented lines of C.
class CWriter {
 public:
  explicit CWriter(int depth = 0) : depth_(depth) {}

  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    add_line(fmt::format(format, std::forward<Args>(args)...));
  }

  /// Writes the line and " {", and indents until close().
  template <typename... Args>
  void open(fmt::format_string<Args...> format, Args&&... args) {
    const std::string head = fmt::format(format, std::forward<Args>(args)...);
    add_line(head.empty() ? "{" : head + " {");
    ++depth_;
  }
  void close(std::string_view after = "");
  /// Closes a block and opens the next on one line: "} else {".
  void reopen(std::string_view between);

  /// A comment of any text, wrapped to the page.
  void comment(std::string_view untrusted_text);
  void blank() { text_ += '\n'; }
  void append(std::string_view lines) { text_ += lines; }

  const std::string& text() const { return text_; }

 private:
  void add_line(std::string_view line);

  std::string text_;
  int depth_;
};

}  // namespace hardtack::kernel

#include "kernel/c_writer.h"

#include "support/text.h"

namespace hardtack::kernel {
namespace {

constexpr std::size_t page_width = 100;

}  // namespace

void CWriter::close(std::string_view after) {
  --depth_;
  line("}}{}", after);
}

void CWriter::reopen(std::string_view between) {
  --depth_;
  open("}} {}", between);
}

void CWriter::comment(std::string_view untrusted_text) {
  std::string current = "/*";
  for (const std::string& word : split(c_comment_text(untrusted_text), ' ')) {
    if (current.size() > 2 && 2 * depth_ + current.size() + word.size() + 4 > page_width) {
      add_line(current);
      current = " *";
    }
    current += " " + word;
  }
  add_line(current + " */");
}

void CWriter::add_line(std::string_view line) {
  text_.append(2 * static_cast<std::size_t>(depth_), ' ');
  text_ += line;
  text_ += '\n';
}

}  // namespace hardtack::kernel

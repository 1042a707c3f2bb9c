#include "support/text.h"

#include <gtest/gtest.h>

namespace hardtack {
namespace {

using namespace std::string_view_literals;

struct Case {
  std::string_view given;
  std::string_view expected;
};

TEST(Text, IdentifiersAreUsableAndStable) {
  const Case cases[] = {
      {"resnet18.a1_in1k", "resnet18_a1_in1k"},
      {"-x", "x"},
      {"__a  b__", "a_b"},
      {"3d", "m_3d"},
      {"main", "m_main"},
      {"class", "m_class"},
      {"ht", "m_ht"},
      {"html", "html"},
      {"HARDTACK_H", "m_HARDTACK_H"},
      {"模型", "m"},
      {"", "m"},
  };
  for (const Case& c : cases) {
    EXPECT_EQ(c_identifier(c.given), c.expected);
    EXPECT_EQ(c_identifier(c.expected), c.expected);
  }
}

TEST(Text, StringLiteralsKeepEveryByte) {
  EXPECT_EQ(c_string_literal("a\"b\\"), R"("a\"b\\")");
  EXPECT_EQ(c_string_literal("\n1\0\xff"sv), R"("\0121\000\377")");
  EXPECT_EQ(c_string_literal("?\?\?/"), R"("?\?\?/")");
}

TEST(Text, CommentsCannotBeLeft) {
  const Case cases[] = {
      {"/layer1/Conv", "/layer1/Conv"}, {"*/ x /*/", "* / x / * /"},         {"?\?/", "? ?/"},
      {"*\\\n/", R"(*\x5c\x0a/)"},      {"\xe2\x80\xae", R"(\xe2\x80\xae)"},
  };
  for (const Case& c : cases) EXPECT_EQ(c_comment_text(c.given), c.expected);
}

TEST(Text, PrintableKeepsOnlyVisibleUtf8) {
  const Case cases[] = {
      {"été 模型 🍞", "été 模型 🍞"}, {"\x1b[2J\r\n", R"(\x1b[2J\x0d\x0a)"},
      {"\xe2\x80\xae", "\\u202e"},  {"\xc2\x9b", "\\u009b"},
      {"\xc0\xaf", R"(\xc0\xaf)"},  {"\xed\xa0\x80", R"(\xed\xa0\x80)"},
      {"\xe6\xa8", R"(\xe6\xa8)"},
  };
  for (const Case& c : cases) EXPECT_EQ(printable(c.given), c.expected);
}

}  // namespace
}  // namespace hardtack

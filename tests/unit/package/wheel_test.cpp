#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "package/python_text.h"
#include "package/wheel_tags.h"

namespace hardtack {
namespace {

std::string tags(std::string_view target, bool is_portable = true) {
  return fmt::to_string(fmt::join(wheel_platforms(find_target(target), is_portable), " "));
}

TEST(WheelTags, OnlyCodeForArmv6IsOfferedToAPiZero) {
  const std::string armv7 =
      "linux_armv7l linux_armv8l manylinux2014_armv7l manylinux_2_17_armv7l musllinux_1_2_armv7l";
  for (const char* target : {"linux-armv7", "pi2", "pi4-32"}) EXPECT_EQ(tags(target), armv7);
  for (const char* target : {"linux-armv6", "pi-zero"})
    EXPECT_EQ(tags(target), "linux_armv6l " + armv7);
}

TEST(WheelTags, TheUsersCompilerGetsNoPromiseOfPortability) {
  EXPECT_EQ(tags("pi5"), "manylinux2014_aarch64 manylinux_2_17_aarch64 musllinux_1_1_aarch64");
  EXPECT_EQ(tags("pi5", false), "linux_aarch64");
}

TEST(PythonText, ALiteralKeepsEveryByte) {
  EXPECT_EQ(python_string_literal("a\"\\xff\n\xff\u00e9\u0085"),
            "\"a\\\"\\\\xff\\x0a\\udcff\u00e9\\u0085\"");
}

TEST(PythonText, Names) {
  for (const char* name : {"x", "_x1", "match", "self"}) EXPECT_TRUE(is_python_name(name)) << name;
  for (const char* name : {"", "1x", "a.b", "from", "None", "__x", "as assert"})
    EXPECT_FALSE(is_python_name(name)) << name;
  for (const char* name : {"json", "parser", "NumPy"}) EXPECT_TRUE(is_taken_in_python(name));
  EXPECT_FALSE(is_taken_in_python("resnet18"));
}

}  // namespace
}  // namespace hardtack

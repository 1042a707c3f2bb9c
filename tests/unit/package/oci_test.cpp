#include <gtest/gtest.h>

#include <map>

#include "package/oci/image.h"
#include "package/oci/names.h"
#include "support/error.h"

namespace hardtack::oci {
namespace {

TEST(Oci, EveryLinuxTargetHasItsPlatform) {
  const std::map<std::string, std::string> expected = {{"linux-x86_64", "linux/amd64"},
                                                       {"linux-aarch64", "linux/arm64/v8"},
                                                       {"linux-armv7", "linux/arm/v7"},
                                                       {"linux-armv6", "linux/arm/v6"},
                                                       {"linux-riscv64", "linux/riscv64"},
                                                       {"pi-zero", "linux/arm/v6"},
                                                       {"pi-zero2", "linux/arm64/v8"},
                                                       {"pi-zero2-32", "linux/arm/v7"},
                                                       {"pi2", "linux/arm/v7"},
                                                       {"pi3", "linux/arm64/v8"},
                                                       {"pi3-32", "linux/arm/v7"},
                                                       {"pi4", "linux/arm64/v8"},
                                                       {"pi4-32", "linux/arm/v7"},
                                                       {"pi5", "linux/arm64/v8"}};
  std::map<std::string, std::string> found;
  for (const Target& target : all_targets()) {
    if (target.name != "host" && has_platform(target))
      found[target.name] = to_string(platform_of(target));
  }
  EXPECT_EQ(found, expected);
}

TEST(Oci, NamesBecomeLabels) {
  EXPECT_EQ(dns_label("resnet18"), "resnet18");
  EXPECT_EQ(dns_label("PP_OCRv4__det_"), "pp-ocrv4-det");
  EXPECT_EQ(dns_label("_7"), "m-7");
  EXPECT_EQ(dns_label("_"), "m");
}

TEST(Oci, LongNamesAreCutAndStayDistinct) {
  const std::string stem(70, 'a');
  EXPECT_EQ((dns_label(stem + "1") + "-predictor-00001-private").size(), 63U);
  EXPECT_NE(dns_label(stem + "1"), dns_label(stem + "2"));
}

TEST(Oci, ReferencesGetATag) {
  EXPECT_EQ(image_reference("", "My_Model"), "my-model:latest");
  EXPECT_EQ(image_reference("localhost:5000/a", "m"), "localhost:5000/a:latest");
  EXPECT_EQ(image_reference("a:5000", "m"), "a:5000");
  EXPECT_EQ(image_reference("Example.com/a__b/c--d.e:V1_x", "m"), "Example.com/a__b/c--d.e:V1_x");
}

TEST(Oci, BadReferencesAreRefused) {
  for (const char* text : {"Model", "a/B", "a:", ":1", "/a", "a/", "a//b", "-a", "a:-1", "a b",
                           "a..b", "a___b", "a_-b", "a:x/b", "https://a/b", "a:1:2", "a$b", "a\n"})
    EXPECT_THROW(check_reference(text), UserError) << text;
  EXPECT_THROW(check_reference(std::string(256, 'a')), UserError);
  EXPECT_THROW(check_reference("a:" + std::string(129, 'a')), UserError);
}

}  // namespace
}  // namespace hardtack::oci

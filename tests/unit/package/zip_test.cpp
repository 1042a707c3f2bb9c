#include "package/zip.h"

#include <gtest/gtest.h>

#include "support/process.h"

namespace hardtack {
namespace {

constexpr const char* list_members = R"(
import sys, zipfile
with zipfile.ZipFile(sys.argv[1]) as archive:
    for each in archive.infolist():
        print(each.filename, archive.read(each), oct(each.external_attr >> 16), len(each.extra))
)";

/// Each member as Python's zipfile sees it, with the length of its zip64 field.
std::string written_and_read(std::uint64_t wide_from) {
  const TempFolder folder;
  ZipWriter zip(folder.path() / "a.zip", wide_from);
  zip.add("a/first", "0123456789");
  zip.add("empty", "");
  zip.add("last.so", "abcdefghij", true);
  zip.commit();
  const ProcessResult read = run_process({"python3", "-c", list_members, folder.path() / "a.zip"});
  return read.out + read.err;
}

TEST(Zip, SmallMembersTakeThePlainForm) {
  EXPECT_EQ(written_and_read(1000),
            "a/first b'0123456789' 0o100644 0\n"
            "empty b'' 0o100644 0\n"
            "last.so b'abcdefghij' 0o100755 0\n");
}

TEST(Zip, LargeSizesAndFarOffsetsTakeTheZip64Form) {
  EXPECT_EQ(written_and_read(10),
            "a/first b'0123456789' 0o100644 20\n"
            "empty b'' 0o100644 12\n"
            "last.so b'abcdefghij' 0o100755 28\n");
}

}  // namespace
}  // namespace hardtack

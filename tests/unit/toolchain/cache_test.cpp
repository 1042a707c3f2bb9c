#include "toolchain/cache.h"

#include <gtest/gtest.h>

#include "support/error.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

constexpr std::size_t entry_bytes = 1000;

class CacheTest : public testing::Test {
 protected:
  CacheFolder get(std::string_view name) {
    return cache.entry(CacheKey().add(name), [&](const fs::path& folder) {
      made += name;
      write_file(folder / "data", std::string(entry_bytes, name[0]));
    });
  }

  static void age(const fs::path& folder, std::chrono::hours hours) {
    fs::last_write_time(folder, fs::file_time_type::clock::now() - hours);
  }

  TempFolder root;
  Cache cache{root.path(), entry_bytes * 5 / 2};  // Two entries fit.
  std::string made;
};

TEST_F(CacheTest, KeysKeepTheirTextsApart) {
  EXPECT_NE(CacheKey().add("ab").add("c").hex(), CacheKey().add("a").add("bc").hex());
}

TEST_F(CacheTest, DamageIsRepaired) {
  const fs::path entry = get("a").path;
  get("a");
  EXPECT_EQ(made, "a");
  write_file(entry / "data", std::string(entry_bytes, 'z'));
  EXPECT_EQ(read_file(get("a").path / "data")[0], 'a');
  fs::remove(entry / "data");
  get("a");
  write_file(entry / "stray", "");
  get("a");
  EXPECT_EQ(made, "aaaa");
}

TEST_F(CacheTest, AFailureLeavesNothing) {
  const auto fail = [](const fs::path& folder) {
    write_file(folder / "data", "half");
    throw UserError("failed");
  };
  EXPECT_THROW(cache.entry(CacheKey().add("a"), fail), UserError);
  EXPECT_TRUE(files_under(root.path()).empty());
}

TEST_F(CacheTest, TheSlowerOfTwoMakersTakesTheOthersEntry) {
  // One process takes turns at a path. By another path, the same cache is as another process's.
  const TempFolder elsewhere;
  fs::create_directory_symlink(root.path(), elsewhere.path() / "link");
  const Cache other(elsewhere.path() / "link", 2 * entry_bytes);
  const CacheFolder entry = other.entry(CacheKey().add("a"), [&](const fs::path& folder) {
    write_file(folder / "data", "slower");
    get("a");
  });
  EXPECT_EQ(read_file(entry.path / "data").size(), entry_bytes);
}

TEST_F(CacheTest, TheLeastRecentlyUsedIsEvicted) {
  age(get("a").path, 2h);
  age(get("b").path, 1h);
  get("a");
  get("c");
  get("a");
  get("b");
  EXPECT_EQ(made, "abcb");
}

TEST_F(CacheTest, AnEntryInUseIsNotEvicted) {
  const CacheFolder held = get("a");
  age(held.path, 1h);
  get("b");
  get("c");
  EXPECT_TRUE(fs::exists(held.path / "data"));
}

TEST_F(CacheTest, OnlyAbandonedScratchIsSwept) {
  const CacheFolder held = cache.scratch();
  const fs::path abandoned = held.path.parent_path() / "abandoned";
  make_folders(abandoned);
  age(held.path, 1h);
  age(abandoned, 1h);
  get("a");
  EXPECT_TRUE(fs::exists(held.path));
  EXPECT_FALSE(fs::exists(abandoned));
}

}  // namespace
}  // namespace hardtack

#include <gtest/gtest.h>

#include <csignal>

#include "support/error.h"
#include "support/files.h"
#include "support/folder_lock.h"
#include "support/process.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

TEST(Sha256, AgreesWithCoreutilsHoweverItIsFed) {
  const TempFolder folder;
  for (const std::size_t length : {0, 3, 55, 56, 63, 64, 65, 1000}) {
    std::string text;
    for (std::size_t i = 0; i < length; ++i) text += static_cast<char>(i * 37);
    write_file(folder.path() / "data", text);
    const std::string expected =
        run_process({"sha256sum", "data"}, {folder.path()}).out.substr(0, 64);
    EXPECT_EQ(sha256_of_file(folder.path() / "data"), expected);
    for (const auto engine : {Sha256::Engine::fastest, Sha256::Engine::portable}) {
      Sha256 hash(engine);
      for (std::size_t at = 0, piece = 1; at < length; at += piece, piece *= 3)
        hash.update(text.substr(at, piece));
      EXPECT_EQ(hash.hex(), expected) << length;
    }
  }
}

TEST(Files, AnAbandonedWriteLeavesTheOldFile) {
  const TempFolder folder;
  const fs::path path = folder.path() / "file";
  write_file(path, "old");
  AtomicFile(path).write(std::as_bytes(std::span("new")));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(files_under(folder.path()), std::vector<fs::path>{"file"});
}

TEST(Files, WritingFollowsALink) {
  const TempFolder folder;
  write_file(folder.path() / "file", "old");
  fs::create_symlink("file", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(read_file(folder.path() / "file"), "new");
}

TEST(Files, ErrorsAreTheUsersOrTheEnvironments) {
  const TempFolder folder;
  EXPECT_THROW(read_file(folder.path() / "absent"), UserError);
  EXPECT_THROW(MappedFile{folder.path()}, UserError);
  EXPECT_THROW(write_file(folder.path(), "text"), UserError);
  EXPECT_THROW(write_file("/dev/full", "text"), EnvironmentError);
}

TEST(FolderLock, IsUnusedOnlyWhenAllHaveLetGo) {
  const TempFolder folder;
  auto first = FolderLock::take(folder.path(), FolderLock::shared);
  auto second = FolderLock::take(folder.path(), FolderLock::shared);
  first.reset();
  EXPECT_FALSE(FolderLock::take(folder.path(), FolderLock::if_unused));
  second.reset();
  EXPECT_TRUE(FolderLock::take(folder.path(), FolderLock::if_unused));
}

TEST(Process, ArgumentsReachItUnchanged) {
  EXPECT_EQ(run_process({"printf", "%s|", "$HOME", "a b; *"}).out, "$HOME|a b; *|");
  EXPECT_EQ(run_process({"printenv", "HOME"}, {.environment = {{"HOME", "there"}}}).out, "there\n");
}

TEST(Process, BothStreamsAndTheEndingAreCaptured) {
  const ProcessResult result =
      run_process({"sh", "-c", "head -c 200000 /dev/zero >&2; echo done; exit 7"});
  EXPECT_EQ(result.err.size(), 200000);
  EXPECT_EQ(result.out, "done\n");
  EXPECT_EQ(result.status, 7);
  EXPECT_EQ(run_process({"sh", "-c", "kill -TERM $$"}).signal, SIGTERM);
  EXPECT_THROW(run_process({"no-such-program"}), EnvironmentError);
}

TEST(Process, CommandsSplitAsInAShell) {
  EXPECT_EQ(split_command(R"( cc  -DA="b c" 'd\e' f\ g "")"),
            (Words{"cc", "-DA=b c", "d\\e", "f g", ""}));
  EXPECT_THROW(split_command("cc 'a"), UserError);
}

}  // namespace
}  // namespace hardtack

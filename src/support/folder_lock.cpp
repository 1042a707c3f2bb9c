#include "support/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

namespace hardtack {

std::optional<FolderLock> FolderLock::take(const std::filesystem::path& folder, Mode mode) {
  const int operation = mode == shared ? LOCK_SH : mode == exclusive ? LOCK_EX : LOCK_EX | LOCK_NB;
  for (;;) {
    Descriptor opened(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!opened) return std::nullopt;
    if (::flock(opened.get(), operation) != 0) {
      if (errno == EINTR) continue;
      if (mode == if_unused) return std::nullopt;
      return FolderLock(std::move(opened));
    }
    // While we waited, another folder may have taken its place.
    struct stat locked {};
    struct stat named {};
    if (::fstat(opened.get(), &locked) != 0 || ::stat(folder.c_str(), &named) != 0)
      return std::nullopt;
    if (locked.st_dev == named.st_dev && locked.st_ino == named.st_ino)
      return FolderLock(std::move(opened));
  }
}

}  // namespace hardtack

#include "support/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "support/environment.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

Descriptor open_for_reading(const fs::path& path) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw_file_error("read", path, errno);
  return file;
}

std::string read_to_end(const Descriptor& file, const fs::path& path) {
  std::string text;
  std::array<char, 1 << 16> buffer;
  while (const ssize_t count = ::read(file.get(), buffer.data(), buffer.size())) {
    if (count < 0 && errno != EINTR) throw_file_error("read", path, errno);
    if (count > 0) text.append(buffer.data(), count);
  }
  return text;
}

}  // namespace

void throw_file_error(std::string_view action, const fs::path& path, int error) {
  const std::string message = fmt::format("cannot {} {}: {}", action, printable(path.string()),
                                          std::generic_category().message(error));
  switch (error) {
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case EEXIST:
    case ELOOP:
    case ENAMETOOLONG: throw UserError("{}", message).with_hint("check the path");
    case EACCES:
    case EPERM:
    case EROFS: throw UserError("{}", message).with_hint("check the path and its permissions");
    case ENOSPC:
    case EDQUOT: throw EnvironmentError("{}", message).with_hint("free some space on that disk");
    default: throw EnvironmentError("{}", message);
  }
}

std::string read_file(const fs::path& path) { return read_to_end(open_for_reading(path), path); }

void write_file(const fs::path& path, std::span<const std::byte> bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void write_file(const fs::path& path, std::string_view text) {
  write_file(path, std::as_bytes(std::span(text)));
}

void copy_file_atomically(const fs::path& from, const fs::path& to) {
  const MappedFile source(from);
  AtomicFile copy(to, is_executable(from));
  // Given whole huge pages from memory that is present, Linux keeps the file in huge pages, and an
  // executable then maps its weights with a few faults instead of thousands.
  constexpr std::size_t huge_page = 2 << 20;
  std::vector<std::byte> piece;
  for (auto rest = source.bytes(); !rest.empty(); rest = rest.subspan(piece.size())) {
    piece.assign(rest.data(), rest.data() + std::min(rest.size(), huge_page));
    copy.write(piece);
  }
  copy.commit();
}

void make_folders(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error) throw_file_error("make the folder", path, error.value());
}

void rename_file(const fs::path& from, const fs::path& to) {
  if (::rename(from.c_str(), to.c_str()) != 0) throw_file_error("write", to, errno);
}

std::vector<fs::path> files_under(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  const std::size_t prefix = (folder / "").native().size();
  for (fs::recursive_directory_iterator entry(folder, error), end; entry != end;
       entry.increment(error)) {
    if (entry->is_regular_file(error)) files.emplace_back(entry->path().native().substr(prefix));
  }
  std::ranges::sort(files);
  return files;
}

bool is_executable(const fs::path& path) {
  struct stat status {};
  return ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         (status.st_mode & S_IXUSR) != 0;
}

std::string file_stamp(const fs::path& path) {
  std::error_code ignored;
  return fmt::format("{} {} {}", fs::canonical(path, ignored).string(),
                     fs::file_size(path, ignored),
                     fs::last_write_time(path, ignored).time_since_epoch().count());
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

AtomicFile::AtomicFile(fs::path path, bool executable) : path_(std::move(path)) {
  static std::atomic<unsigned> drafts = 0;
  struct stat status {};
  if (::stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    descriptor_ = Descriptor(::open(path_.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    // A link stays a link: it is the file behind it that is replaced.
    std::error_code dangling;
    if (fs::is_symlink(path_, dangling) && fs::exists(path_, dangling))
      path_ = fs::canonical(path_);
    do {
      draft_ = path_.parent_path() / fmt::format(".hardtack-{}-{}", ::getpid(), drafts++);
      descriptor_ = Descriptor(::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                      executable ? 0777 : 0666));
    } while (!descriptor_ && errno == EEXIST);
  }
  if (!descriptor_) throw_file_error("write", path_, errno);
}

AtomicFile::~AtomicFile() {
  if (!draft_.empty()) ::unlink(draft_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw_file_error("write", path_, errno);
    if (count > 0) bytes = bytes.subspan(count);
  }
}

void AtomicFile::commit() {
  descriptor_ = Descriptor();
  if (!draft_.empty()) rename_file(draft_, path_);
  draft_.clear();
}

MappedFile::MappedFile(const fs::path& path) {
  const Descriptor file = open_for_reading(path);
  struct stat status {};
  if (::fstat(file.get(), &status) != 0) throw_file_error("read", path, errno);
  if (!S_ISREG(status.st_mode) || status.st_size == 0) {  // Pipes and empty files cannot be mapped.
    const auto text = std::make_shared<const std::string>(read_to_end(file, path));
    size_ = text->size();
    data_ = {text, reinterpret_cast<const std::byte*>(text->data())};
    return;
  }
  size_ = status.st_size;
  void* address = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) throw_file_error("map", path, errno);
  data_ = {static_cast<const std::byte*>(address),
           [address, size = size_](const std::byte*) { ::munmap(address, size); }};
}

TempFolder::TempFolder()
    : TempFolder(environment_variable("TMPDIR").value_or("/tmp"), "hardtack-") {}

TempFolder::TempFolder(const fs::path& parent, std::string_view prefix) {
  std::string pattern = (fs::absolute(parent) / fmt::format("{}XXXXXX", prefix)).string();
  if (::mkdtemp(pattern.data()) == nullptr) throw_file_error("make a folder in", parent, errno);
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace hardtack

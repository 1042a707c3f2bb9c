// Files and folders. A path that the user got wrong throws UserError; a full or failing disk throws
// EnvironmentError.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hardtack {

/// Throws the error that suits an errno: "cannot ACTION PATH: REASON".
[[noreturn]] void throw_file_error(std::string_view action, const std::filesystem::path& path,
                                   int error);

std::string read_file(const std::filesystem::path& path);

/// Replaces the file in one step.
void write_file(const std::filesystem::path& path, std::span<const std::byte> bytes);
void write_file(const std::filesystem::path& path, std::string_view text);

/// Replaces `to` in one step, and keeps the right to execute.
void copy_file_atomically(const std::filesystem::path& from, const std::filesystem::path& to);

/// Makes a folder and those above it, unless they exist.
void make_folders(const std::filesystem::path& path);

void rename_file(const std::filesystem::path& from, const std::filesystem::path& to);

/// The files in a folder and its subfolders, relative to it and sorted.
std::vector<std::filesystem::path> files_under(const std::filesystem::path& folder);

bool is_executable(const std::filesystem::path& path);

/// A text that changes when the file does: its real path, size and time.
std::string file_stamp(const std::filesystem::path& path);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;
  ~Descriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// A file that is written beside its place, and takes that place only on commit(). A device or a
/// pipe, such as /dev/stdout, is written directly.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path, bool executable = false);
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
  Descriptor descriptor_;
};

/// A whole file in memory, read-only. Copies share the mapping.
class MappedFile {
 public:
  explicit MappedFile(const std::filesystem::path& path);

  std::span<const std::byte> bytes() const { return {data_.get(), size_}; }
  std::string_view text() const { return {reinterpret_cast<const char*>(data_.get()), size_}; }
  std::size_t size() const { return size_; }
  /// Keeps bytes() valid for as long as it is held.
  const std::shared_ptr<const std::byte>& owner() const { return data_; }

 private:
  std::shared_ptr<const std::byte> data_;
  std::size_t size_ = 0;
};

/// A new, empty folder, removed with all that is in it. Its path is absolute.
class TempFolder {
 public:
  /// In $TMPDIR, or else /tmp.
  TempFolder();
  TempFolder(const std::filesystem::path& parent, std::string_view prefix);
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace hardtack

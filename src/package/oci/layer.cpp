#include "package/oci/layer.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <numeric>
#include <set>
#include <vector>

#include "support/error.h"
#include "support/files.h"
#include "support/sha256.h"
#include "support/units.h"

namespace hardtack::oci {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t block_bytes = 512;

/// Compresses into a file, and hashes what it is given.
class GzipFile {
 public:
  explicit GzipFile(const fs::path& path) : file_(path) {
    constexpr int with_gzip_header = 16;  // Which has no name and no time.
    constexpr int memory_level = 8;
    // Weights hardly shrink, however long one tries.
    if (deflateInit2(&stream_, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + with_gzip_header, memory_level,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
      throw EnvironmentError("there is no memory to compress an image");
    }
  }
  GzipFile(const GzipFile&) = delete;
  GzipFile& operator=(const GzipFile&) = delete;
  ~GzipFile() { deflateEnd(&stream_); }

  void write(std::string_view bytes) {
    hash_.update(bytes);
    for (std::size_t done = 0; done < bytes.size(); done += buffer_.size())
      compress(bytes.substr(done, buffer_.size()), Z_NO_FLUSH);
  }

  /// Gives the hash.
  std::string commit() {
    compress({}, Z_FINISH);
    file_.commit();
    return hash_.hex();
  }

 private:
  void compress(std::string_view piece, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream_.avail_in = piece.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = buffer_.size();
      const int status = deflate(&stream_, flush);
      HT_ASSERT(status != Z_STREAM_ERROR);
      file_.write(std::span(buffer_).first(buffer_.size() - stream_.avail_out));
    } while (stream_.avail_out == 0);
  }

  AtomicFile file_;
  z_stream stream_{};
  Sha256 hash_;
  std::vector<std::byte> buffer_ = std::vector<std::byte>(1 << 18);
};

/// In POSIX's ustar format. A folder's name ends in a slash.
std::string tar_header(const std::string& name, int mode, std::uint64_t size) {
  constexpr std::size_t name_bytes = 100;
  constexpr std::size_t checksum_bytes = 8;
  constexpr std::uint64_t size_limit = std::uint64_t{1} << 33;  // Eleven octal digits.
  HT_ASSERT(name.size() <= name_bytes);
  if (size >= size_limit) {
    throw UserError("a server of {} is too large for an image",
                    format_bytes(static_cast<std::int64_t>(size)))
        .with_hint("give each model an image of its own");
  }
  const auto octal = [](std::uint64_t value, int digits) {
    return fmt::format("{:0{}o}", value, digits) + '\0';
  };
  std::string header = name + std::string(name_bytes - name.size(), '\0');
  header += octal(mode, 7) + octal(0, 7) + octal(0, 7);  // Then user and group.
  header += octal(size, 11) + octal(0, 11);              // Then time.
  const std::size_t checksum_at = header.size();
  header += std::string(checksum_bytes, ' ') + (name.ends_with('/') ? '5' : '0');
  header += std::string(name_bytes, '\0');  // What a link would lead to.
  header += std::string("ustar") + '\0' + "00";
  header.resize(block_bytes);
  const unsigned sum = std::accumulate(header.begin(), header.end(), 0U, [](unsigned all, char c) {
    return all + static_cast<unsigned char>(c);
  });
  return header.replace(checksum_at, checksum_bytes, octal(sum, 6) + ' ');
}

}  // namespace

std::string write_layer(const fs::path& root, const fs::path& archive) {
  GzipFile tar(archive);
  std::set<fs::path> folders;
  for (const fs::path& file : files_under(root)) {
    fs::path folder;
    for (const fs::path& part : file.parent_path()) {
      folder /= part;
      if (folders.insert(folder).second) tar.write(tar_header(folder.string() + "/", 0755, 0));
    }
    const MappedFile content(root / file);
    tar.write(tar_header(file.string(), is_executable(root / file) ? 0755 : 0644, content.size()));
    tar.write(content.text());
    tar.write(std::string(-content.size() % block_bytes, '\0'));
  }
  tar.write(std::string(2 * block_bytes, '\0'));
  return tar.commit();
}

}  // namespace hardtack::oci

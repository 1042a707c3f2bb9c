#include "package/zip.h"

#include <zlib.h>

#include <initializer_list>

#include "runtime/program/zip.h"
#include "support/error.h"

namespace hardtack {
namespace {

constexpr std::uint64_t plain_version = 20;
constexpr std::uint64_t zip64_version = 45;
constexpr std::uint64_t made_on_unix = 3 << 8;
constexpr std::uint64_t utf8_name = 1 << 11;
constexpr std::uint64_t first_of_january_1980 = 1 << 5 | 1;
constexpr std::uint64_t most_in_16_bits = 0xffff;

struct Field {
  int bytes;
  std::uint64_t value;
};

std::string pack(std::initializer_list<Field> fields) {
  std::string packed;
  for (const Field& field : fields) {
    for (int i = 0; i < field.bytes; ++i) packed += static_cast<char>(field.value >> 8 * i);
  }
  return packed;
}

std::string zip64_extra(const std::string& values) {
  return values.empty() ? "" : pack({{2, HT_ZIP_EXTRA64}, {2, values.size()}}) + values;
}

}  // namespace

void ZipWriter::add(std::string_view name, std::string_view content, bool is_executable) {
  HT_ASSERT(name.size() <= most_in_16_bits && count_ + 1 < most_in_16_bits);
  const std::uint64_t size = content.size();
  const bool is_large = size >= wide_from_;
  const bool is_far = offset_ >= wide_from_;
  const std::uint64_t version = is_large || is_far ? zip64_version : plain_version;
  const std::uint64_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), size);
  const std::uint64_t narrow_size = is_large ? HT_ZIP_SEE_EXTRA : size;
  const std::string sizes = is_large ? pack({{8, size}, {8, size}}) : "";
  const std::string shared = pack({{2, version}, {2, utf8_name}, {2, HT_ZIP_STORED}}) +
                             pack({{2, 0}, {2, first_of_january_1980}}) +
                             pack({{4, crc}, {4, narrow_size}, {4, narrow_size}, {2, name.size()}});

  const std::string entry_extra = zip64_extra(sizes + (is_far ? pack({{8, offset_}}) : ""));
  const std::uint64_t mode = is_executable ? 0100755 : 0100644;
  directory_ += pack({{4, HT_ZIP_ENTRY}, {2, made_on_unix | version}}) + shared;
  directory_ += pack({{2, entry_extra.size()}, {6, 0}});  // No comment, disk or mark of text.
  directory_ += pack({{4, mode << 16}, {4, is_far ? HT_ZIP_SEE_EXTRA : offset_}});
  directory_ += std::string(name) + entry_extra;
  ++count_;

  const std::string extra = zip64_extra(sizes);
  write(pack({{4, HT_ZIP_FILE}}) + shared + pack({{2, extra.size()}}) + std::string(name) + extra);
  write(content);
}

void ZipWriter::commit() {
  const std::uint64_t start = offset_;
  const bool is_far = start >= wide_from_;
  write(directory_);
  if (is_far) {
    const std::uint64_t end = offset_;
    const std::string record =
        pack({{2, made_on_unix | zip64_version}, {2, zip64_version}, {8, 0}}) +
        pack({{8, count_}, {8, count_}, {8, directory_.size()}, {8, start}});
    write(pack({{4, HT_ZIP_END64}, {8, record.size()}}) + record);
    write(pack({{4, HT_ZIP_LOCATOR64}, {4, 0}, {8, end}, {4, 1}}));
  }
  write(pack({{4, HT_ZIP_END}, {4, 0}, {2, count_}, {2, count_}}));
  write(pack({{4, directory_.size()}, {4, is_far ? HT_ZIP_SEE_EXTRA : start}, {2, 0}}));
  file_.commit();
}

void ZipWriter::write(std::string_view bytes) {
  file_.write(std::as_bytes(std::span(bytes)));
  offset_ += bytes.size();
}

}  // namespace hardtack

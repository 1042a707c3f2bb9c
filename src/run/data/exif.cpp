#include "run/data/exif.h"

#include <algorithm>
#include <cstdint>
#include <iterator>

namespace hardtack {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view exif_prefix = "Exif\0\0"sv;

/// Unlike substr(), it is empty past the end.
std::string_view slice(std::string_view bytes, std::uint64_t at, std::uint64_t length) {
  return bytes.substr(std::min<std::uint64_t>(at, bytes.size()), length);
}

std::uint64_t number(std::string_view bytes, bool big_endian = true) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8 | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

std::string_view exif_of_jpeg(std::string_view file) {
  constexpr std::string_view app1 = "\xff\xe1";
  constexpr std::string_view start_of_scan = "\xff\xda";
  for (std::uint64_t at = 2; (at = file.find('\xff', at)) != std::string_view::npos;) {
    const std::string_view marker = slice(file, at, 2);
    if (marker == start_of_scan) break;
    if (marker == "\xff\xff") {  // Padding.
      ++at;
      continue;
    }
    const std::uint64_t length = std::max<std::uint64_t>(number(slice(file, at + 2, 2)), 2);
    const std::string_view segment = slice(file, at + 4, length - 2);
    if (marker == app1 && segment.starts_with(exif_prefix)) return segment;
    at += 2 + length;
  }
  return {};
}

std::string_view exif_of_png(std::string_view file) {
  for (std::uint64_t at = 8; at < file.size();) {
    const std::uint64_t length = number(slice(file, at, 4));
    if (slice(file, at + 4, 4) == "eXIf") return slice(file, at + 8, length);
    at += 12 + length;
  }
  return {};
}

/// EXIF data is a TIFF file, whose first directory has the tag. Gives 0 if it has not.
std::uint64_t orientation_tag(std::string_view tiff) {
  constexpr std::uint64_t orientation = 0x112;
  constexpr std::uint64_t long_type = 4;
  constexpr std::uint64_t entry_bytes = 12;
  if (!tiff.starts_with("MM") && !tiff.starts_with("II")) return 0;
  const auto read = [&](std::uint64_t at, std::uint64_t width) {
    return number(slice(tiff, at, width), tiff.starts_with("MM"));
  };
  const std::uint64_t directory = read(4, 4);
  for (std::uint64_t i = 0; i < read(directory, 2); ++i) {
    const std::uint64_t entry = directory + 2 + i * entry_bytes;
    if (read(entry, 2) != orientation) continue;
    return read(entry + 8, read(entry + 2, 2) == long_type ? 4 : 2);
  }
  return 0;
}

}  // namespace

Orientation exif_orientation(std::string_view file) {
  constexpr Orientation orientations[] = {
      {},
      {.mirrors_x = true},
      {.mirrors_x = true, .mirrors_y = true},
      {.mirrors_y = true},
      {.swaps_axes = true},
      {.swaps_axes = true, .mirrors_y = true},
      {.swaps_axes = true, .mirrors_x = true, .mirrors_y = true},
      {.swaps_axes = true, .mirrors_x = true}};
  std::string_view exif = file.starts_with("\x89PNG") ? exif_of_png(file) : exif_of_jpeg(file);
  if (exif.starts_with(exif_prefix)) exif.remove_prefix(exif_prefix.size());
  const std::uint64_t tag = orientation_tag(exif);
  return tag >= 1 && tag <= std::size(orientations) ? orientations[tag - 1] : Orientation{};
}

}  // namespace hardtack

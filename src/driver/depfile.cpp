#include "driver/depfile.h"

#include <fmt/ranges.h>

#include <set>

#include "driver/calibration.h"
#include "support/files.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

/// A model names its own external files, so what Make would take for syntax is escaped or refused.
std::string make_word(const fs::path& path) {
  const std::string text = fs::absolute(path).string();
  std::string word;
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < ' ' ||
        std::string_view("\\;|").find(c) != std::string::npos) {
      throw UserError("--depfile cannot name '{}', which Make would misread", printable(text))
          .with_hint("rename it, without \\, ;, | and control characters");
    }
    if (c == ' ' || c == '#' || c == ':') word += '\\';
    if (c == '$') word += '$';
    word += c;
  }
  return word;
}

/// For a file of a conversion in the cache, the file that was converted.
fs::path users_file(fs::path file, const ModelSource& source) {
  if (source.lease && file.parent_path() == source.path.parent_path()) return source.converted_from;
  for (const ModelSource& piece : source.converted_pieces) file = users_file(file, piece);
  return file;
}

}  // namespace

void write_depfile(const fs::path& path, std::span<const Built> results,
                   std::span<const ModelSource> sources) {
  std::set<std::string> made;
  for (const Built& built : results) made.insert(make_word(built.folder / manifest_file));
  std::set<std::string> read;
  for (const ModelSource& source : sources) {
    if (fs::exists(source.tuning)) read.insert(make_word(source.tuning));
    for (const fs::path& file : model_files(source.path, source.import))
      read.insert(make_word(users_file(file, source)));
    for (const fs::path& given : source.request.files) {
      read.insert(make_word(given));  // A folder changes when a sample is added to it.
      for (const fs::path& file : files_of_samples(given)) read.insert(make_word(file));
    }
  }
  write_file(path, fmt::format("{}: {}\n", fmt::join(made, " "), fmt::join(read, " \\\n  ")));
}

}  // namespace hardtack

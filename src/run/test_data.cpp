#include "run/test_data.h"

#include <algorithm>

#include "support/error.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::path> entries(fs::directory_iterator(folder, error), fs::directory_iterator{});
  if (error) throw_file_error("list", folder, error.value());
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<std::string> numbered(const std::vector<fs::path>& entries, std::string_view prefix) {
  std::vector<std::string> files;
  while (true) {
    const std::string stem = fmt::format("{}_{}", prefix, files.size());
    const auto next = std::find_if(entries.begin(), entries.end(),
                                   [&](const fs::path& entry) { return entry.stem() == stem; });
    if (next == entries.end()) return files;
    files.push_back(next->string());
  }
}

/// The numbered files or, if there are none, the first of these archives that is there.
std::vector<std::string> files_of(const std::vector<fs::path>& entries, std::string_view prefix,
                                  std::initializer_list<std::string_view> archives) {
  if (std::vector<std::string> files = numbered(entries, prefix); !files.empty()) return files;
  for (const std::string_view archive : archives) {
    for (const fs::path& entry : entries) {
      if (entry.filename() == archive) return {entry.string()};
    }
  }
  return {};
}

TestData data_in(const fs::path& folder) {
  const std::vector<fs::path> entries = entries_of(folder);
  return {folder.string(), files_of(entries, "input", {"inputs.npz"}),
          files_of(entries, "output", {"expected.npz", "outputs.npz"})};
}

}  // namespace

std::vector<TestData> find_test_data(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored))
    return {{.title = path.string(), .outputs = {path.string()}}};
  if (TestData data = data_in(path); !data.outputs.empty()) return {data};

  std::vector<TestData> sets;
  for (const fs::path& entry : entries_of(path)) {
    if (!fs::is_directory(entry, ignored)) continue;
    if (TestData data = data_in(entry); !data.outputs.empty()) sets.push_back(std::move(data));
  }
  if (sets.empty()) {
    throw UserError("{} holds no expected outputs", path.string())
        .with_hint("name them output_0.pb, output_1.pb... or save them by name in expected.npz");
  }
  return sets;
}

}  // namespace hardtack

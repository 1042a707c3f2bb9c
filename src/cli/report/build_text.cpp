// What `build` prints for people.
#include <map>
#include <set>

#include "cli/report/accuracy.h"
#include "cli/report/images.h"
#include "cli/report/phrases.h"
#include "cli/report/report.h"
#include "cli/report/table.h"
#include "package/licence.h"
#include "support/units.h"

namespace hardtack::cli {
namespace {

std::string describe_rent(std::int64_t lamports) {
  return fmt::format("about {:.3g} SOL", static_cast<double>(lamports) / 1e9);
}

std::string describe_on_chain(const ManifestModel& model) {
  if (!model.solana) return "";
  const ManifestProgram& program = *model.solana;
  std::string bytes = fmt::format("{} in the program", fmt::group_digits(program.program_bytes));
  if (program.weights_accounts > 0) {
    bytes += fmt::format(", and {} of weights in {}", fmt::group_digits(model.weights_bytes),
                         counted(program.weights_accounts, "account"));
  }
  Table table("<<");
  table.add({"transactions", fmt::format("{} for a run", program.transactions)});
  table.add({"compute units", fmt::format("at most {}, whatever the input",
                                          fmt::group_digits(program.compute_units))});
  table.add({"bytes", bytes});
  table.add({"rent", describe_rent(program.rent_lamports) +
                         ", at the standard rate (`deploy` asks the cluster)"});
  if (program.run_bytes > 0) {
    table.add({"", fmt::format("and {} for a run's account of {}, until it is closed",
                               describe_rent(program.run_rent_lamports),
                               format_bytes(program.run_bytes))});
  }
  return fmt::format("\n{} on Solana, in {}\n{}", model.name, model.options.precision,
                     table.text("  "));
}

}  // namespace

std::string as_text(const std::vector<Built>& results) {
  Table table("<><");
  std::set<std::filesystem::path> listed;  // Models share some files.
  for (const Built& built : results) {
    std::map<std::string, std::int64_t> sizes;  // A subfolder is one row.
    for (const ManifestFile& file : files_without_licence(built.model)) {
      const std::size_t slash = file.path.find('/');
      sizes[slash == std::string::npos ? file.path : file.path.substr(0, slash + 1)] += file.bytes;
    }
    for (const auto& [path, bytes] : sizes) {
      if (!listed.insert(built.folder / path).second) continue;
      table.add({(built.folder / path).string(), format_bytes(bytes),
                 built.from_cache ? "(from the cache)" : ""});
    }
  }
  std::string text = table.text() + describe_images(results);
  for (const Built& built : results) text += describe_on_chain(built.model);
  std::set<std::string> described;  // All CPUs share a model's calibration.
  for (const Built& built : results) {
    if (built.model.accuracy && described.insert(built.model.name).second)
      text += describe_accuracy(built.model);
  }
  return text;
}

}  // namespace hardtack::cli

#include "cli/inspect_page.h"

#include <filesystem>

#include "cli/report/page.h"
#include "driver/compiled_model.h"
#include "run/placement.h"
#include "support/extension.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

namespace fs = std::filesystem;

/// Why there can be no true times, if that is plain before anything is tried.
std::string obstacle_to_timing(const Target& target, const PageFlags& flags) {
  if (flags.seconds == 0) return "--time 0 left the model unrun";
  switch (target.architecture.platform) {
    case Platform::solana:
      return "Solana counts compute units, not time: `hardtack bench -t solana --layers` has them";
    case Platform::cuda:
      return "a GPU's steps cannot be timed one by one: `hardtack bench` times the whole model";
    default: return {};
  }
}

/// A device's own target is not in the table, so it is known by its URL.
Place place_for(const Target& target, const PageFlags& flags) {
  if (flags.on.empty()) return local_places(target).front();
  const std::string& name = target.name.starts_with("ssh-") ? flags.on : target.name;
  return find_placements({&name, 1}, flags.on).front().places.front();
}

void time_steps(const ModelSource& source, const Target& target, const PageFlags& flags,
                const std::string& cc, Page& page) {
  page.why_untimed = obstacle_to_timing(target, flags);
  if (!page.why_untimed.empty()) return;
  const Place place = place_for(target, flags);
  if (place.location.emulated) {
    page.why_untimed = fmt::format(
        "here, code for {} runs only under an emulator, whose times say nothing of the processor{}",
        target.name,
        target.architecture.platform == Platform::linux_kernel
            ? ": --on ssh://HOST times it on a device"
            : "");
    return;
  }
  TimingOptions timing{.layers = true};
  if (flags.seconds) timing.seconds = *flags.seconds;
  const Built built = build_in_cache(source, place.build_options(target, cc));
  page.benchmark = bench(built, place, flags.inputs, {.threads = flags.threads}, timing);
  HT_ASSERT(built.model.steps.size() == page.inspection.report.steps.size());
}

/// The rest of the page is worth having, above all for a model that cannot be built. But what the
/// user asked for by name must work.
void try_to_time_steps(const ModelSource& source, const Target& target, const PageFlags& flags,
                       const std::string& cc, Page& page) {
  try {
    time_steps(source, target, flags, cc, page);
  } catch (const Error& error) {
    const bool is_bug = dynamic_cast<const InternalError*>(&error) != nullptr;
    if (is_bug || !flags.inputs.empty() || !flags.on.empty()) throw;
    page.why_untimed = error.what();
    if (!error.hint().empty()) page.why_untimed += "; " + error.hint();
  }
  if (!page.benchmark && flags.seconds != 0)
    note("note: the page has no times: " + printable(page.why_untimed));
}

}  // namespace

Flags PageFlags::declare() {
  return {
      {"--html", "FILE", "Write a page: the graphs, times, memory and where the model fits", &file},
      {"--time", "SECONDS", "For --html: how long to time the model, or 0 not to (default: 1)",
       &seconds},
      {"-i,--input", "INPUT...", "For --html: inputs to time it on (default: seeded)", &inputs},
      {"--threads", "N", "For --html: how many threads to time it on (default: 1)", &threads},
      {"--on", "URL",
       "For --html: time it on ssh://[USER@]HOST[:PORT]; without -t, plan for it too", &on},
  };
}

void PageFlags::check() const {
  if (file.empty()) {
    if (*this == PageFlags{}) return;
    throw UserError("--time, --input, --threads and --on are for the times on a page")
        .with_hint("add --html FILE, or use `hardtack bench`");
  }
  // A forgotten FILE must not cost the user a model.
  std::error_code ignored;
  const std::string extension = lower_case_extension(file);
  if (extension == ".html" || extension == ".htm") return;
  if (!fs::is_regular_file(file, ignored) || fs::is_empty(file, ignored)) return;
  throw UserError("--html would replace {}, which is not named as a page", file)
      .with_hint("give a name that ends in .html");
}

Inspection write_page(const ModelSource& source, const Target& target, const PageFlags& flags,
                      const std::string& cc) {
  const CompiledModel compiled(source, target);
  Page page{.model = compiled.model(),
            .inspection = inspect(source, target, compiled),
            .operators = find_operators(compiled.model().graph),
            .dataflow = compiled.planned().dataflow()};
  try_to_time_steps(source, target, flags, cc, page);
  page.fits = find_fits(source, target, compiled);
  write_file(flags.file, as_html(page));
  return std::move(page.inspection);
}

}  // namespace hardtack::cli

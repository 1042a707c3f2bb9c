#include "driver/model_source.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "driver/back_end.h"
#include "driver/calibration.h"
#include "driver/tuning.h"
#include "import/model_path.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

// Leaves room in a file's name for what packages add.
constexpr std::size_t max_name_length = 200;

}  // namespace

std::string checked_name(const std::string& given, const std::string& fallback) {
  const std::string& wanted = given.empty() ? fallback : given;
  std::string name = c_identifier(c_identifier(wanted).substr(0, max_name_length));
  if (!given.empty() && name != given) {
    throw UserError("'{}' cannot be a name, which must be a C identifier that is not reserved",
                    printable(given))
        .with_hint("call it {}", name);
  }
  return name;
}

std::string model_name(const ModelSource& source) {
  return checked_name(source.name, default_model_name(source.given_path()));
}

void check_options(const ModelSource& source, const Target& target) {
  const BackEnd& back_end = back_end_of(target);
  if (source.precision && std::ranges::count(back_end.precisions, *source.precision) == 0) {
    std::vector<std::string_view> names;
    for (const Precision precision : back_end.precisions) names.push_back(to_string(precision));
    throw UserError("there is no precision {} for {}", to_string(*source.precision), target.name)
        .with_hint("for {}, --precision takes: {}", target.name, fmt::join(names, ", "));
  }
  const bool is_for_cpu = &back_end == &cpu_back_end();
  const CalibrationRequest& request = source.request;
  if ((!request.files.empty() || !request.keep_float.empty() || request.max_error) &&
      !needs_calibration(source, target)) {
    throw UserError("--calibrate, --keep-float and --max-error are for reduced precision on a CPU")
        .with_hint("{}", is_for_cpu ? "add --precision int8" : target.name + " needs no samples");
  }
  if (source.optimize_size && !is_for_cpu) {
    throw UserError("--optimize is not for {}", target.name)
        .with_hint("leave it out: {}",
                   target.architecture.platform == Platform::solana
                       ? "the build weighs a program's size against its cost by itself"
                       : "a GPU's code is always built for speed");
  }
  if (source.weights_account_bytes && !back_end.has_accounts) {
    throw UserError("{} has no accounts to put weights in", target.name)
        .with_hint("leave out --weights, or add -t solana");
  }
}

Precision precision_of(const ModelSource& source, const Target& target) {
  return source.precision.value_or(back_end_of(target).precisions.front());
}

Target target_for(const ModelSource& source, Target target) {
  target.optimize_size = source.optimize_size.value_or(target.optimize_size);
  if (target.architecture.platform == Platform::cuda && !source.cuda.capabilities.empty())
    target.gpu.capabilities = source.cuda.capabilities;
  target.chooser = std::make_shared<Chooser>(picks_for(source, target));
  return target;
}

}  // namespace hardtack

#include "run/calibrate/calibrate.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>

#include "driver/calibration.h"
#include "driver/describe.h"
#include "driver/model_build.h"
#include "run/calibrate/choose_layers.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

double max_error_of(const ModelSource& source) {
  if (source.request.max_error) return *source.request.max_error;
  if (source.precision == Precision::int4) return 0.15;
  // Errors on seeded noise are larger than those on real data.
  return source.precision == Precision::int8 && !source.request.files.empty() ? 0.03 : 0.05;
}

/// By its name, or by the name or the type of any node that went into it.
bool is_named(const Layer& layer, const std::string& pattern) {
  const auto matches = [&](const std::string& name) {
    return name == pattern || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  };
  return matches(layer.name) || std::ranges::any_of(layer.node->origin, [&](const auto& source) {
           return matches(source->name) || source->op_type == pattern;
         });
}

[[noreturn]] void refuse_pattern(const std::string& pattern, const std::vector<Layer>& layers) {
  constexpr std::size_t most_listed = 12;
  std::vector<std::string> names;
  names.reserve(layers.size());
  for (const Layer& layer : layers) names.push_back(printable(layer.name));
  if (names.size() > most_listed) {
    names.resize(most_listed);
    names.emplace_back("... (a build lists all in its record)");
  }
  throw UserError("--keep-float '{}' names no layer that has weights", printable(pattern))
      .with_hint("the layers are: {}", fmt::join(names, ", "));
}

std::vector<Precision> wanted_precisions(const ModelSource& source, Precision precision,
                                         const std::vector<Layer>& layers) {
  const std::vector<std::string>& patterns = source.request.keep_float;
  for (const std::string& pattern : patterns) {
    if (std::ranges::none_of(layers, [&](const Layer& layer) { return is_named(layer, pattern); }))
      refuse_pattern(pattern, layers);
  }
  std::vector<Precision> precisions;
  for (const Layer& layer : layers) {
    const auto names_it = [&](const std::string& pattern) { return is_named(layer, pattern); };
    precisions.push_back(std::ranges::any_of(patterns, names_it) ? Precision::f32
                                                                 : precision_for(layer, precision));
  }
  return precisions;
}

/// `result` comes with what was asked for, and `key` stands for that in the cache.
Calibration calibrate(const ModelSource& source, Calibration result, const std::string& key,
                      const std::string& cc) {
  const Model model = import_model(source.path, source.import);
  const LayeredGraph layered(model.graph);
  const std::vector<Layer>& layers = layered.layers();
  std::vector<Precision> precisions = wanted_precisions(source, result.precision, layers);
  Accuracy& accuracy = result.accuracy;
  accuracy.layers = std::ssize(layers);
  if (layers.empty()) return result;
  for (std::size_t i = 0; i < layers.size(); ++i) {
    if (precisions[i] == Precision::f32) accuracy.kept.push_back({layers[i].name, "f32"});
  }

  const Observation observation = accuracy.is_seeded ? observe_seeded(source, model, layered, cc)
                                                     : observe_samples(source, layered, cc);
  result.activations = observation.plans;
  accuracy.samples = std::ssize(observation.trials);
  if (accuracy.samples > 0) {
    const LayerChoices choices =
        choose_layers(source, layered, precisions, observation, accuracy.max_error, key, cc);
    accuracy.outputs = choices.errors;
    for (const auto& [layer, error] : choices.widened) {
      precisions[layer] = wider_than(precisions[layer]);
      accuracy.kept.push_back(
          {layers[layer].name, std::string(to_string(precisions[layer])), error});
    }
  }
  for (std::size_t i = 0; i < layers.size(); ++i)
    result.layers.push_back({layers[i].name, layers[i].weight_count(), precisions[i]});
  return result;
}

Calibration calibrate_in_cache(const ModelSource& source, const Calibration& wanted,
                               const std::string& cc) {
  const BuildOptions host{.target = host_target(), .cc = cc};
  ModelSource in_floats = source;
  in_floats.precision.reset();
  CacheKey key;
  key.add(print_record(wanted)).add(host.target.isa.name);
  key.add(fingerprint(describe_options(in_floats, host)));
  for (const fs::path& given : source.request.files) {
    key.add(given.extension().string());
    for (const fs::path& file : files_of_samples(given))
      key.add(file.lexically_relative(given).string()).add(sha256_of_file(file));
  }

  constexpr std::string_view record = "record.json";
  const CacheFolder entry = Cache::open().entry(key, [&](const fs::path& folder) {
    const Progress progress("Calibrating " + model_name(source));
    write_file(folder / record, print_record(calibrate(source, wanted, key.hex(), cc)));
  });
  return read_record(entry.path / record);
}

Calibration from_record(const ModelSource& source, const fs::path& file,
                        const Calibration& wanted) {
  const CalibrationRequest& request = source.request;
  const std::string name = printable(file.string());
  if (request.files.size() > 1) {
    throw UserError("{} is a record, so --calibrate takes nothing beside it", name)
        .with_hint("give the record or the samples");
  }
  Calibration found = read_record(file);
  if (found.model_sha256 != wanted.model_sha256) {
    throw UserError("the record {} was made for another model than {}", name,
                    printable(source.given_path().string()))
        .with_hint("give the same file and the same --fix, or calibrate this one from samples");
  }
  if (found.precision != wanted.precision) {
    throw UserError("the record {} is for {}, not {}", name, to_string(found.precision),
                    to_string(wanted.precision))
        .with_hint("give --precision {}, or calibrate from samples", to_string(found.precision));
  }
  if ((!request.keep_float.empty() && request.keep_float != found.keep_float) ||
      (request.max_error && request.max_error != found.accuracy.max_error)) {
    throw UserError("the record {} was made with another --keep-float or --max-error", name)
        .with_hint("leave those out, or calibrate from samples");
  }
  return found;
}

}  // namespace

ModelSource calibrated(ModelSource source, std::span<const Target> targets, const std::string& cc) {
  for (const Target& target : targets) check_options(source, target);
  const auto needs_it = [&](const Target& target) { return needs_calibration(source, target); };
  if (!source.precision || std::ranges::none_of(targets, needs_it)) return source;

  const CalibrationRequest& request = source.request;
  const Calibration wanted{
      .model_sha256 = sha256(HashedModel(source).digest()),
      .precision = *source.precision,
      .keep_float = request.keep_float,
      .accuracy = {.is_seeded = request.files.empty(), .max_error = max_error_of(source)}};
  const auto record = std::ranges::find_if(request.files, is_record);
  const bool has_host = std::ranges::count(targets, "host", &Target::name) > 0;
  source.calibration = std::make_shared<const Calibration>(
      record != request.files.end() ? from_record(source, *record, wanted)
                                    : calibrate_in_cache(source, wanted, has_host ? cc : ""));
  return source;
}

}  // namespace hardtack

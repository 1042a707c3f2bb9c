#include "run/calibrate/samples.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>

#include "run/data/input_files.h"
#include "run/signature.h"
#include "run/statistics.h"
#include "run/stream.h"
#include "support/extension.h"
#include "support/files.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;
using Inputs = std::vector<DeclaredInput>;

constexpr std::string_view what_to_give =
    "give real inputs, as `run` reads them: .npz, .npy, .pb, .json, .csv, .png, .jpg or .wav";

/// A dynamic batch is run in about this many parts, so that its activations fit in memory.
constexpr std::int64_t batch_parts = 64;

/// The files of one run.
struct FileGroup {
  fs::path path;
  std::vector<std::string> arguments;
};

bool is_data_file(const fs::path& file) {
  constexpr std::string_view extensions[] = {".npz", ".npy", ".pb",   ".json", ".csv",
                                             ".png", ".jpg", ".jpeg", ".wav"};
  const auto is_hidden = [](const fs::path& part) { return part.string().starts_with('.'); };
  return std::ranges::count(extensions, lower_case_extension(file)) > 0 &&
         std::ranges::none_of(file, is_hidden);
}

/// Each file is a sample, but in a subfolder files that are named after inputs make one together.
std::vector<FileGroup> groups_in(const fs::path& folder, const Inputs& inputs) {
  std::vector<FileGroup> groups;
  for (const fs::path& file : files_under(folder)) {
    if (!is_data_file(file)) continue;
    const fs::path path = folder / file;
    const std::string stem = file.stem().string();
    if (std::ranges::count(inputs, stem, &DeclaredInput::name) == 0) {
      groups.push_back({path, {path.string()}});
      continue;
    }
    if (groups.empty() || groups.back().path != path.parent_path())
      groups.push_back({path.parent_path(), {}});
    groups.back().arguments.push_back(stem + "=" + path.string());
  }
  if (groups.empty()) {
    throw UserError("there are no samples in {}", printable(folder.string()))
        .with_hint("{}", what_to_give);
  }
  return groups;
}

const DeclaredInput& input_of(const NamedTensor& data, const Inputs& inputs) {
  return *std::ranges::find(inputs, data.name, &DeclaredInput::name);
}

/// The length of the first axis, if all the tensors have the same.
std::optional<std::int64_t> common_length(const NamedTensors& data) {
  const auto differs = [&](const NamedTensor& each) {
    return each.kind != PortKind::tensor || each.tensor.rank() == 0 ||
           each.tensor.extents()[0] != data[0].tensor.extents()[0];
  };
  if (data.empty() || std::ranges::any_of(data, differs)) return std::nullopt;
  return data[0].tensor.extents()[0];
}

Tensor rows_of(const Tensor& whole, std::int64_t first, std::int64_t count) {
  Extents extents = whole.extents();
  extents[0] = count;
  Tensor part(whole.dtype(), extents);
  const std::size_t row_bytes = whole.bytes().size() / whole.extents()[0];
  std::ranges::copy(whole.bytes().subspan(first * row_bytes, count * row_bytes),
                    part.mutable_bytes().begin());
  return part;
}

/// Cuts the first axis into parts of `rows`, or with none, takes it apart.
std::vector<NamedTensors> cut(const NamedTensors& data, std::optional<std::int64_t> rows,
                              const Inputs& inputs) {
  const std::int64_t length = common_length(data).value_or(0);
  std::vector<NamedTensors> parts;
  for (std::int64_t first = 0; first < length; first += rows.value_or(1)) {
    NamedTensors& part = parts.emplace_back();
    for (const NamedTensor& each : data) {
      const Tensor piece = rows ? rows_of(each.tensor, first, std::min(*rows, length - first))
                                : step_of(each.tensor, first);
      part.push_back({each.name, fit_to_input(piece, input_of(each, inputs))});
    }
  }
  return parts;
}

bool has_dynamic_batch(const DeclaredInput& input) {
  if (input.role != InputRole::argument || input.labels.empty()) return false;
  const std::string label = upper_case(input.labels[0]);
  const bool is_batch = label == "N" || label == "B" || label.find("BATCH") != std::string::npos;
  return is_batch && input.extents && input.extents->front() < 0;
}

/// Reads files that hold many samples along their first axis, which is the model's own or one more.
std::vector<NamedTensors> read_stacked(const FileGroup& group, const Inputs& inputs,
                                       bool has_one_more) {
  Inputs relaxed = inputs;
  std::optional<std::int64_t> rows;
  for (DeclaredInput& input : relaxed) {
    if (!input.remains() || !input.extents) continue;
    if (has_one_more) {
      input.extents->insert(input.extents->begin(), -1);
      input.labels.insert(input.labels.begin(), "");
    } else if (!input.extents->empty()) {
      rows = std::max<std::int64_t>(std::exchange(input.extents->front(), -1), 1);
    }
  }
  try {
    return cut(read_inputs(group.arguments, relaxed), rows, inputs);
  } catch (const UserError&) {
    return {};
  }
}

std::vector<NamedTensors> read_group(const FileGroup& group, const Inputs& inputs) {
  try {
    const NamedTensors data = read_inputs(group.arguments, inputs);
    const auto is_batch = [&](const NamedTensor& each) {
      return has_dynamic_batch(input_of(each, inputs));
    };
    const std::optional<std::int64_t> length = common_length(data);
    if (!length || !std::ranges::all_of(data, is_batch)) return {data};
    return cut(data, std::max<std::int64_t>(1, *length / batch_parts), inputs);
  } catch (const UserError&) {
    for (const bool has_one_more : {false, true}) {
      std::vector<NamedTensors> parts = read_stacked(group, inputs, has_one_more);
      if (!parts.empty()) return parts;
    }
    throw;
  }
}

void refuse_nan(const Sample& sample) {
  for (const NamedTensor& input : sample.inputs) {
    if (!is_float(input.tensor.dtype())) continue;
    for (std::int64_t i = 0; i < input.tensor.size(); ++i) {
      if (!std::isnan(input.tensor.double_at(i))) continue;
      throw UserError("the sample {} has NaN in \"{}\", at {}", printable(sample.title),
                      printable(input.name), to_string(position_of(i, input.tensor.extents())))
          .with_hint("take it out of the samples");
    }
  }
}

bool is_all_zeros(const Sample& sample) {
  return std::ranges::all_of(sample.inputs, [](const NamedTensor& input) {
    return std::ranges::all_of(input.tensor.bytes(), [](std::byte b) { return b == std::byte{0}; });
  });
}

}  // namespace

std::vector<Sample> read_samples(const ModelSource& source) {
  const Progress progress("Reading the samples");
  const Inputs inputs = inputs_of(source);
  std::vector<Sample> samples;
  for (const fs::path& path : source.request.files) {
    std::error_code ignored;
    const std::vector<FileGroup> groups = fs::is_directory(path, ignored)
                                              ? groups_in(path, inputs)
                                              : std::vector<FileGroup>{{path, {path.string()}}};
    for (const FileGroup& group : groups) {
      const std::vector<NamedTensors> parts = read_group(group, inputs);
      for (std::size_t i = 0; i < parts.size(); ++i) {
        const std::string place = parts.size() > 1 ? fmt::format(" (part {})", i) : "";
        refuse_nan(samples.emplace_back(Sample{group.path.string() + place, parts[i]}));
      }
    }
  }
  if (std::ranges::all_of(samples, is_all_zeros)) {
    throw UserError("the samples are {}, so they say nothing of the model's ranges",
                    samples.empty() ? "empty" : "all zeros")
        .with_hint("{}", what_to_give);
  }
  return samples;
}

}  // namespace hardtack

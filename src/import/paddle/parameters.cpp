#include "import/paddle/parameters.h"

#include <algorithm>
#include <cstring>
#include <protozero/exception.hpp>

#include "import/limits.h"
#include "import/mapped_tensor.h"
#include "support/saturating.h"

namespace hardtack::paddle {
namespace {

namespace fs = std::filesystem;

std::string_view take_bytes(std::string_view& rest, std::uint64_t count) {
  if (count > rest.size()) throw UserError("the file ends too soon");
  const std::string_view bytes = rest.substr(0, count);
  rest.remove_prefix(count);
  return bytes;
}

template <typename Number>
Number take(std::string_view& rest) {
  Number number = 0;
  std::memcpy(&number, take_bytes(rest, sizeof number).data(), sizeof number);
  return number;
}

/// All of a record but its elements.
RecordedType take_header(std::string_view& rest) {
  const auto no_record = [] { return UserError("no tensor begins where it should"); };
  if (take<std::uint32_t>(rest) != 0) throw no_record();
  for (auto levels = take<std::uint64_t>(rest); levels > 0; --levels) {
    take_bytes(rest, take<std::uint64_t>(rest));  // Offsets of sequences.
  }
  if (take<std::uint32_t>(rest) != 0) throw no_record();
  try {
    return read_tensor_description(take_bytes(rest, take<std::uint32_t>(rest)));
  } catch (const protozero::exception&) {
    throw no_record();
  }
}

bool fits(const RecordedType& found, const RecordedType& expected) {
  const auto is_single = [](const Extents& extents) {
    return extents.empty() || extents == Extents{1};
  };
  const auto agree = [](std::int64_t size, std::int64_t wanted) {
    return size == wanted || wanted < 0;
  };
  return found.dtype == expected.dtype &&
         (std::ranges::equal(found.extents, expected.extents, agree) ||
          (is_single(found.extents) && is_single(expected.extents)));
}

std::string describe(const RecordedType& type) {
  return fmt::format("{} {}", type.dtype ? to_string(*type.dtype) : "of an unknown type",
                     to_string(type.extents));
}

fs::path own_file(const Location& location, const std::string& parameter) {
  if (parameter.find_first_of(std::string_view("/\0", 2)) != std::string::npos) {
    throw UserError("the parameter '{}' cannot be the name of a file beside the model", parameter)
        .with_hint("save the model with all its parameters in one file, __params__");
  }
  return location.graph.parent_path() / parameter;
}

}  // namespace

std::vector<fs::path> parameter_files(const Location& location, const Program& program) {
  std::vector<fs::path> files;
  if (location.parameters.empty()) {
    for (const std::string& name : program.parameters) files.push_back(own_file(location, name));
  } else if (!program.parameters.empty()) {
    files.push_back(location.parameters);
  }
  for (const fs::path& file : files) {
    if (std::error_code missing; fs::is_regular_file(file, missing)) continue;
    throw UserError("its weights are missing: there is no file {}", file.string())
        .with_hint("keep the files of a Paddle model together, under the names they were saved by");
  }
  return files;
}

Parameters::Parameters(const Location& location, const Program& program) {
  const std::vector<fs::path> paths = parameter_files(location, program);
  auto name = program.parameters.begin();
  for (const fs::path& path : paths) {
    std::string_view rest = files_.emplace_back(path).text();
    const auto end = paths.size() == 1 ? program.parameters.end() : std::next(name);
    try {
      if (rest.starts_with("version https://git-lfs")) throw UserError("it is a Git LFS pointer");
      for (; name != end; ++name) add_record(*name, program.type_of(*name), rest);
      if (!rest.empty()) throw UserError("{} bytes follow the last parameter", rest.size());
    } catch (const UserError& error) {
      throw UserError("{} does not hold this model's weights: {}", path.filename().string(),
                      error.what())
          .with_hint("it is damaged, or was saved with another graph: get both files again");
    }
  }
  std::set<std::string_view> needed = tensors_in_use(program);
  for (const std::string& input : program.inputs) needed.erase(input);
  std::int64_t total = 0;
  for (const auto& [parameter, record] : records_) {
    if (needed.contains(parameter)) total += std::ssize(record.bytes);
  }
  if (total > max_weight_bytes) throw too_many_weights();
}

void Parameters::add_record(const std::string& name, const RecordedType* expected,
                            std::string_view& rest) {
  try {
    const RecordedType found = take_header(rest);
    if (expected == nullptr || !expected->dtype) throw UserError("its type is not supported");
    const bool is_shape =
        std::ssize(found.extents) <= max_rank && std::ranges::count(found.extents, -1) == 0;
    if (!is_shape) throw UserError("its shape is not valid");
    if (!fits(found, *expected)) {
      throw UserError("it is {}, but the graph has {}", describe(found), describe(*expected));
    }
    const DType dtype = *expected->dtype;
    const std::int64_t bytes = saturating_multiply(element_count(found.extents),
                                                   static_cast<std::int64_t>(size_of(dtype)));
    records_[name] = {dtype, found.extents, take_bytes(rest, bytes), files_.size() - 1};
  } catch (Error& error) {
    error.add_context(fmt::format("parameter '{}'", name));
    throw;
  }
}

Tensor Parameters::read(const std::string& name) const {
  const Record& record = records_.at(name);
  return mapped_tensor(record.dtype, record.extents, record.bytes, files_[record.file]);
}

}  // namespace hardtack::paddle

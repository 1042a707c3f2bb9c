#include "run/data/input_files.h"

#include <algorithm>
#include <map>

#include "run/data/csv.h"
#include "run/data/extension.h"
#include "run/data/image.h"
#include "run/data/json.h"
#include "run/data/layout.h"
#include "run/data/numpy.h"
#include "run/data/wav.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

struct Argument {
  const DeclaredInput* port = nullptr;  ///< The one named before "=".
  fs::path path;
};

/// A format that holds one tensor, whose shape and type depend on the input it is for.
struct Decoder {
  std::string_view extension;
  Tensor (*decode)(std::string_view bytes, const DeclaredInput& input);
};

constexpr Decoder decoders[] = {{".csv", decode_csv},
                                {".png", decode_image},
                                {".jpg", decode_image},
                                {".jpeg", decode_image},
                                {".wav", decode_wav}};

/// Puts the file's name before the message of an error that lacks it.
template <typename Action>
auto in_file(const fs::path& path, const Action& action) {
  try {
    return action();
  } catch (Error& error) {
    if (std::string_view(error.what()).find(path.string()) == std::string_view::npos) {
      error.add_context(path.string());
    }
    throw;
  }
}

std::string shape_advice(const Tensor& tensor, const DeclaredInput& input) {
  const Extents& given = tensor.extents();
  if (with_leading_ones(given, input)) return "add the leading axis: x[None] in NumPy";
  if (given.size() == 4 && takes_shape(input, {given[0], given[3], given[1], given[2]})) {
    return "put the channels first: x.transpose(0, 3, 1, 2) in NumPy";
  }
  if (given.size() == 4 && takes_shape(input, {given[0], given[2], given[3], given[1]})) {
    return "put the channels last: x.transpose(0, 2, 3, 1) in NumPy";
  }
  return "save the data in that shape, or export the model with those axes dynamic";
}

Tensor fit(const Tensor& tensor, const DeclaredInput& input) {
  if (!takes_shape(input, tensor.extents())) {
    throw UserError("input \"{}\" is {}, but the data has shape {}", input.name,
                    describe_type(input), to_string(tensor.extents()))
        .with_hint("{}", shape_advice(tensor, input));
  }
  try {
    return convert_tensor(tensor, input.dtype);
  } catch (Error& error) {
    error.add_context(fmt::format("input \"{}\"", input.name));
    throw;
  }
}

/// Matches the tensors in files with a model's inputs, or with its outputs.
class Gatherer {
 public:
  struct Entry {
    Tensor tensor;
    fs::path file;
  };

  Gatherer(std::span<const std::string> texts, std::span<const DeclaredInput> ports,
           std::string_view role)
      : ports_(ports), role_(role) {
    std::vector<Argument> arguments;
    for (const std::string& text : texts) arguments.push_back(parse(text));
    // Files without names take the places that the others leave.
    std::stable_partition(arguments.begin(), arguments.end(), [](const Argument& argument) {
      return argument.port != nullptr || lower_case_extension(argument.path) == ".npz";
    });
    for (const Argument& argument : arguments) in_file(argument.path, [&] { read(argument); });
  }

  const Entry* entry_for(const DeclaredInput& port) const {
    const auto found = entries_.find(port.name);
    return found == entries_.end() ? nullptr : &found->second;
  }

  std::string listing() const {
    if (ports_.empty()) return fmt::format("the model has no {}s", role_);
    std::vector<std::string> items;
    for (const DeclaredInput& port : ports_) {
      items.push_back(fmt::format("\"{}\" ({})", port.name, describe_type(port)));
    }
    return fmt::format("the model's {}{} {}", role_, ports_.size() == 1 ? " is" : "s are",
                       fmt::join(items, ", "));
  }

 private:
  /// Both names and paths may hold "=".
  Argument parse(const std::string& text) const {
    std::error_code ignored;
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || fs::exists(text, ignored)) return {.path = text};
    const DeclaredInput* longest = nullptr;
    for (const DeclaredInput& port : ports_) {
      if (!text.starts_with(port.name + "=")) continue;
      if (longest == nullptr || port.name.size() > longest->name.size()) longest = &port;
    }
    if (longest == nullptr) longest = &named(text.substr(0, equals));
    return {longest, text.substr(longest->name.size() + 1)};
  }

  const DeclaredInput* find(std::string_view name) const {
    const auto found = std::find_if(ports_.begin(), ports_.end(),
                                    [&](const DeclaredInput& port) { return port.name == name; });
    return found == ports_.end() ? nullptr : &*found;
  }

  const DeclaredInput& named(std::string_view name) const {
    if (const DeclaredInput* port = find(name)) return *port;
    throw UserError("the model has no {} named \"{}\"", role_, name).with_hint("{}", listing());
  }

  const DeclaredInput& destination(const Argument& argument) const {
    if (argument.port != nullptr) return *argument.port;
    for (const DeclaredInput& port : ports_) {
      if (entry_for(port) == nullptr) return port;
    }
    throw UserError("no {} is left for this file", role_).with_hint("{}", listing());
  }

  void add(const DeclaredInput& port, const Tensor& tensor, const Argument& argument) {
    if (const Entry* earlier = entry_for(port)) {
      throw UserError("{} \"{}\" was already given by {}", role_, port.name, earlier->file.string())
          .with_hint("give each {} once", role_);
    }
    entries_.emplace(port.name, Entry{tensor, argument.path});
  }

  void add_keyed(const NamedTensors& tensors, const Argument& argument) {
    if (argument.port == nullptr) {
      for (const NamedTensor& each : tensors) add(named(each.name), each.tensor, argument);
      return;
    }
    for (const NamedTensor& each : tensors) {
      if (tensors.size() > 1 && each.name != argument.port->name) continue;
      add(*argument.port, each.tensor, argument);
      return;
    }
    throw UserError("it has no array named \"{}\"", argument.port->name)
        .with_hint("rename the array, or save it alone as an .npy file");
  }

  void read_protobuf(const Argument& argument) {
    const auto [name, tensor] = read_onnx_tensor(argument.path);
    const DeclaredInput* own_port = argument.port == nullptr ? find(name) : nullptr;
    add(own_port != nullptr ? *own_port : destination(argument), tensor, argument);
  }

  void read_json(const Argument& argument) {
    const auto find_port = [&](const std::optional<std::string>& key) -> const DeclaredInput& {
      return key ? named(*key) : destination(argument);
    };
    add_keyed(decode_json(read_file(argument.path), find_port), argument);
  }

  void read(const Argument& argument) {
    const std::string extension = lower_case_extension(argument.path);
    if (extension == ".npz") return add_keyed(read_npz(argument.path), argument);
    if (extension == ".npy") return add(destination(argument), read_npy(argument.path), argument);
    if (extension == ".pb") return read_protobuf(argument);
    if (extension == ".json") return read_json(argument);
    for (const Decoder& decoder : decoders) {
      if (extension != decoder.extension) continue;
      const DeclaredInput& port = destination(argument);
      return add(port, decoder.decode(read_file(argument.path), port), argument);
    }
    throw UserError("cannot tell its format from its name")
        .with_hint("give an .npz, .npy, .pb, .json, .csv, .png, .jpg or .wav file");
  }

  std::span<const DeclaredInput> ports_;
  std::string_view role_;
  std::map<std::string, Entry> entries_;
};

}  // namespace

NamedTensors read_inputs(std::span<const std::string> arguments,
                         std::span<const DeclaredInput> inputs) {
  const Gatherer given(arguments, inputs, "input");
  NamedTensors tensors;
  std::vector<std::string> missing;
  for (const DeclaredInput& input : inputs) {
    if (const Gatherer::Entry* entry = given.entry_for(input)) {
      tensors.push_back(
          {input.name, in_file(entry->file, [&] { return fit(entry->tensor, input); })});
    } else {
      missing.push_back(input.name);
    }
  }
  if (!missing.empty()) {
    throw UserError("missing input{} \"{}\"", missing.size() == 1 ? "" : "s",
                    fmt::join(missing, "\", \""))
        .with_hint("add -i {}=FILE, or give an .npz keyed by name; {}", missing.front(),
                   given.listing());
  }
  return tensors;
}

NamedTensors read_expected_outputs(std::span<const std::string> arguments,
                                   std::span<const DeclaredInput> outputs) {
  const Gatherer given(arguments, outputs, "output");
  NamedTensors tensors;
  for (const DeclaredInput& output : outputs) {
    const auto* entry = given.entry_for(output);
    if (entry == nullptr) continue;
    const DType dtype =
        entry->tensor.dtype() == DType::untyped ? output.dtype : entry->tensor.dtype();
    tensors.push_back(
        {output.name, in_file(entry->file, [&] { return convert_tensor(entry->tensor, dtype); })});
  }
  if (tensors.empty()) {
    throw UserError("{} holds no output to compare with", fmt::join(arguments, ", "))
        .with_hint("{}", given.listing());
  }
  return tensors;
}

}  // namespace hardtack

#include "run/data/input_files.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "import/onnx/tensor_files.h"
#include "run/data/csv.h"
#include "run/data/image.h"
#include "run/data/json.h"
#include "run/data/layout.h"
#include "run/data/numpy.h"
#include "run/data/packing.h"
#include "run/data/wav.h"
#include "support/extension.h"
#include "support/files.h"
#include "support/parse_number.h"
#include "support/suggest.h"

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

void check_agrees_with_fixed(const Tensor& tensor, const DeclaredInput& input) {
  if (fit_to_input(tensor, input) == input.fixed_value) return;
  throw UserError("input \"{}\" differs from the value that --fix gives it", input.name)
      .with_hint("leave it out of the data, or change --fix");
}

bool is_required(const DeclaredInput& input) {
  return input.remains() && input.role != InputRole::state;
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
    has_file_for_each_port_ = arguments.size() == ports.size();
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

  /// Whether a sequence or an optional was given at all, if only as an empty or absent one.
  bool has_contents(const DeclaredInput& port) const {
    return whole_.contains(port.name) || entries_.contains(element_name(port.name, port.kind, 0));
  }

  /// `prepare` maps an entry, and the port of that one tensor, to a tensor.
  template <typename Prepare>
  Contents contents_of(const DeclaredInput& port, const Prepare& prepare) const {
    if (!is_sequence(port.kind)) {
      const Entry* entry = entry_for(port);
      return entry != nullptr ? Contents({prepare(*entry, port)}) : std::nullopt;
    }
    std::vector<Tensor> tensors;
    for (const auto& [key, element] : elements_) {
      const Entry* entry = key.first == &port ? entry_for(element) : nullptr;
      if (entry == nullptr) continue;
      if (key.second != tensors.size()) {
        throw UserError("missing {} \"{}.{}\"", role_, port.name, tensors.size())
            .with_hint("number a sequence's arrays from 0, without gaps");
      }
      tensors.push_back(prepare(*entry, element));
    }
    const bool is_absent =
        tensors.empty() && is_optional(port.kind) && !present_.contains(port.name);
    return is_absent ? Contents() : tensors;
  }

  std::string listing() const {
    std::vector<std::string> items;
    for (const DeclaredInput& port : ports_) {
      if (!port.remains()) continue;
      items.push_back(fmt::format("\"{}\" ({})", port.name, describe_type(port)));
    }
    if (items.empty()) return fmt::format("the model has no {}s", role_);
    return fmt::format("the model's {}{} {}", role_, items.size() == 1 ? " is" : "s are",
                       fmt::join(items, ", "));
  }

 private:
  /// Both names and paths may hold "=".
  Argument parse(const std::string& text) {
    std::error_code ignored;
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos || fs::exists(text, ignored)) return {.path = text};
    std::size_t end = text.rfind('=');
    while (end != equals && find(text.substr(0, end)) == nullptr) end = text.rfind('=', end - 1);
    return {&named(text.substr(0, end)), text.substr(end + 1)};
  }

  /// Stands for one tensor of a sequence, so that any format can supply it.
  const DeclaredInput& element_of(const DeclaredInput& port, std::size_t position) {
    const DeclaredInput element{element_name(port.name, port.kind, position), port.dtype,
                                port.extents, port.labels};
    return elements_.try_emplace({&port, position}, element).first->second;
  }

  const DeclaredInput* find_element(std::string_view name) {
    for (const DeclaredInput& port : ports_) {
      if (!is_sequence(port.kind) || !name.starts_with(port.name + ".")) continue;
      const auto position = parse_number<std::size_t>(name.substr(port.name.size() + 1));
      if (position) return &element_of(port, *position);
    }
    return nullptr;
  }

  const DeclaredInput* find(std::string_view name) {
    const auto found = std::find_if(ports_.begin(), ports_.end(),
                                    [&](const DeclaredInput& port) { return port.name == name; });
    return found == ports_.end() ? find_element(name) : &*found;
  }

  const DeclaredInput& named(std::string_view name) {
    if (const DeclaredInput* port = find(name)) return *port;
    throw UserError("the model has no {} named \"{}\"", role_, name)
        .with_hint("{}{}", did_you_mean(name, ports_, &DeclaredInput::name), listing());
  }

  /// Only a .pb file can hold a whole sequence.
  const DeclaredInput* next_free(bool may_be_sequence) const {
    for (const DeclaredInput& port : ports_) {
      if (!is_required(port) && !has_file_for_each_port_) continue;
      if (!has_contents(port) && (may_be_sequence || !is_sequence(port.kind))) return &port;
    }
    return nullptr;
  }

  const DeclaredInput& destination(const Argument& argument) const {
    if (argument.port != nullptr) return *argument.port;
    if (const DeclaredInput* port = next_free(false)) return *port;
    throw UserError("no {} is left for this file", role_).with_hint("{}", listing());
  }

  void add(const DeclaredInput& port, const Tensor& tensor, const Argument& argument) {
    if (is_sequence(port.kind)) {
      throw UserError("{} \"{}\" is a sequence, not one array", role_, port.name)
          .with_hint("name its arrays {0}.0, {0}.1 and so on", port.name);
    }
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

  void read_whole(const DeclaredInput& port, const Argument& argument) {
    whole_.insert(port.name);
    const Contents contents = read_onnx_tensors(argument.path, port.kind);
    if (!contents) return;
    present_.insert(port.name);
    for (std::size_t i = 0; i < contents->size(); ++i) {
      add(is_sequence(port.kind) ? element_of(port, i) : port, (*contents)[i], argument);
    }
  }

  void read_protobuf(const Argument& argument) {
    const DeclaredInput* next = argument.port != nullptr ? argument.port : next_free(true);
    if (next != nullptr && is_packed(next->kind)) return read_whole(*next, argument);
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
  /// Otherwise files without names pass over the ports that need no data.
  bool has_file_for_each_port_ = false;
  std::map<std::string, Entry> entries_;
  /// By sequence and position.
  std::map<std::pair<const DeclaredInput*, std::size_t>, DeclaredInput> elements_;
  /// The sequences and optionals that came as one message, and those of them that are not absent.
  std::set<std::string> whole_;
  std::set<std::string> present_;
};

}  // namespace

Tensor fit_to_input(const Tensor& tensor, const DeclaredInput& input) {
  if (!takes_shape(input, tensor.extents()) && !takes_steps(input, tensor.extents())) {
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

NamedTensors read_inputs(std::span<const std::string> arguments,
                         std::span<const DeclaredInput> inputs) {
  const Gatherer given(arguments, inputs, "input");
  NamedTensors tensors;
  std::vector<std::string> missing;
  const auto fitted = [](const Gatherer::Entry& entry, const DeclaredInput& input) {
    return in_file(entry.file, [&] { return fit_to_input(entry.tensor, input); });
  };
  for (const DeclaredInput& input : inputs) {
    const Gatherer::Entry* entry = given.entry_for(input);
    if (input.role == InputRole::fixed && entry != nullptr) {
      in_file(entry->file, [&] { check_agrees_with_fixed(entry->tensor, input); });
    }
    if (!input.remains()) continue;
    if (is_packed(input.kind)) {
      append_packed(tensors, input.name, input.kind, input.dtype, given.contents_of(input, fitted));
    } else if (entry != nullptr) {
      tensors.push_back({input.name, fitted(*entry, input)});
    } else if (is_required(input)) {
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
  // Beside all the other outputs, a missing key stands for what is empty or absent.
  const bool is_complete = std::ranges::all_of(outputs, [&](const DeclaredInput& output) {
    return is_packed(output.kind) || given.entry_for(output) != nullptr;
  });
  for (const DeclaredInput& output : outputs) {
    std::optional<DType> dtype;  // That of its first tensor.
    const auto typed = [&](const Gatherer::Entry& entry, const DeclaredInput&) {
      const DType own = entry.tensor.dtype();
      if (!dtype) dtype = own == DType::untyped ? output.dtype : own;
      return in_file(entry.file, [&] { return convert_tensor(entry.tensor, *dtype); });
    };
    if (is_packed(output.kind)) {
      if (!is_complete && !given.has_contents(output)) continue;
      const Contents contents = given.contents_of(output, typed);
      append_packed(tensors, output.name, output.kind, dtype.value_or(output.dtype), contents);
    } else if (const Gatherer::Entry* entry = given.entry_for(output)) {
      tensors.push_back({output.name, typed(*entry, output)});
    }
  }
  if (tensors.empty()) {
    throw UserError("{} holds no output to compare with", fmt::join(arguments, ", "))
        .with_hint("{}", given.listing());
  }
  return tensors;
}

}  // namespace hardtack

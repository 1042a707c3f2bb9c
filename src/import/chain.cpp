#include "import/chain.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "import/copy_graph.h"
#include "import/file_details.h"
#include "import/input_roles.h"
#include "import/input_shapes.h"
#include "import/states.h"
#include "support/sha256.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

using Names = std::vector<std::string>;

struct Piece {
  fs::path path;
  ImportOptions options;
  Names outputs;  ///< Those that the next piece may take.
};

/// A tensor of one piece.
using Place = std::pair<std::size_t, std::string>;

std::string qualified(std::size_t piece, const std::string& tensor) {
  return fmt::format("{}:{}", piece, tensor);
}

Place place_of(const std::string& tensor, const std::vector<Piece>& pieces) {
  const std::size_t last = pieces.size() - 1;
  for (std::size_t piece = 0; piece <= last; ++piece) {
    const std::string prefix = qualified(piece, "");
    if (tensor.starts_with(prefix) && !model_names(pieces[last].path).tensors.contains(tensor))
      return {piece, tensor.substr(prefix.size())};
  }
  return {last, tensor};
}

std::vector<Piece> pieces_of(const fs::path& first, const ImportOptions& options) {
  std::vector<Piece> pieces = {{first, options}};
  pieces[0].options.chain.clear();
  pieces[0].options.states.clear();
  pieces[0].options.to.clear();
  for (const ChainedModel& next : options.chain) {
    for (const DeclaredPort& port : file_details(pieces.back().path).outputs)
      pieces.back().outputs.push_back(port.name);
    pieces.push_back({next.path, {.dims = next.dims, .operators = options.operators}});
  }
  for (const std::string& name : options.to) {
    const auto [piece, tensor] = place_of(name, pieces);
    Names& to = pieces[piece].options.to;
    if (to.empty()) to = pieces[piece].outputs;
    if (std::ranges::count(to, tensor) == 0) to.push_back(tensor);
  }
  return pieces;
}

/// The output of `before` that feeds each input of `piece`.
std::map<std::string, std::string> joints_between(const Piece& before, const Piece& piece) {
  Names inputs;
  for (const DeclaredInput& input : declared_inputs(piece.path, piece.options))
    inputs.push_back(input.name);
  const bool by_name = !inputs.empty() && std::ranges::all_of(inputs, [&](const std::string& name) {
    return std::ranges::count(before.outputs, name) > 0;
  });
  if (!by_name && inputs.size() != before.outputs.size()) {
    throw UserError("--chain cannot join {}, which gives {}, to {}, which takes {}",
                    before.path.string(), before.outputs, piece.path.string(), inputs)
        .with_hint("they are joined by position, unless every input has the name of an output");
  }
  std::map<std::string, std::string> joints;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    joints[inputs[i]] = by_name ? inputs[i] : before.outputs[i];
  return joints;
}

bool may_feed(const TensorType& given, const DeclaredInput& input) {
  const auto may_be = [](const Dim& size, std::int64_t extent) {
    return extent < 0 || (size.range().min <= extent && extent <= size.range().max);
  };
  return given.dtype == input.dtype &&
         (!input.extents || std::ranges::equal(given.shape, *input.extents, may_be));
}

/// Builds the graph of the whole, a piece at a time.
class Joiner {
 public:
  Joiner(const fs::path& first, const ImportOptions& options)
      : options_(options), pieces_(pieces_of(first, options)) {}

  Model join() && {
    add_first();
    for (std::size_t piece = 1; piece < pieces_.size(); ++piece) add_next(piece);
    std::vector<Output> outputs = options_.to.empty() ? outputs_.back() : chosen_outputs();
    Values values;
    for (Output& output : outputs) {
      whole_.outputs.push_back(std::move(output.port));
      values.push_back(output.value);
    }
    whole_.graph = std::move(b_).finish(values);
    whole_.sha256 = sha256(hashes_);
    whole_.states = find_states(whole_, options_);
    return std::move(whole_);
  }

 private:
  struct Output {
    Port port;
    Value value;
  };

  std::vector<Output>::const_iterator output_at(const Place& place) const {
    const std::vector<Output>& outputs = outputs_[place.first];
    const auto found = std::ranges::find_if(
        outputs, [&](const Output& output) { return output.port.name == place.second; });
    HT_ASSERT(found != outputs.end());
    return found;
  }

  std::vector<Output> chosen_outputs() const {
    std::vector<Output> chosen;
    for (const std::string& name : options_.to) {
      const auto output = output_at(place_of(name, pieces_));
      chosen.emplace_back(*output).port.name = name;
      if (is_packed(output->port.kind)) chosen.emplace_back(output[1]).port.name = name + ".shapes";
    }
    return chosen;
  }

  void add_first() {
    const Model model = import_model(pieces_[0].path, pieces_[0].options);
    whole_.inputs = model.inputs;
    whole_.properties = model.properties;
    Values arguments;
    for (const Value input : model.graph.inputs()) arguments.push_back(b_.input(input.type()));
    add(model, arguments);
  }

  /// The piece is imported at the very sizes that reach it, so nothing is left to match up later.
  void add_next(std::size_t position) {
    const Piece& piece = pieces_[position];
    const auto joints = joints_between(pieces_[position - 1], piece);
    b_.set_origin({std::make_shared<const SourceNode>(
        SourceNode{piece.path.filename().string(), "--chain"})});
    ImportOptions options = piece.options;
    Values arguments;
    for (const DeclaredInput& input : remaining(declared_inputs(piece.path, piece.options))) {
      arguments.push_back(feed(position, joints.at(input.name), input));
      options.fed_shapes.emplace_back(input.name, arguments.back().shape());
    }
    add(import_model(piece.path, options), arguments);
  }

  /// An output of the piece before, checked against what this one declares.
  Value feed(std::size_t position, const std::string& name, const DeclaredInput& input) {
    const Output& output = *output_at({position - 1, name});
    const std::string from = pieces_[position - 1].path.string();
    const Piece& piece = pieces_[position];
    if (output.port.kind != PortKind::tensor || input.kind != PortKind::tensor) {
      throw UserError("--chain joins only plain tensors, and not '{}' of {} to '{}' of {}", name,
                      from, input.name, piece.path.string())
          .with_hint("cut the model where no sequence or optional crosses");
    }
    if (!may_feed(output.value.type(), input)) {
      throw UserError("--chain cannot feed '{}' of {}, which is {}, to {}, which takes {} {}", name,
                      from, output.value.type(), piece.path.string(), short_name(input.dtype),
                      describe(input))
          .with_hint("give the models in the order in which they run");
    }
    const std::string message = fmt::format("'{}' does not fit '{}'", name, input.name);
    Shape shape = output.value.shape();
    for (std::size_t axis = 0; input.extents && axis < shape.size(); ++axis) {
      if (const std::int64_t extent = (*input.extents)[axis]; extent >= 0) {
        shape[axis] = extent;
      } else if (const SizeRange* range = find_option(piece.options.dims, input.labels[axis])) {
        b_.require_at_most(range->min, shape[axis], message);
        b_.require_at_most(shape[axis], range->max, message);
      }
    }
    return b_.expect_shape(output.value, shape, message);
  }

  void add(const Model& model, const Values& arguments) {
    const Values values = copy_graph(b_, model.graph, arguments);
    std::vector<Output>& outputs = outputs_.emplace_back();
    for (std::size_t i = 0; i < values.size(); ++i)
      outputs.push_back({model.outputs[i], values[i]});
    for (const auto& entry : model.metadata) {
      if (find_option(whole_.metadata, entry.first) == nullptr) whole_.metadata.push_back(entry);
    }
    hashes_ += model.sha256 + "\n";
  }

  const ImportOptions& options_;
  std::vector<Piece> pieces_;
  Builder b_;
  Model whole_;
  std::vector<std::vector<Output>> outputs_;  ///< Of each piece so far.
  std::string hashes_;
};

}  // namespace

Model import_chain(const fs::path& first, const ImportOptions& options) {
  return Joiner(first, options).join();
}

std::vector<DeclaredInput> chain_inputs(const fs::path& first, const ImportOptions& options) {
  ImportOptions own = pieces_of(first, options)[0].options;
  own.states = options.states;
  return declared_inputs(first, own);
}

std::vector<fs::path> chain_files(const fs::path& first, const ImportOptions& options) {
  std::vector<fs::path> files;
  for (const Piece& piece : pieces_of(first, options)) {
    for (fs::path& file : model_files(piece.path, piece.options)) files.push_back(std::move(file));
  }
  return files;
}

std::vector<NodeResult> chain_results(const fs::path& first, const ImportOptions& options) {
  const std::vector<Piece> pieces = pieces_of(first, options);
  std::vector<NodeResult> results;
  std::map<std::string, std::string> names;  // In the whole, of the tensors of one piece.
  const auto in_whole = [&](const std::string& tensor) {
    return names.contains(tensor) ? names.at(tensor) : tensor;
  };
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    if (piece > 0) {
      std::map<std::string, std::string> joints = joints_between(pieces[piece - 1], pieces[piece]);
      for (auto& [input, output] : joints) output = in_whole(output);
      names = std::move(joints);
    }
    for (NodeResult& result : node_results(pieces[piece].path, pieces[piece].options)) {
      if (piece + 1 < pieces.size()) names[result.tensor] = qualified(piece, result.tensor);
      result.tensor = in_whole(result.tensor);
      std::ranges::transform(result.reads, result.reads.begin(), in_whole);
      results.push_back(std::move(result));
    }
  }
  return results;
}

}  // namespace hardtack

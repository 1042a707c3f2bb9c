#include "import/cuts.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "import/input_shapes.h"
#include "support/suggest.h"

namespace hardtack {
namespace {

/// The options under which the model ends at a tensor that --from names.
ImportOptions ending_at(const std::string& tensor, ImportOptions options) {
  std::erase_if(options.fixed, [&](const FixedInput& fixed) {
    return std::ranges::count(options.from, fixed.name) > 0;
  });
  options.from.clear();
  options.to = {tensor};
  return options;
}

/// Its dynamic axes keep the names of the inputs' axes, or else get those that are recorded.
DeclaredInput declare(const std::string& name, const TensorType& type,
                      const std::optional<DeclaredInput>& recorded) {
  const bool has_labels = recorded && std::ssize(recorded->labels) == type.rank();
  DeclaredInput input{.name = name, .dtype = type.dtype};
  Extents extents;
  for (int axis = 0; axis < type.rank(); ++axis) {
    const Dim& size = type.shape[axis];
    extents.push_back(size.as_constant().value_or(-1));
    std::string& label = input.labels.emplace_back();
    if (has_labels && !size.is_constant()) label = recorded->labels[axis];
    if (size.is_symbol()) label = size.as_atom()->label;
  }
  input.extents = std::move(extents);
  return input;
}

}  // namespace

UserError unknown_tensor(std::string_view flag, std::string_view name,
                         const std::set<std::string_view>& tensors) {
  constexpr std::size_t most_shown = 8;
  UserError error("{} names '{}', which is not a tensor of the model's main graph", flag, name);
  std::vector<std::string_view> similar;
  for (const std::string_view other : tensors) {
    const bool is_similar = other.find(name) != std::string_view::npos;
    if (is_similar && similar.size() < most_shown) similar.push_back(other);
  }
  if (similar.empty()) {
    return std::move(error).with_hint("{}a viewer such as Netron shows the names",
                                      did_you_mean(name, tensors));
  }
  return std::move(error).with_hint("there are '{}'", fmt::join(similar, "', '"));
}

void check_cuts_are_used(std::span<const std::string> from,
                         const std::set<std::string_view>& used) {
  for (const std::string& name : from) {
    if (used.contains(name)) continue;
    throw UserError("--from names '{}', but no output depends on it", name)
        .with_hint("leave it out; --from must lie before --to, and not before another --from");
  }
}

DeclaredInput cut_input(const std::string& name, const std::optional<DeclaredInput>& recorded,
                        const ImportOptions& options,
                        const std::function<Model(const ImportOptions&)>& import) {
  const bool has_shape = find_option(options.shapes, name) != nullptr;
  DeclaredInput input{.name = name};
  try {
    const Model model = import(ending_at(name, options));
    if (model.outputs.front().kind != PortKind::tensor) throw UserError("it is not a plain tensor");
    input = declare(name, model.graph.outputs().front().type(), recorded);
  } catch (const UserError& error) {
    if (recorded) {
      input = *recorded;
    } else if (!has_shape) {
      throw UserError("cannot tell the type of '{}' for --from: {}", name, error.what())
          .with_hint("give its shape, as in --shape {}=1x64x56x56; it is then float32", name);
    }
  }
  // The rest of the model may well take other sizes than those that it was given so far.
  if (has_shape) return {.name = input.name, .dtype = input.dtype, .kind = input.kind};
  return input;
}

}  // namespace hardtack

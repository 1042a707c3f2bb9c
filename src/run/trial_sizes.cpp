#include "run/trial_sizes.h"

#include <algorithm>
#include <map>

#include "eval/evaluate.h"
#include "ops/shapes.h"
#include "support/error.h"

namespace hardtack {
namespace {

constexpr std::int64_t search_limit = 1024;
/// In elements. Inputs are kept for several trials at once.
constexpr double largest_input = 1 << 22;
constexpr double largest_result = 1 << 25;

/// Dynamic axes that get one size.
struct Group {
  std::string label;
  std::vector<Dim> symbols;
};

/// One for each group.
using Sizes = std::vector<std::int64_t>;

class SizeSearch {
 public:
  explicit SizeSearch(const Model& model) : graph_(model.graph) {
    for (std::size_t input = 0; input < model.inputs.size(); ++input) {
      const Shape& shape = graph_.inputs()[input].shape();
      for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (!shape[axis].is_constant()) add_axis(model.inputs[input].labels[axis], shape[axis]);
      }
    }
  }

  Sizes typical() const {
    Sizes sizes;
    for (const Group& group : groups_) sizes.push_back(group.symbols.front().typical());
    sizes = lightened(sizes);
    if (works(sizes)) return sizes;
    // Grow all sizes together, first sparing those of 1, such as a batch.
    for (const bool spare_ones : {true, false}) {
      for (std::int64_t floor = 2; floor <= search_limit; ++floor) {
        Sizes grown = sizes;
        for (std::int64_t& size : grown) size = spare_ones && size == 1 ? 1 : std::max(size, floor);
        if (works(grown)) return grown;
      }
    }
    for (std::int64_t ceiling = search_limit; ceiling >= 1; --ceiling) {
      if (works(capped(sizes, ceiling))) return capped(sizes, ceiling);
    }
    return sizes;  // Running it will say what is wrong.
  }

  Sizes smallest() const {
    Sizes sizes = typical();
    // Unlabelled axes may have to be equal, so they shrink together before each shrinks alone.
    for (std::int64_t ceiling = 1; ceiling <= search_limit; ++ceiling) {
      if (!works(capped(sizes, ceiling))) continue;
      sizes = capped(sizes, ceiling);
      break;
    }
    for (std::size_t group = 0; group < sizes.size(); ++group) {
      Sizes trial = sizes;
      for (trial[group] = 1; trial[group] < std::min(sizes[group], search_limit); ++trial[group]) {
        if (works(trial)) sizes = trial;
      }
    }
    return sizes;
  }

  Sizes small_odd() const {
    Sizes sizes = smallest();
    const bool may_be_heavy = is_heavy(sizes);
    const auto suits = [&](const Sizes& trial) {
      return works(trial) && (may_be_heavy || !is_heavy(trial));
    };
    // Unlabelled axes may have to be equal, so they grow together before each grows alone.
    if (suits(raised(sizes, 3))) sizes = raised(sizes, 3);
    for (std::size_t group = 0; group < sizes.size(); ++group) {
      // Neighbours get different sizes, so that a mix-up of two axes shows.
      const auto odd = static_cast<std::int64_t>(3 + 2 * (group % 3));
      Sizes trial = sizes;
      trial[group] = std::max(sizes[group] | 1, odd);
      if (suits(trial)) sizes = trial;
    }
    return sizes;
  }

  InputShapes shapes_at(const Sizes& sizes) const {
    const std::map<Dim, std::int64_t> values = symbol_values(sizes);
    InputShapes shapes;
    for (const Value& input : graph_.inputs()) {
      Extents& extents = shapes.emplace_back();
      for (const Dim& dim : input.shape()) {
        extents.push_back(dim.is_constant() ? dim.value() : values.at(dim));
      }
    }
    return shapes;
  }

 private:
  void add_axis(const std::string& label, const Dim& symbol) {
    auto group = std::find_if(groups_.begin(), groups_.end(),
                              [&](const Group& other) { return other.label == label; });
    if (label.empty() || group == groups_.end()) group = groups_.insert(groups_.end(), {label, {}});
    group->symbols.push_back(symbol);
  }

  /// Typical sizes are guessed for one axis at a time, so several may make gigabytes together.
  Sizes lightened(Sizes sizes) const {
    Sizes trial = sizes;
    for (std::int64_t ceiling = search_limit; ceiling >= 2 && is_heavy(sizes); ceiling /= 2) {
      for (std::size_t group = 0; group < groups_.size(); ++group) {
        const bool is_unbounded = groups_[group].symbols.front().range().max >= max_axis_size;
        if (is_unbounded) trial[group] = std::min(trial[group], ceiling);
      }
      if (trial != sizes && works(trial)) sizes = trial;
    }
    return sizes;
  }

  bool is_heavy(const Sizes& sizes) const {
    const std::map<Dim, std::int64_t> values = symbol_values(sizes);
    const auto exceeds = [&](const Shape& shape, double most) {
      double count = 1;
      for (const Dim& dim : shape) count *= static_cast<double>(size_at(dim, values));
      return count > most && !std::ranges::all_of(shape, &Dim::is_constant);
    };
    for (const auto& node : graph_.nodes()) {
      const double most = node->as<op::Input>() != nullptr ? largest_input : largest_result;
      for (const TensorType& result : node->results) {
        if (exceeds(result.shape, most)) return true;
      }
    }
    return false;
  }

  /// A size that depends on data is taken to be typical.
  static std::int64_t size_at(const Dim& dim, const std::map<Dim, std::int64_t>& values) {
    return dim.evaluate([&](const Dim& symbol) {
      return values.contains(symbol) ? values.at(symbol)
                                     : std::max<std::int64_t>(symbol.typical(), 1);
    });
  }

  static Sizes capped(Sizes sizes, std::int64_t ceiling) {
    for (std::int64_t& size : sizes) size = std::min(size, ceiling);
    return sizes;
  }

  static Sizes raised(Sizes sizes, std::int64_t floor) {
    for (std::int64_t& size : sizes) size = std::max(size, floor);
    return sizes;
  }

  std::map<Dim, std::int64_t> symbol_values(const Sizes& sizes) const {
    std::map<Dim, std::int64_t> values;
    for (std::size_t group = 0; group < groups_.size(); ++group) {
      for (const Dim& symbol : groups_[group].symbols) {
        values[symbol] = std::clamp(sizes[group], symbol.range().min, symbol.range().max);
      }
    }
    return values;
  }

  bool empties_an_output(const Sizes& sizes) const {
    const std::map<Dim, std::int64_t> values = symbol_values(sizes);
    for (const Value& output : graph_.outputs()) {
      for (const Dim& dim : output.shape()) {
        if (!dim.is_constant() && size_at(dim, values) <= 0) return true;
      }
    }
    return false;
  }

  bool works(const Sizes& sizes) const {
    try {
      return accepts_shapes(graph_, shapes_at(sizes)) && !empties_an_output(sizes);
    } catch (const UserError&) {
      return false;  // A size overflows.
    }
  }

  const Graph& graph_;
  std::vector<Group> groups_;
};

}  // namespace

InputShapes typical_shapes(const Model& model) {
  const SizeSearch search(model);
  return search.shapes_at(search.typical());
}

InputShapes smallest_shapes(const Model& model) {
  const SizeSearch search(model);
  return search.shapes_at(search.smallest());
}

InputShapes small_odd_shapes(const Model& model) {
  const SizeSearch search(model);
  return search.shapes_at(search.small_odd());
}

}  // namespace hardtack

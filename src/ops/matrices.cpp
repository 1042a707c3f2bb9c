#include "ops/matrices.h"

#include <algorithm>
#include <cctype>
#include <string>

#include "ops/reductions.h"
#include "ops/shapes.h"
#include "support/text.h"

namespace hardtack {
namespace {

/// One character for each axis: a letter, or for the axes of an ellipsis 1, 2... from the last.
using Labels = std::string;

struct Labelled {
  Value value;
  Labels labels;

  const Dim& dim(char label) const { return value.dim(static_cast<int>(labels.find(label))); }
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <typename Predicate>
Labels those(Labels labels, const Predicate& is_kept) {
  std::erase_if(labels, [&](char label) { return !is_kept(label); });
  return labels;
}

bool is_letter(char label) { return std::isalpha(static_cast<unsigned char>(label)) != 0; }

Labels expand_ellipsis(std::string term, int count) {
  const std::size_t ellipsis = term.find("...");
  if (ellipsis != std::string::npos) term.erase(ellipsis, 3);
  if (!std::all_of(term.begin(), term.end(), is_letter)) {
    throw UserError("the term '{}' of the equation is not made of letters", term);
  }
  for (int i = 1; ellipsis != std::string::npos && i <= count; ++i) {
    term.insert(ellipsis, 1, static_cast<char>(i));
  }
  return term;
}

/// Puts the axes in the order of `labels`, which are the same ones.
Value arrange(Builder& b, const Labelled& x, const Labels& labels) {
  Axes permutation;
  for (const char label : labels) permutation.push_back(static_cast<int>(x.labels.find(label)));
  return b.transpose(x.value, permutation);
}

/// Leaves one axis for each label.
Labelled take_diagonals(Builder& b, Labelled x) {
  for (int second = x.value.rank() - 1; second > 0; --second) {
    const char label = x.labels[second];
    const int first = static_cast<int>(x.labels.find(label));
    if (first == second) continue;
    const Dim size = x.value.dim(first);
    b.require_equal(size, x.value.dim(second), "two axes with one label differ in size");
    x.labels.erase(second, 1);
    const Value paired = b.move_axis(x.value, second, first + 1);
    Shape shape = paired.shape();
    shape.erase(shape.begin() + first);
    shape[first] = size * size;
    const Value diagonal = b.mul(b.iota(size), b.symbolic(size + 1));
    x.value = b.gather(b.reshape(paired, shape), diagonal, first);
  }
  return x;
}

Labelled sum_all_but(Builder& b, const Labelled& x, const Labels& kept) {
  Axes axes;
  for (int axis = 0; axis < x.value.rank(); ++axis) {
    if (!has(kept, x.labels[axis])) axes.push_back(axis);
  }
  return {b.squeeze(reduce_sum(b, x.value, axes), axes),
          those(x.labels, [&](char label) { return has(kept, label); })};
}

/// Multiplies two operands, and sums over the labels that are not needed afterwards.
Labelled contract(Builder& b, Labelled left, Labelled right, const Labels& needed) {
  left = sum_all_but(b, left, right.labels + needed);
  right = sum_all_but(b, right, left.labels + needed);
  const Labels shared = those(left.labels, [&](char label) { return has(right.labels, label); });
  const Labels batch = those(shared, [&](char label) { return has(needed, label); });
  const Labels inner = those(shared, [&](char label) { return !has(needed, label); });
  const Labels rows = those(left.labels, [&](char label) { return !has(shared, label); });
  const Labels columns = those(right.labels, [&](char label) { return !has(shared, label); });

  const auto sizes = [](const Labelled& x, const Labels& labels) {
    Shape shape;
    for (const char label : labels) shape.push_back(x.dim(label));
    return shape;
  };
  const Shape inner_sizes = b.broadcast_shapes(sizes(left, inner), sizes(right, inner));
  // [batch..., outer, inner]
  const auto as_matrices = [&](const Labelled& x, const Labels& outer) {
    const Value arranged = b.broadcast_to(arrange(b, x, batch + outer + inner),
                                          joined(sizes(x, batch + outer), inner_sizes));
    const Shape matrix = {element_count(sizes(x, outer)), element_count(inner_sizes)};
    return b.reshape(arranged, joined(sizes(x, batch), matrix));
  };
  const Value left_matrices = as_matrices(left, rows);
  const Value product = b.matmul(left_matrices, transpose_matrices(b, as_matrices(right, columns)));
  const Shape shape =
      joined(batch_of(product.shape()), joined(sizes(left, rows), sizes(right, columns)));
  return {b.reshape(product, shape), batch + rows + columns};
}

/// The ellipsis, then the letters that occur once, in alphabetical order.
std::string implicit_result(const std::string& terms) {
  std::string letters = those(terms, [&](char label) {
    return is_letter(label) && std::count(terms.begin(), terms.end(), label) == 1;
  });
  std::sort(letters.begin(), letters.end());
  return "..." + letters;
}

}  // namespace

Value transpose_matrices(Builder& b, Value x) { return b.move_axis(x, x.rank() - 1, x.rank() - 2); }

Value matrix_product(Builder& b, Value left, Value right) {
  const bool is_row = expect_min_rank(left, 1, "the left operand").rank() == 1;
  const bool is_column = expect_min_rank(right, 1, "the right operand").rank() == 1;
  if (is_row) left = b.unsqueeze(left, {0});
  if (is_column) right = b.unsqueeze(right, {1});
  Value product = b.matmul(left, right);
  if (is_row) product = b.squeeze(product, {product.rank() - 2});
  return is_column ? b.squeeze(product, {product.rank() - 1}) : product;
}

Value einsum(Builder& b, std::string_view equation, const Values& operands) {
  const std::string text = those(std::string(equation), [](char c) { return c != ' '; });
  const std::size_t arrow = text.find("->");
  const std::vector<std::string> terms = split(text.substr(0, arrow), ',');
  if (terms.size() != operands.size()) {
    throw UserError("the equation '{}' has {} terms for {} operands", equation, terms.size(),
                    operands.size());
  }

  std::vector<Labelled> factors;
  Labels all;
  int ellipsis_rank = 0;
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const int spare = operands[i].rank() - static_cast<int>(expand_ellipsis(terms[i], 0).size());
    const Labels labels = expand_ellipsis(terms[i], spare);
    if (std::ssize(labels) != operands[i].rank()) {
      throw UserError("the term '{}' does not fit the operand {}", terms[i], operands[i].type());
    }
    ellipsis_rank = std::max(ellipsis_rank, spare);
    all += labels;
    factors.push_back(take_diagonals(b, {operands[i], labels}));
  }
  const Labels result = expand_ellipsis(
      arrow == std::string::npos ? implicit_result(text) : text.substr(arrow + 2), ellipsis_rank);
  for (const char label : result) {
    if (has(all, label) && std::count(result.begin(), result.end(), label) == 1) continue;
    throw UserError("the result of '{}' repeats '{}', or no operand has it", equation, label);
  }

  Labelled product = factors.front();
  for (std::size_t i = 1; i < factors.size(); ++i) {
    Labels needed = result;
    for (std::size_t later = i + 1; later < factors.size(); ++later) {
      needed += factors[later].labels;
    }
    product = contract(b, product, factors[i], needed);
  }
  return arrange(b, sum_all_but(b, product, result), result);
}

}  // namespace hardtack

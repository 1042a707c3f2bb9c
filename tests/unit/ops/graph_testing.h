// What the tests of the builder and of the passes share.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "eval/evaluate.h"
#include "ir/check.h"
#include "ir/print.h"
#include "ops/builder.h"

namespace hardtack {

inline Dim size_symbol(std::string label) {
  return Dim::symbol(std::move(label), {0, Interval::highest}, 4);
}

inline Value float_input(Builder& b, Shape shape) {
  return b.input({DType::f32, std::move(shape)});
}

inline Tensor floats(Extents extents, const std::vector<double>& values) {
  return Tensor::from_doubles(DType::f32, std::move(extents), values);
}

inline Tensor integers(const std::vector<std::int64_t>& values) {
  return Tensor::from_integers(DType::i64, {std::ssize(values)}, values);
}

/// Floats between -1 and 1.
inline Tensor random_tensor(const Extents& extents, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<double> values(element_count(extents));
  for (double& value : values) value = static_cast<double>(random()) / 0x1p31 - 1;
  return floats(extents, values);
}

inline Graph finished(Builder& b, const Values& outputs) {
  Graph graph = std::move(b).finish(outputs);
  check(graph);
  return graph;
}

/// How many nodes have this name, not counting those in bodies.
inline int count_nodes(const Graph& graph, std::string_view name) {
  const auto has_name = [&](const auto& node) { return name_of(node->op) == name; };
  return static_cast<int>(std::ranges::count_if(graph.nodes(), has_name));
}

inline std::vector<Tensor> random_inputs(const std::vector<Extents>& shapes) {
  std::vector<Tensor> inputs;
  inputs.reserve(shapes.size());
  for (const Extents& shape : shapes) inputs.push_back(random_tensor(shape, inputs.size() + 100));
  return inputs;
}

/// Runs a graph on random floats of these shapes, and gives its first output.
inline Tensor run_on(const Graph& graph, const std::vector<Extents>& shapes) {
  return evaluate(graph, random_inputs(shapes))[0];
}

inline void expect_close(const Tensor& found, const Tensor& expected) {
  ASSERT_EQ(to_string(found.type()), to_string(expected.type()));
  for (std::int64_t i = 0; i < found.size(); ++i) {
    const double wanted = expected.double_at(i);
    if (std::isnan(wanted) && std::isnan(found.double_at(i))) continue;
    ASSERT_NEAR(found.double_at(i), wanted, 1e-5 * (1 + std::abs(wanted))) << "element " << i;
  }
}

/// Checks `changed`, and compares it with `original` on random floats. Shapes need not be given
/// for static inputs.
inline void expect_same_results(const Graph& changed, const Graph& original,
                                std::vector<Extents> shapes = {}) {
  SCOPED_TRACE(to_string(original) + "\nbecame\n" + to_string(changed));
  check(changed);
  if (shapes.empty()) {
    for (const Value input : original.inputs()) shapes.push_back(to_extents(input.shape()));
  }
  const std::vector<Tensor> inputs = random_inputs(shapes);
  const std::vector<Tensor> found = evaluate(changed, inputs);
  const std::vector<Tensor> expected = evaluate(original, inputs);
  ASSERT_EQ(found.size(), expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) expect_close(found[i], expected[i]);
}

}  // namespace hardtack

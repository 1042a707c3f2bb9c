// The integer graph against the float one, both in the evaluator.
#include <limits>

#include "ops/activations.h"
#include "ops/arithmetic.h"
#include "ops/composites.h"
#include "ops/normalization.h"
#include "ops/recurrent.h"
#include "ops/reductions.h"
#include "passes/rewrite.h"
#include "passes/to_integers.h"
#include "tests/unit/passes/random_graph.h"

namespace hardtack {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

using Formula = std::function<Value(Builder&, Value)>;

Graph graph_of(const Extents& input, const Formula& formula) {
  Builder b;
  const Value x = float_input(b, to_shape(input));
  return finished(b, {formula(b, x)});
}

Value weights(Builder& b, const Extents& extents, unsigned seed = 1) {
  return b.constant(random_tensor(extents, seed));
}

Value dense(Builder& b, Value x, std::int64_t width, unsigned seed = 1) {
  const Value product = b.matmul(x, weights(b, {x.dim(-1).value(), width}, seed));
  return b.add(product, weights(b, {width}, seed + 50));
}

Tensor times(const Tensor& x, double factor) {
  std::vector<double> values;
  for (const float element : x.elements<float>()) values.push_back(element * factor);
  return floats(x.extents(), values);
}

/// Each bounded product's operands become outputs too, with their limits in `limits`.
Graph showing_operands(const Graph& graph, std::vector<std::int64_t>& limits) {
  Graph copy;
  std::vector<const Node*> copies;
  const auto copy_of = [&](Values values) {
    for (Value& value : values) value.node = copies[value.node->id];
    return values;
  };
  Values shown = graph.outputs();
  for (const auto& node : graph.nodes()) {
    copies.push_back(&copy.add(node->op, copy_of(node->operands), node->results));
    if (const auto* product = node->as<op::Composite>()) {
      shown.insert(shown.end(), node->operands.begin(), node->operands.end());
      for (const char* limit : {"x_limit", "y_limit"}) {
        limits.push_back(std::get<std::int64_t>(product->attributes.at(limit)));
      }
    }
  }
  copy.set_outputs(copy_of(shown));
  return copy;
}

/// Runs the integer graph, and checks that the products' operands keep their promises.
std::vector<Tensor> run_in_integers(const Graph& graph, const Tensor& input, int bits) {
  const Graph converted = to_integers(graph, bits);
  check(converted);
  std::vector<std::int64_t> limits;
  std::vector<Tensor> results = evaluate(showing_operands(converted, limits), {&input, 1});
  for (std::size_t i = 0; i < limits.size(); ++i) {
    EXPECT_LT(limits[i], 1 << (bits - 1));
    for (const std::int16_t element :
         results[graph.outputs().size() + i].elements<std::int16_t>()) {
      EXPECT_LE(std::abs(element), limits[i]);
    }
  }
  results.resize(graph.outputs().size());
  return results;
}

/// The largest error, as a share of the largest expected magnitude among `count` from `first`.
double relative_error(const Tensor& found, const Tensor& expected, std::int64_t first,
                      std::int64_t count) {
  double error = 0;
  double largest = std::numeric_limits<float>::min();
  for (std::int64_t i = first; i < first + count; ++i) {
    if (std::isnan(found.double_at(i) - expected.double_at(i))) return infinity;
    error = std::max(error, std::abs(found.double_at(i) - expected.double_at(i)));
    largest = std::max(largest, std::abs(expected.double_at(i)));
  }
  return error / largest;
}

/// In steps of the precision: 1 is 2^-(bits - 1) of the largest result.
double error_in_steps(const Graph& graph, const Tensor& input, int bits = 12) {
  const Tensor expected = evaluate(graph, {&input, 1})[0];
  const Tensor found = run_in_integers(graph, input, bits)[0];
  return std::ldexp(relative_error(found, expected, 0, expected.size()), bits - 1);
}

/// Of floats, in bodies too, but for conversions.
int count_float_arithmetic(const Graph& graph) {
  int count = 0;
  for (const auto& node : graph.nodes()) {
    for (const Graph* body : bodies_of(node->op)) count += count_float_arithmetic(*body);
    const bool computes = node->as<op::Elementwise>() || node->as<op::MatMul>() ||
                          node->as<op::Conv>() || node->as<op::Reduce>() ||
                          node->as<op::WindowReduce>();
    count += int{computes && is_float(node->operands.back().dtype())};
  }
  return count;
}

struct Row {
  std::string name;
  Formula formula;  ///< Of a dense layer's result, [3, 8].
  int float_nodes = 0;
};

Formula function_of(ScalarOp function) {
  return [function](Builder& b, Value x) { return b.apply(function, {x}); };
}

Formula with_other_layer(ScalarOp function) {
  return [function](Builder& b, Value x) { return b.apply(function, {x, dense(b, x, 8, 2)}); };
}

Formula pooled_by(ScalarOp combine) {
  return [combine](Builder& b, Value x) {
    return b.window_reduce(combine, x, {{}, {.size = 3, .stride = 2, .padding = 1}}, {3, 4});
  };
}

std::vector<Row> rows() {
  return {
      {"relu", relu},
      {"leaky relu", [](Builder& b, Value x) { return leaky_relu(b, x, b.like(x, 0.2)); }},
      {"prelu", [](Builder& b, Value x) { return leaky_relu(b, x, weights(b, {8})); }},
      {"clip", [](Builder& b, Value x) { return clip(b, x, b.like(x, -0.3), b.like(x, 2)); }},
      {"hard swish", hard_swish},
      {"elu", [](Builder& b, Value x) { return elu(b, x, 0.7); }},
      {"gelu", [](Builder& b, Value x) { return gelu(b, x, false); }},
      {"gelu by tanh", [](Builder& b, Value x) { return gelu(b, x, true); }},
      {"neg", function_of(ScalarOp::neg)},
      {"abs", function_of(ScalarOp::abs)},
      {"tanh", function_of(ScalarOp::tanh)},
      {"sigmoid", function_of(ScalarOp::sigmoid)},
      {"erf", function_of(ScalarOp::erf)},
      {"exp", function_of(ScalarOp::exp)},
      {"sin", function_of(ScalarOp::sin), 1},
      {"add", with_other_layer(ScalarOp::add)},
      {"sub", with_other_layer(ScalarOp::sub)},
      {"mul", with_other_layer(ScalarOp::mul)},
      {"min", with_other_layer(ScalarOp::min)},
      {"max", with_other_layer(ScalarOp::max)},
      {"division", [](Builder& b, Value x) { return b.div(x, b.like(x, -3)); }},
      {"mean", [](Builder& b, Value x) { return reduce_mean(b, square(b, x), {0}); }},
      {"max pool", pooled_by(ScalarOp::max)},
      {"sum pool", pooled_by(ScalarOp::add)},
      {"softmax", [](Builder& b, Value x) { return softmax(b, x, {1}); }, 1},
      {"layer norm", [](Builder& b, Value x) { return normalize(b, x, {1}, 1e-5); }, 2},
      {"concat",
       [](Builder& b, Value x) {
         return b.concat({x, dense(b, x, 5)}, 1);
       }},
      {"gram",
       [](Builder& b, Value x) {
         return b.matmul(x, b.transpose(x, {1, 0}));
       }},
      {"weights first",
       [](Builder& b, Value x) {
         return b.matmul(weights(b, {5, 3}), x);
       }},
      {"attention", [](Builder& b, Value x) { return attention(b, x, x, x, {}, 0.1); }, 1},
  };
}

TEST(ToIntegers, EachFormIsAsAccurateAsItsProducts) {
  for (const Row& row : rows()) {
    SCOPED_TRACE(row.name);
    const Graph graph =
        graph_of({3, 6}, [&](Builder& b, Value x) { return row.formula(b, dense(b, x, 8)); });
    EXPECT_EQ(count_float_arithmetic(to_integers(graph, 12)), row.float_nodes);
    for (const int bits : {8, 12, 16}) {
      EXPECT_LT(error_in_steps(graph, random_tensor({3, 6}, 7), bits), 5) << bits << " bits";
    }
  }
}

TEST(ToIntegers, ScalesFollowTheInput) {
  const Graph graph = graph_of({2, 16}, [](Builder& b, Value x) {
    return dense(b, relu(b, b.matmul(x, weights(b, {16, 12}))), 4);
  });
  const Graph unbiased = graph_of({2, 16}, [](Builder& b, Value x) {
    return b.matmul(x, weights(b, {16, 12}));
  });
  for (const double size : {0.0, 1e-30, 1e-3, 255.0, 1e30}) {
    for (const int bits : {8, 12, 16}) {
      const Tensor input = times(random_tensor({2, 16}), size);
      EXPECT_LT(error_in_steps(graph, input, bits), 4) << size << " in " << bits << " bits";
      EXPECT_LT(error_in_steps(unbiased, input, bits), 2) << size << " in " << bits << " bits";
    }
  }
}

TEST(ToIntegers, NothingOverflowsAtTheLimit) {
  constexpr std::int64_t depth = 3000;
  const Graph graph = graph_of({1, depth}, [](Builder& b, Value x) {
    Value y = b.matmul(x, b.full(DType::f32, {depth, 4}, -1.0 / depth));
    for (int i = 0; i < 70; ++i) y = b.mul(b.add(y, y), b.like(y, 0.5));
    y = reduce_sum(b, b.broadcast_to(square(b, square(b, y)), {500, 4}), {0});
    return b.matmul(y, b.full(DType::f32, {4, 2}, 1));
  });
  for (const double element : {1.0, -1.0, 2 - 0x1p-23, 0x1p-23 - 2}) {
    for (const int bits : {8, 12, 16}) {
      EXPECT_LT(error_in_steps(graph, floats({1, depth}, std::vector(depth, element)), bits), 6);
    }
  }
}

TEST(ToIntegers, SamplesDoNotSpoilEachOther) {
  const Graph graph = graph_of({2, 4}, [](Builder& b, Value x) {
    return dense(b, b.apply(ScalarOp::abs, {dense(b, x, 8)}), 3);
  });
  const Tensor input = floats({2, 4}, {1e30, -2e30, 3e29, 0, 0.5, 0.25, -1, 0.7});
  const Tensor found = run_in_integers(graph, input, 12)[0];
  EXPECT_LT(relative_error(found, evaluate(graph, {&input, 1})[0], 3, 3), 0x1p-9);
}

TEST(ToIntegers, ABiasSurvivesALayerOfZeros) {
  const Graph graph = graph_of({1, 4}, [](Builder& b, Value x) {
    return dense(b, relu(b, b.matmul(x, b.full(DType::f32, {4, 4}, -1))), 3);
  });
  EXPECT_EQ(error_in_steps(graph, floats({1, 4}, {1e30, 1e30, 1e30, 1e30})), 0);
}

TEST(ToIntegers, FeaturesAndOutputsMayHaveAnyUnits) {
  const Graph graph = graph_of({1, 3}, [](Builder& b, Value x) {
    return b.matmul(x, b.constant(floats({3, 2}, {1e-6, 2e3, 3e4, -1e13, 0, 0})));
  });
  const Tensor input = floats({1, 3}, {7e5, 2e-5, 1e20});
  const Tensor found = run_in_integers(graph, input, 12)[0];
  EXPECT_NEAR(found.double_at(0), 1.3, 0.002);
  EXPECT_NEAR(found.double_at(1), 1.2e9, 0.002e9);
}

TEST(ToIntegers, HiddenChannelsMayHaveAnyUnits) {
  const auto in_units = [](Builder& b, Value x, const Extents& extents, double unit) {
    return b.mul(x, b.constant(floats(extents, {1, unit, 1})));
  };
  const std::vector<Window> windows(2, {.size = 2});
  const auto convolved = [&](Builder& b, Value x) {
    return b.conv(x, in_units(b, weights(b, {2, 3, 2, 2}), {3, 1, 1}, 1e-4), windows, 1,
                  {x.dim(1) - 1, x.dim(2) - 1});
  };
  const std::vector<Formula> layers = {
      [&](Builder& b, Value x) {
        return b.matmul(b.reshape(x, {16, 3}), in_units(b, weights(b, {3, 2}), {3, 1}, 1e-4));
      },
      convolved,
      [&](Builder& b, Value x) {
        return convolved(b, b.conv(x, weights(b, {3, 1, 2, 2}), windows, 3, {3, 3}));
      },
      [&](Builder& b, Value x) {
        const Value filters = in_units(b, weights(b, {3, 2, 2, 2}), {3, 1, 1, 1}, 1e-4);
        return conv_transpose(b, x, filters, windows, 1, {5, 5});
      }};
  for (const Formula& layer : layers) {
    const Graph graph = graph_of({16, 5}, [&](Builder& b, Value x) {
      const Value hidden = relu(b, b.matmul(x, in_units(b, weights(b, {5, 3}), {3}, 1e4)));
      return layer(b, b.reshape(hidden, {1, 4, 4, 3}));
    });
    for (const int bits : {8, 12}) {
      EXPECT_LT(error_in_steps(graph, random_tensor({16, 5}), bits), 5) << bits << " bits";
    }
  }
}

TEST(ToIntegers, MasksDoNotSwampScores) {
  for (const double masked : {-1e4, -1e9, -3e38, -infinity}) {
    const Tensor mask = floats({4}, {0, masked, 0, masked});
    const auto scores = [](Builder& b, Value x) { return dense(b, b.slice(x, 0, 0, 1), 4); };
    const std::vector<Formula> ways = {
        [&](Builder& b, Value x) { return b.add(scores(b, x), b.constant(mask)); },
        [&](Builder& b, Value x) { return b.add(scores(b, x), b.slice(x, 0, 1, 1)); },
        [&](Builder& b, Value x) {
          return b.select(b.less(b.slice(x, 0, 1, 1), b.like(x, 0)), b.like(x, masked),
                          scores(b, x));
        }};
    for (const Formula& way : ways) {
      const Graph graph =
          graph_of({2, 4}, [&](Builder& b, Value x) { return softmax(b, way(b, x), {1}); });
      EXPECT_LT(error_in_steps(graph, floats({2, 4}, {0.3, -1, 0.9, 0.1, 0, masked, 0, masked})), 2)
          << masked;
    }
  }
}

TEST(ToIntegers, MasksMayBeMadeByMultiplying) {
  for (const double masked : {-1e4, -1e9, -1e20, -3e38}) {
    const std::vector<Formula> masks = {
        [&](Builder& b, Value kept) {
          return b.mul(b.sub(b.like(kept, 1), kept), b.like(kept, masked));
        },
        [&](Builder& b, Value kept) {
          return b.mul(b.cast(b.equal(kept, b.like(kept, 0)), DType::f32), b.like(kept, masked));
        },
        [&](Builder& b, Value kept) {
          return b.mul(b.add(kept, b.like(kept, 1)), b.constant(floats({4}, {0, masked, 0, 0})));
        }};
    for (const Formula& mask : masks) {
      const Graph graph = graph_of({2, 4}, [&](Builder& b, Value x) {
        const Value scores = dense(b, b.slice(x, 0, 0, 1), 4);
        return softmax(b, b.add(scores, mask(b, b.slice(x, 0, 1, 1))), {1});
      });
      EXPECT_LT(error_in_steps(graph, floats({2, 4}, {0.3, -1, 0.9, 0.1, 1, 0, 1, 1})), 2)
          << masked;
    }
  }
}

TEST(ToIntegers, ArgMaxFindsTheLargest) {
  for (const int axis : {0, 1}) {
    const Graph graph = graph_of({5, 6}, [&](Builder& b, Value x) {
      return arg_extreme(b, ScalarOp::max, b.matmul(x, weights(b, {6, 7})), axis, false);
    });
    const Tensor input = random_tensor({5, 6}, 3);
    EXPECT_TRUE(run_in_integers(graph, input, 12)[0] == evaluate(graph, {&input, 1})[0]);
  }
}

TEST(ToIntegers, NanEndsTheRunAndInfinityIsHuge) {
  const Graph graph = graph_of({1, 2}, [](Builder& b, Value x) {
    return b.matmul(x, b.constant(floats({2, 2}, {1, -1, 1, 1})));
  });
  EXPECT_THROW(run_in_integers(graph, floats({1, 2}, {1, std::nan("")}), 12), UserError);
  EXPECT_TRUE(run_in_integers(graph, floats({1, 2}, {infinity, 1}), 12)[0] ==
              floats({1, 2}, {infinity, -infinity}));
}

TEST(ToIntegers, MissingValuesMayBeFilledIn) {
  const Graph graph = graph_of({1, 2}, [](Builder& b, Value x) {
    return dense(b, b.select(is_nan(b, x), b.like(x, 0.5), x), 3);
  });
  EXPECT_LT(error_in_steps(graph, floats({1, 2}, {1, std::nan("")})), 2);
}

TEST(ToIntegers, WhatNoProductTouchesStaysExact) {
  Builder b;
  const Value x = float_input(b, {2, 5});
  const Value curved = b.apply(ScalarOp::tanh, {b.div(x, b.like(x, 3))});
  const Graph graph = finished(b, {curved, dense(b, curved, 2)});
  const Tensor input = random_tensor({2, 5});
  EXPECT_TRUE(run_in_integers(graph, input, 12)[0] == evaluate(graph, {&input, 1})[0]);
}

TEST(ToIntegers, Convolutions) {
  const Window window{.size = 3, .stride = 2, .padding = 1};
  const std::vector<Formula> layers = {
      [&](Builder& b, Value x) {
        return b.conv(x, weights(b, {6, 2, 3, 3}), {window, window}, 2, {2, 2});
      },
      [&](Builder& b, Value x) {
        return b.conv(x, weights(b, {5, 4, 1, 1}), {{}, {}}, 1, {4, 4});
      },
      [&](Builder& b, Value x) {
        const Value filters = b.slice(b.slice(x, 2, 0, 3), 3, 0, 3);
        return b.conv(x, filters, {window, window}, 1, {2, 2});
      },
      [&](Builder& b, Value x) {
        return conv_transpose(b, x, weights(b, {4, 3, 3, 3}), {window, window}, 1, {7, 7});
      },
      [&](Builder& b, Value x) {
        return conv_transpose(b, x, weights(b, {4, 3, 3, 3}), {window, window}, 2, {7, 7});
      }};
  for (const Formula& layer : layers) {
    const Graph graph = graph_of({2, 4, 4, 4}, layer);
    EXPECT_EQ(count_nodes(to_integers(graph, 12), "bounded_product"), 1);
    for (const int bits : {8, 12}) {
      EXPECT_LT(error_in_steps(graph, random_tensor({2, 4, 4, 4}), bits), 2);
    }
  }
}

TEST(ToIntegers, ProductsOfBytesAreExact) {
  Builder b;
  const Value x = b.input({DType::u8, {1, 3}});
  const Value y = b.constant(Tensor::from_doubles(DType::i8, {3, 1}, {{-128, 127, -128}}));
  const Graph converted = to_integers(finished(b, {b.matmul(x, y, DType::i32)}), 8);
  EXPECT_EQ(count_nodes(converted, "bounded_product"), 1);
  const Tensor input = Tensor::from_doubles(DType::u8, {1, 3}, {{255, 1, 255}});
  EXPECT_EQ(evaluate(converted, {&input, 1})[0].integer_at(0), 127 - 2 * 255 * 128);
}

TEST(ToIntegers, TheStepOfAnLstmIsInIntegers) {
  const Graph graph = graph_of({6, 2, 3}, [](Builder& b, Value x) {
    const auto gate = function_of(ScalarOp::sigmoid);
    const auto squash = function_of(ScalarOp::tanh);
    const RecurrentLayer layer{.cell = Cell::lstm,
                               .activations = {gate, squash, squash},
                               .input_weights = weights(b, {80, 3}),
                               .hidden_weights = b.mul(weights(b, {80, 20}, 2), b.like(x, 0.3)),
                               .input_bias = weights(b, {80}, 3),
                               .hidden_bias = weights(b, {80}, 4)};
    const Value zeros = b.full(DType::f32, {2, 20}, 0);
    return run_recurrent(b, layer, x, {zeros, zeros}, {}).back();
  });
  EXPECT_LT(error_in_steps(graph, random_tensor({6, 2, 3})), 3);
  const Graph converted = to_integers(graph, 12);
  for (const auto& node : converted.nodes()) {
    const auto* loop = node->as<op::Loop>();
    if (loop == nullptr) continue;
    for (const auto& inner : loop->body->nodes()) {
      EXPECT_TRUE(!inner->as<op::Composite>() || known_tensor(inner->operands[1]));
    }
    EXPECT_EQ(count_nodes(*loop->body, "bounded_product"), 1);
  }
}

/// A product by a power of two is exact but for the rounding of its input, which is left out here.
TEST(ToIntegers, RandomGraphsAfterAProduct) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    const Graph tail = RandomGraph(seed).make(12);
    const Graph graph = rewrite_values(tail, [](Rewriter& r, const Node& node) {
      if (!node.as<op::WindowReduce>()) return Value{};
      Builder& b = r.builder();
      const Value x = r[node.operands[0]];
      const Value column = b.reshape(x, {element_count(x.shape()), 1});
      return b.reshape(b.matmul(column, b.full(DType::f32, {1, 1}, 0.5)), x.shape());
    });
    std::vector<double> elements;
    const Tensor random = random_tensor(to_extents(tail.inputs()[0].shape()), seed);
    for (const float element : random.elements<float>())
      elements.push_back(std::round(element * 100) / 64);
    const Tensor input = floats(random.extents(), elements);
    const std::vector<Tensor> found = run_in_integers(graph, input, 12);
    const std::vector<Tensor> expected = evaluate(graph, {&input, 1});
    for (std::size_t i = 0; i < found.size(); ++i) expect_close(found[i], expected[i]);
  }
}

}  // namespace
}  // namespace hardtack

#include "routine_cases.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>

#include "backend/cpu/routines/integer.h"

namespace hardtack::cpu {
namespace {

using Int = std::int64_t;

constexpr float infinity = std::numeric_limits<float>::infinity();

Tensor random_floats(Int count, unsigned seed) {
  Tensor tensor(DType::f32, {count});
  std::minstd_rand generator(seed);
  std::uniform_real_distribution<float> distribution(-1, 1);
  for (float& value : tensor.mutable_elements<float>()) value = distribution(generator);
  return tensor;
}

/// A constant, or a run-time size if a typical one is given.
Dim size_of(RoutineCall& call, Int value, Int typical) {
  return typical > 0 ? call.sizes.add(value, typical) : Dim(value);
}

enum class Layout : std::uint8_t { packed, dense, transposed, spaced, one_row, one_column };

/// A random matrix in an allocation that ends at its last element.
struct Matrix {
  Matrix(Int rows, Int columns, Layout layout, unsigned seed) : row(columns) {
    if (layout == Layout::transposed) row = 1, column = rows;
    if (layout == Layout::spaced) row = 2 * columns + 3, column = 2;
    if (layout == Layout::one_row) row = 0;
    if (layout == Layout::one_column) row = 1, column = 0;
    data = random_floats(rows * columns == 0 ? 0 : (rows - 1) * row + (columns - 1) * column + 1,
                         seed);
    values = data.mutable_elements<float>().data();
  }

  float& at(Int i, Int j) const { return values[i * row + j * column]; }
  MatrixStrides strides() const { return {row, column}; }

  Int row;
  Int column = 1;
  Tensor data;
  float* values;
};

struct MatMulCase {
  Int rows, columns, depth;
  Layout a = Layout::dense;
  Layout b = Layout::packed;
  Int typical = 0;
};

RoutineCall matmul_call(const MatMulCase& c, const Target& target) {
  RoutineCall call = {.name = fmt::format("{}x{}x{}", c.rows, c.columns, c.depth)};
  const Matrix a(c.rows, c.depth, c.a, 1);
  const Matrix b(c.depth, c.columns, c.b, 2);
  const bool packed = c.b == Layout::packed;
  call.routine = choose_matmul(
      {size_of(call, c.rows, c.typical), size_of(call, c.columns, packed ? 0 : c.typical),
       size_of(call, c.depth, packed ? 0 : c.typical), a.strides(),
       packed ? std::nullopt : std::optional(b.strides())},
      target);
  call.operands = {a.data, b.data};
  call.rows = c.rows;
  call.columns = c.columns;
  for (Int i = 0; i < c.rows; ++i) {
    for (Int j = 0; j < c.columns; ++j) {
      double sum = 0;
      for (Int k = 0; k < c.depth; ++k) sum += double{a.at(i, k)} * b.at(k, j);
      call.expected.push_back(sum);
    }
  }
  return call;
}

struct IntegerCase {
  Int rows, columns, depth;
  DType a, b;
  bool transposed = false;
  Int typical = 0;
  int limit = 0;  ///< Of the weights' magnitude.
};

/// Half of them are the least or the greatest of their type, where narrow sums would overflow.
Tensor random_bytes(DType dtype, Extents extents, unsigned seed) {
  Tensor tensor(dtype, std::move(extents));
  std::minstd_rand generator(seed);
  const unsigned least = is_signed_integer(dtype) ? 0x80 : 0;
  for (std::byte& byte : tensor.mutable_bytes()) {
    const unsigned draw = generator() >> 8;
    byte = static_cast<std::byte>(draw % 2 == 0 ? least - draw / 2 % 2 : draw / 2);
  }
  return tensor;
}

int byte_at(const Tensor& tensor, Int index) {
  const std::byte byte = tensor.bytes()[index];
  return is_signed_integer(tensor.dtype()) ? std::to_integer<std::int8_t>(byte)
                                           : std::to_integer<int>(byte);
}

RoutineCall integer_matmul_call(const IntegerCase& c, const Target& target) {
  RoutineCall call = {.name = fmt::format("{}x{}x{} in bytes", c.rows, c.columns, c.depth),
                      .rows = c.rows,
                      .columns = c.columns,
                      .gives_integers = true};
  const Tensor a = random_bytes(c.a, {c.rows * c.depth}, 1);
  Tensor b = random_bytes(c.b, {c.depth, c.columns}, 2);
  for (Int i = 0; c.limit != 0 && i < b.size(); ++i)
    b.mutable_bytes()[i] = static_cast<std::byte>(std::clamp(byte_at(b, i), -c.limit, c.limit));
  const Int row_stride = c.transposed ? 1 : c.depth;
  const Int column_stride = c.transposed ? c.rows : 1;
  call.routine = choose_integer_matmul(
      {size_of(call, c.rows, c.typical), c.columns, c.depth, {row_stride, column_stride}},
      byte_types(c.a, b), target);
  call.operands = {a, b};
  for (Int i = 0; i < c.rows; ++i) {
    for (Int j = 0; j < c.columns; ++j) {
      int sum = 0;
      for (Int k = 0; k < c.depth; ++k) {
        sum += byte_at(a, i * row_stride + k * column_stride) * byte_at(b, k * c.columns + j);
      }
      call.expected.push_back(sum);
    }
  }
  return call;
}

struct ConvCase {
  std::string name;
  std::string routine;  ///< The one that this case is meant to test.
  Int batch, height, width, channels, filters;
  Window vertical;
  Window horizontal = vertical;
  Int groups = 1;
  bool planar = false;
  Int typical = 0;         ///< Of batch, height and width.
  bool poisoned = false;   ///< An infinite input must reach only the results that it is part of.
  std::optional<DType> a;  ///< Of the input, if that and the weights are bytes.
  DType b = DType::i8;
};

Tensor as_floats(const Tensor& bytes) {
  Tensor floats(DType::f32, bytes.extents());
  for (Int i = 0; i < bytes.size(); ++i)
    floats.mutable_elements<float>()[i] = static_cast<float>(byte_at(bytes, i));
  return floats;
}

Dim output_size(const Dim& input, const Window& window) {
  return floor_div(input + 2 * window.padding - (window.size - 1) * window.dilation - 1,
                   window.stride) +
         1;
}

double conv_result(const ConvCase& c, const Extents& strides, const float* input,
                   const float* weights, Int image, Int out_y, Int out_x, Int filter) {
  const Int channels = c.channels / c.groups;
  const Int first_channel = filter / (c.filters / c.groups) * channels;
  double sum = 0;
  for (Int i = 0; i < c.vertical.size; ++i) {
    for (Int j = 0; j < c.horizontal.size; ++j) {
      const Int y =
          out_y * c.vertical.stride + i * c.vertical.dilation - c.vertical.padding.value();
      const Int x =
          out_x * c.horizontal.stride + j * c.horizontal.dilation - c.horizontal.padding.value();
      if (y < 0 || y >= c.height || x < 0 || x >= c.width) continue;
      const float* pixel = input + image * strides[0] + y * strides[1] + x * strides[2];
      const Int channel_stride = strides[3];
      for (Int k = 0; k < channels; ++k) {
        sum += double{pixel[(first_channel + k) * channel_stride]} *
               weights[((filter * channels + k) * c.vertical.size + i) * c.horizontal.size + j];
      }
    }
  }
  return sum;
}

RoutineCall conv_call(const ConvCase& c, const Target& target) {
  RoutineCall call = {.name = c.name};
  ConvProblem conv = {.batch = size_of(call, c.batch, std::min<Int>(c.typical, 1)),
                      .height = size_of(call, c.height, c.typical),
                      .width = size_of(call, c.width, c.typical),
                      .channels = c.channels,
                      .filters = c.filters,
                      .groups = c.groups,
                      .vertical = c.vertical,
                      .horizontal = c.horizontal};
  conv.out_height = output_size(conv.height, c.vertical);
  conv.out_width = output_size(conv.width, c.horizontal);
  const Dim plane = conv.height * conv.width;
  conv.input_strides = c.planar ? Shape{plane * c.channels, conv.width, 1, plane}
                                : Shape{plane * c.channels, conv.width * c.channels, c.channels, 1};
  call.routine = (c.a ? choose_integer_conv(
                            conv, {.a = *c.a, .b = c.b, .a_is_mostly_small = c.batch > 1}, target)
                      : choose_conv(conv, target))
                     .value();
  if (!c.routine.empty() && !target.optimize_size && call.routine.function != c.routine)
    throw InternalError("{} got {}", c.name, call.routine.function);

  Tensor input = random_floats(c.batch * c.height * c.width * c.channels, 3);
  Tensor weights =
      random_floats(c.filters * c.channels / c.groups * c.vertical.size * c.horizontal.size, 4);
  if (c.poisoned) input.mutable_elements<float>()[c.channels] = infinity;
  call.operands = {input, weights};
  if (c.a) {
    call.gives_integers = true;
    call.operands = {random_bytes(*c.a, input.extents(), 3),
                     random_bytes(c.b, weights.extents(), 4)};
    input = as_floats(call.operands[0]);
    weights = as_floats(call.operands[1]);
  }
  Extents strides;
  for (const Dim& stride : conv.input_strides) strides.push_back(call.sizes(stride));
  const Int height = call.sizes(conv.out_height);
  const Int width = call.sizes(conv.out_width);
  call.rows = c.batch * height * width;
  call.columns = c.filters;
  for (Int pixel = 0; pixel < call.rows; ++pixel) {
    for (Int filter = 0; filter < c.filters; ++filter) {
      call.expected.push_back(conv_result(c, strides, input.elements<float>().data(),
                                          weights.elements<float>().data(), pixel / width / height,
                                          pixel / width % height, pixel % width, filter));
    }
  }
  return call;
}

struct AttentionCase {
  std::string name;
  Int queries, keys, depth, width;
  Layout operands = Layout::dense;
  std::optional<Layout> bias;
  float mask = 0;  ///< Replaces the bias of every third key, and all that of the first query.
  Int typical = 0;
};

RoutineCall attention_call(const AttentionCase& c, const Target& target) {
  constexpr float scale = 0.75;
  RoutineCall call = {.name = c.name, .rows = c.queries, .columns = c.width};
  const Matrix q(c.queries, c.depth, c.operands, 5);
  const Matrix k(c.keys, c.depth, c.operands, 6);
  const Matrix v(c.keys, c.width, c.operands, 7);
  const Matrix bias(c.queries, c.keys, c.bias.value_or(Layout::dense), 8);
  for (Int i = 0; c.mask != 0 && i < c.queries; ++i) {
    for (Int j = 0; j < c.keys; j += i == 0 ? 1 : 3) bias.at(i, j) = c.mask;
  }
  AttentionProblem problem = {size_of(call, c.queries, c.typical),
                              size_of(call, c.keys, c.typical),
                              size_of(call, c.depth, c.typical),
                              size_of(call, c.width, c.typical),
                              scale,
                              q.strides(),
                              k.strides(),
                              v.strides()};
  call.operands = {q.data, k.data, v.data};
  if (c.bias) {
    problem.bias = {size_of(call, bias.row, c.typical), size_of(call, bias.column, c.typical)};
    call.operands.push_back(bias.data);
  }
  call.routine = choose_attention(problem, target);

  for (Int i = 0; i < c.queries; ++i) {
    std::vector<double> scores(c.keys);
    double highest = -infinity;
    for (Int j = 0; j < c.keys; ++j) {
      for (Int d = 0; d < c.depth; ++d) scores[j] += scale * double{q.at(i, d)} * k.at(j, d);
      if (c.bias) scores[j] += bias.at(i, j);
      highest = std::max(highest, scores[j]);
    }
    double total = 0;
    for (double& score : scores) total += score = std::exp(score - highest);
    for (Int column = 0; column < c.width; ++column) {
      double sum = 0;
      for (Int j = 0; j < c.keys; ++j) sum += scores[j] / total * v.at(j, column);
      call.expected.push_back(sum);
    }
  }
  return call;
}

template <typename Case>
std::vector<RoutineCall> calls_of(const std::vector<Case>& cases,
                                  RoutineCall (*make)(const Case&, const Target&),
                                  const Target& target) {
  std::vector<RoutineCall> calls;
  calls.reserve(cases.size());
  for (const Case& c : cases) calls.push_back(make(c, target));
  return calls;
}

}  // namespace

std::vector<RoutineCall> matmul_calls(const Target& target) {
  using enum Layout;
  std::vector<MatMulCase> cases = {
      {67, 149, 35},
      {301, 24, 16},
      {9, 37, 21, transposed, transposed, 50},
      {1, 1, 1},
      {1, 203, 77},
      {2, 40, 9, spaced},
      {3, 72, 5},
      {277, 1, 19},
      {290, 70, 6, transposed},
      {5, 19, 0},
      {5, 19, 0, dense, dense, 8},
      {4, 80, 13, dense, dense},
      {281, 83, 7, spaced, spaced},
      {14, 9, 11, one_row, one_column},
      {40, 150, 3, dense, dense, 1},
  };
  for (Int rows = 1; rows <= 26; ++rows) cases.push_back({rows, 32 + rows, 6, dense, packed, 128});
  return calls_of(cases, matmul_call, target);
}

std::vector<RoutineCall> integer_matmul_calls(const Target& target) {
  constexpr DType u8 = DType::u8;
  constexpr DType i8 = DType::i8;
  const std::vector<IntegerCase> cases = {
      {13, 70, 55, u8, i8},
      {7, 21, 34, i8, u8, false, 128},
      {1, 16, 32, i8, i8},
      {6, 9, 21, u8, u8, true},
      {171, 5, 3, u8, i8},
      {2, 1, 1, i8, u8},
      {8, 90, 41, u8, i8, false, 0, 64},
      {7, 40, 9, i8, i8, false, 0, 64},
      {8, 32, 41, u8, i8, false, 0, 65},
      {2, 30, 7, u8, i8, false, 128},
  };
  return calls_of(cases, integer_matmul_call, target);
}

std::vector<RoutineCall> conv_calls(const Target& target) {
  const std::string direct = "ht_conv_direct";
  const std::string depthwise = "ht_conv_depthwise";
  const std::string winograd = "ht_conv_winograd";
  const std::string lines = "ht_conv_lines";
  const Window point = {1, 1, 1, 0};
  const Window same = {3, 1, 1, 1};
  const Window halving = {3, 2, 1, 1};
  const std::vector<ConvCase> cases = {
      {"planar stem", direct, 1, 37, 41, 3, 20, {7, 3, 1, 3}, {7, 2, 1, 3}, 1, true},
      {"depthwise 3x3", depthwise, 2, 9, 17, 19, 19, same, same, 19, false, 0, true},
      {"F(4x4)", winograd, 1, 21, 23, 19, 70, same},
      {"pointwise", "ht_matmul", 2, 5, 7, 13, 24, point},
      {"planar pointwise", "ht_matmul", 1, 5, 7, 13, 9, point, point, 1, true},
      {"planar pointwise batch", direct, 2, 5, 7, 13, 9, point, point, 1, true},
      {"strided pointwise", direct, 2, 9, 9, 17, 33, {1, 2, 1, 0}},
      {"strided", direct, 2, 15, 17, 9, 75, halving, halving, 1, false, 0, true},
      {"dilated", direct, 1, 12, 19, 5, 8, {3, 1, 2, 2}, {2, 3, 4, 1}},
      {"cropping", direct, 1, 12, 19, 4, 5, {2, 1, 1, -2}},
      {"padding beyond the window", direct, 1, 3, 4, 6, 17, {2, 1, 1, 5}},
      {"only padding", direct, 1, 0, 4, 6, 17, {2, 1, 1, 2}},
      {"no channels", direct, 1, 4, 4, 0, 3, same},
      {"one axis", direct, 3, 1, 131, 7, 10, point, {9, 1, 1, 4}},
      {"smaller than typical", direct, 2, 1, 2, 3, 40, halving, halving, 1, true, 224},
      {"larger than typical", direct, 3, 21, 22, 3, 16, halving, halving, 1, false, 2},
      {"narrow groups", direct, 2, 7, 9, 28, 21, same, same, 7, false, 0, true},
      {"wide groups", direct, 1, 8, 9, 10, 64, halving, halving, 2, true},
      {"channel multiplier", depthwise, 1, 6, 5, 11, 22, same, same, 11},
      {"odd multiplier", direct, 1, 4, 5, 3, 9, same, same, 3},
      {"groups of 4", depthwise, 2, 5, 9, 20, 20, same, same, 5, false, 0, true},
      {"groups of 3 to 8", depthwise, 1, 7, 6, 9, 24, halving, {2, 1, 3, 1}, 3, false, 28},
      {"groups of 16", depthwise, 2, 3, 2, 48, 48, same, same, 3},
      {"depthwise 13x9", depthwise, 1, 5, 19, 9, 9, {13, 1, 1, 6}, {9, 2, 1, 11}, 9},
      {"depthwise halving", depthwise, 1, 14, 14, 32, 32, halving, halving, 32},
      {"depthwise 5x5", depthwise, 1, 7, 7, 24, 24, {5, 1, 1, 2}, {5, 2, 1, 2}, 24},
      {"depthwise dilated", depthwise, 1, 9, 11, 5, 5, {3, 2, 3, 4}, {3, 1, 2, 2}, 5},
      {"depthwise long", depthwise, 2, 1, 45, 17, 17, point, {15, 1, 1, 7}, 17},
      {"depthwise padding", depthwise, 1, 6, 3, 9, 9, {2, 1, 1, -1}, {2, 1, 1, 6}, 9},
      {"depthwise cropping", depthwise, 1, 2, 13, 9, 9, {2, 1, 1, 4}, {3, 1, 1, -1}, 9},
      {"depthwise small", depthwise, 2, 2, 1, 16, 16, same, same, 16, false, 56},
      {"one channel", depthwise, 1, 5, 21, 1, 1, same, same, 1, true, 4},
      {"F(4, 2), strided", lines, 2, 1, 203, 19, 48, point, {8, 4, 1, 2}},
      {"F(4, 3), dilated", lines, 1, 13, 22, 16, 32, {3, 1, 2, 2}, {3, 1, 3, 3}},
      {"F(4, 4), in pieces", lines, 2, 1, 131, 11, 75, point, {7, 1, 2, 6}},
      {"F(4, 5), down", lines, 2, 39, 3, 9, 30, {5, 1, 1, -1}, point},
      {"lines small", lines, 3, 1, 2, 17, 33, {5, 1, 2, 4}, {5, 1, 1, 2}, 1, false, 56},
      {"F(2x2)", winograd, 1, 7, 7, 72, 85, same},
      {"Winograd unpadded", winograd, 2, 18, 14, 16, 16, {3, 1, 1, 0}},
      {"Winograd padding", winograd, 1, 20, 9, 24, 24, {3, 1, 1, -1}, {3, 1, 1, 4}},
      {"Winograd ragged batch", winograd, 5, 14, 7, 24, 16, same},
      {"Winograd ragged if typical", winograd, 2, 8, 13, 16, 16, same, same, 1, false, 14},
      {"Winograd stem", winograd, 2, 37, 41, 3, 50, {7, 2, 1, 3}, {7, 2, 1, 3}, 1, true},
      {"Winograd even stem", winograd, 1, 30, 33, 4, 32, {6, 2, 1, 2}, {6, 2, 1, 2}},
      {"Winograd halving", winograd, 1, 19, 29, 37, 70, halving, halving, 1, false, 200},
      {"Winograd halving, span 4", winograd, 1, 5, 9, 96, 96, halving, halving, 1, false, 60},
      {"Winograd halving rows", winograd, 1, 31, 18, 21, 48, {5, 2, 1, 2}, same},
      {"Winograd halving columns", winograd, 1, 14, 33, 7, 48, {5, 1, 1, 2}, {9, 2, 1, 4}},
      {"Winograd 2x2", winograd, 1, 14, 19, 40, 40, {2, 1, 1, 1}},
      {"Winograd small", winograd, 3, 1, 2, 17, 33, same, same, 1, false, 56},
  };
  return calls_of(cases, conv_call, target);
}

std::vector<RoutineCall> integer_conv_calls(const Target& target) {
  const Isa& isa = target.isa;
  const bool has_winograd = isa.lanes > 1 && isa.lane_factors == 0 && !isa.dot_product;
  const std::string winograd = has_winograd ? "ht_conv_integer_winograd" : "";
  const std::string depthwise = "ht_conv_integer_depthwise";
  const Window point = {1, 1, 1, 0};
  const Window same = {3, 1, 1, 1};
  const Window halving = {3, 2, 1, 1};
  std::vector<ConvCase> cases = {
      {"stem", "", 2, 17, 21, 3, 20, {7, 2, 1, 3}},
      {"depthwise 3x3", depthwise, 2, 5, 17, 19, 19, same, same, 19},
      {"Winograd", winograd, 2, 7, 5, 32, 21, same},
      {"Winograd in blocks", winograd, 1, 5, 6, 192, 40, {3, 1, 1, 0}, {3, 1, 1, 2}},
      {"Winograd small", winograd, 2, 1, 2, 32, 16, same, same, 1, false, 56},
      {"pointwise", "", 2, 13, 11, 13, 24, point},
      {"planar", "", 2, 5, 7, 13, 9, halving, point, 1, true},
      {"dilated", "", 1, 12, 19, 9, 70, {3, 1, 2, 2}, {2, 3, 4, -1}},
      {"only padding", "", 1, 0, 4, 6, 17, {2, 1, 1, 2}},
      {"narrow groups", "", 1, 4, 5, 33, 44, same, same, 11},
      {"wide groups", "", 1, 8, 9, 34, 160, halving, halving, 2, false, 9},
      {"depthwise halving", depthwise, 1, 9, 14, 32, 32, halving, halving, 32},
      {"depthwise dilated", depthwise, 1, 9, 11, 5, 5, {3, 2, 3, 4}, {9, 1, 2, 6}, 5, false, 4},
      {"two panels", "", 2, 3, 5, 45, 64, halving},
      {"depthwise beyond floats", "", 1, 1, 700, 2, 2, point, {699, 1, 1, 0}, 2},
  };
  for (std::size_t i = 0; i < cases.size(); ++i) {
    cases[i].name += " in bytes";
    cases[i].a = i % 2 == 0 ? DType::u8 : DType::i8;
    cases[i].b = i % 3 == 0 ? DType::u8 : DType::i8;
  }
  return calls_of(cases, conv_call, target);
}

std::vector<RoutineCall> attention_calls(const Target& target) {
  using enum Layout;
  const std::vector<AttentionCase> cases = {
      {"padding mask", 53, 37, 32, 32, dense, one_row, 0, 128},
      {"plain", 31, 64, 16, 48},
      {"one of each", 1, 1, 1, 1},
      {"one query", 1, 75, 9, 21, spaced, dense},
      {"transposed", 14, 19, 7, 5, transposed, transposed},
      {"bias for each query", 7, 11, 3, 9, dense, one_column, 0, 2},
      {"infinite mask", 9, 21, 8, 8, dense, dense, -infinity},
      {"finite mask", 9, 21, 8, 8, dense, dense, std::numeric_limits<float>::lowest()},
      {"no keys", 5, 0, 8, 11, dense, dense, 0, 16},
      {"no depth", 5, 6, 0, 11},
  };
  return calls_of(cases, attention_call, target);
}

}  // namespace hardtack::cpu

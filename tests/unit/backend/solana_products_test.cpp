// Runs the routines of runtime/solana/kernels/ natively, under the sanitizers, against the
// evaluator.
#include <gtest/gtest.h>

#include <random>

#include "backend/solana/products.h"
#include "eval/evaluate.h"
#include "ops/composites.h"
#include "support/files.h"
#include "support/process.h"
#include "support/runtime_files.h"

namespace hardtack::solana {
namespace {

constexpr std::string_view prelude = R"(
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void (*routine)(const void*, const void*, void*, void*, long, long);

static void* allocate(size_t bytes) { return memset(malloc(bytes), 0xa5, bytes); }

static void* receive(size_t bytes) {
  void* data = malloc(bytes);
  if (fread(data, 1, bytes, stdin) != bytes) abort();
  return data;
}

/* Gives the result twice: from one call, and from calls of one, two, three... tiles. */
static void test(routine run, size_t x_bytes, size_t y_bytes, size_t out_bytes,
                 size_t scratch_bytes, long tiles) {
  void *x = receive(x_bytes), *y = receive(y_bytes);
  for (int dealt = 0; dealt < 2; ++dealt) {
    void* out = allocate(out_bytes);
    for (long begin = 0, share = dealt ? 1 : tiles; begin < tiles; begin += share++) {
      void* scratch = allocate(scratch_bytes);
      run(x, y, out, scratch, begin, begin + share < tiles ? begin + share : tiles);
      free(scratch);
    }
    fwrite(out, 1, out_bytes, stdout);
    free(out);
  }
  free(x);
  free(y);
}
)";

using ProductOf = std::function<Value(Builder&, Value x, Value y, DType sums)>;

struct Operation {
  Extents x;
  Extents y;
  ProductOf product;
};

Operation matmul(Extents batch, std::int64_t rows, std::int64_t depth, std::int64_t columns) {
  Extents x = batch;
  x.insert(x.end(), {rows, depth});
  batch.insert(batch.end(), {depth, columns});
  return {x, batch, [](Builder& b, Value l, Value r, DType sums) { return b.matmul(l, r, sums); }};
}

Operation conv(const Extents& x, std::int64_t filters, const std::vector<Window>& windows,
               std::int64_t groups, const Extents& space) {
  Extents y = {filters, x.back() / groups};
  for (const Window& window : windows) y.push_back(window.size);
  return {x, y, [=](Builder& b, Value l, Value r, DType sums) {
            return b.conv(l, r, windows, groups, to_shape(space), sums);
          }};
}

enum class Fill : std::uint8_t { random, highest, lowest, either_limit };

struct Variant {
  std::int64_t x_limit = 2047;
  std::int64_t y_limit = 2047;
  Economy economy = Economy::smallest;
  bool has_constant_weights = true;
  Fill x = Fill::random;
  Fill y = Fill::random;
};

Graph graph_of(const Operation& operation, const Variant& variant, DType sums) {
  Builder b;
  const Value x = b.input({DType::i16, to_shape(operation.x)});
  const Value y = b.input({DType::i16, to_shape(operation.y)});
  const auto product = [&](Builder& inner, Value l, Value r) {
    return operation.product(inner, l, r, sums);
  };
  const Value result = bounded_product(b, x, y, variant.x_limit, variant.y_limit, product);
  return std::move(b).finish({result});
}

std::string text_of(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()};
}

class SolanaProducts : public testing::Test {
 protected:
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(random_() % (high - low + 1));
  }

  Variant any_variant() {
    constexpr std::pair<int, int> limits[] = {{127, 127},   {255, 128},     {32767, 127},
                                              {2047, 2047}, {2047, 2047},   {4095, 2048},
                                              {127, 32768}, {32767, 32767}, {32768, 32768}};
    const auto [x, y] = limits[between(0, std::ssize(limits) - 1)];
    return {x, y, between(0, 1) == 0 ? Economy::smallest : Economy::fastest};
  }

  /// The sums are i32 in two cases of three, if they fit.
  void add(const Operation& operation, const Variant& variant) {
    const Graph wide = graph_of(operation, variant, DType::i64);
    const std::int64_t depth = element_count(operation.y) / wide.outputs()[0].dim(-1).value();
    const bool is_narrow = depth * variant.x_limit * variant.y_limit < 1LL << 31 && between(0, 2);
    const Graph graph = graph_of(operation, variant, is_narrow ? DType::i32 : DType::i64);
    const Node& node = *graph.outputs()[0].node;
    ASSERT_TRUE(has_product(node, variant.has_constant_weights));
    const Product product = plan_product(node, variant.has_constant_weights, variant.economy);

    std::vector<Tensor> operands = {filled(operation.x, variant.x_limit, variant.x),
                                    filled(operation.y, variant.y_limit, variant.y)};
    const Tensor expected = evaluate(graph, operands)[0];
    if (product.packing) {
      operands[1] = product.packing->pack(operands[1]);
      ASSERT_EQ(std::ssize(operands[1].bytes()), product.packing->bytes);
    }
    input_ += text_of(operands[0]) + text_of(operands[1]);
    functions_ += fmt::format(
        "#include \"{}\"\nstatic void case_{}(const void* in0, const void* in1, void* out, "
        "void* scratch, long begin, long end) {{\n{}}}\n",
        product.header, cases_.size(), product.call);
    statements_ += fmt::format("test(case_{}, {}, {}, {}, {}, {});\n", cases_.size(),
                               operands[0].bytes().size(), operands[1].bytes().size(),
                               expected.bytes().size(), product.scratch_bytes, product.tiles);
    cases_.push_back({product.call, text_of(expected)});
  }

  void check() const {
    const TempFolder folder;
    for (const RuntimeFile& file : runtime_files()) {
      make_folders((folder.path() / file.path).parent_path());
      write_file(folder.path() / file.path, file.text);
    }
    write_file(folder.path() / "input", input_);
    write_file(folder.path() / "test.c",
               fmt::format("{}{}int main(void) {{\n{}}}\n", prelude, functions_, statements_));
    const ProcessResult compiled =
        run_process({"cc", "-std=gnu99", "-Wall", "-Wextra", "-Werror", "-I.",
                     "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "test.c"},
                    {.folder = folder.path()});
    ASSERT_TRUE(compiled.ok()) << compiled.err;
    const ProcessResult ran =
        run_process({(folder.path() / "a.out").string()}, {.input = folder.path() / "input"});
    ASSERT_TRUE(ran.ok()) << ran.err;

    std::size_t offset = 0;
    for (const auto& [call, expected] : cases_) {
      for (const char* how : {"in one call", "in several calls"}) {
        EXPECT_EQ(ran.out.compare(offset, expected.size(), expected), 0) << how << ":\n" << call;
        offset += expected.size();
      }
    }
  }

  bool uses(std::string_view routine) const {
    return functions_.find(routine) != std::string::npos;
  }

 private:
  Tensor filled(const Extents& extents, std::int64_t limit, Fill fill) {
    const std::int64_t highest = std::min<std::int64_t>(limit, 32767);
    Tensor tensor(DType::i16, extents);
    for (std::int16_t& element : tensor.mutable_elements<std::int16_t>()) {
      const bool is_high = fill == Fill::either_limit ? between(0, 1) == 0 : fill == Fill::highest;
      const std::int64_t extreme = is_high ? highest : -limit;
      element =
          static_cast<std::int16_t>(fill == Fill::random ? between(-limit, highest) : extreme);
    }
    return tensor;
  }

  struct Case {
    std::string call;
    std::string expected;
  };

  std::mt19937_64 random_{6};
  std::string input_;
  std::string functions_;
  std::string statements_;
  std::vector<Case> cases_;
};

TEST_F(SolanaProducts, MatricesOfOddSizes) {
  for (int i = 0; i < 40; ++i) {
    Variant variant = any_variant();
    variant.has_constant_weights = i % 4 != 0;
    add(matmul({between(1, 2)}, between(1, 4), between(1, 140), between(1, 70)), variant);
  }
  add(matmul({}, 700, 3, 5), {});
  add(matmul({}, 2, 601, 131), {});
  add(matmul({}, 1, 64, 700), {127, 127, Economy::fastest});
  for (const std::int64_t limit : {2047, 32767}) {
    add(matmul({2}, 2, 701, 23), {limit, limit, Economy::smallest, false});
    add(matmul({}, 41, 17, 63), {limit, limit, Economy::fastest, false});
  }
  check();
}

TEST_F(SolanaProducts, ConvolutionsOfEveryKind) {
  for (int i = 0; i < 75; ++i) {
    const int axes = 1 + i % 3;
    const std::int64_t groups = between(1, 3);
    Extents x = {between(1, 2)};
    Extents space;
    std::vector<Window> windows;
    for (int axis = 0; axis < axes; ++axis) {
      x.push_back(between(1, 7));
      space.push_back(between(1, 6 - axes));
      windows.push_back({between(1, 3), between(1, 3), between(1, 2), between(-1, 2)});
    }
    x.push_back(groups * between(1, 9));
    add(conv(x, groups * between(1, 14), windows, groups, space), any_variant());
  }
  const Window three{.size = 3, .padding = 1};
  add(conv({1, 2, 3, 67}, 47, {three, three}, 1, {2, 3}), {});
  add(conv({1, 2, 3, 18}, 37, {three, three}, 1, {2, 3}), {127, 127, Economy::fastest});
  add(conv({1, 2, 401, 3}, 5, {three, three}, 1, {2, 401}), {});
  add(conv({1, 4, 5, 6}, 6, {three, three}, 6, {4, 5}), {});
  add(conv({2, 3, 2, 8}, 6, {{}, {}}, 2, {3, 2}), {});
  add(conv({1, 1, 1, 10}, 128, {{}, {}}, 1, {1, 1}), {});
  add(conv({1, 610, 2}, 14, {{.size = 600, .stride = 5}}, 1, {3}), {});
  check();
}

TEST_F(SolanaProducts, NoLaneOverflowsWithEveryOperandAtItsLimit) {
  // Each depth is twice the most that a lane can take, and 2048^2 * 512 is just too much.
  for (const auto& [limit, depth] :
       {std::pair{127, 130}, {128, 128}, {2047, 1024}, {2048, 1024}, {4095, 256}, {32768, 130}}) {
    for (const Economy economy : {Economy::smallest, Economy::fastest}) {
      for (const Fill y : {Fill::highest, Fill::lowest, Fill::either_limit}) {
        add(matmul({}, 1, depth, depth < 200 ? 135 : 67),
            {limit, limit, economy, true, Fill::lowest, y});
      }
    }
  }
  for (const std::int64_t limit : {2047, 2048, 32768})
    add(matmul({}, 9, 1024, 5), {limit, limit, {}, false, Fill::lowest, Fill::lowest});
  check();
  for (const char* format : {"triples", "pairs", "close_pairs", "halfwords", "bytes"})
    EXPECT_TRUE(uses(fmt::format("ht_{}_6", format))) << format;
}

TEST_F(SolanaProducts, TheSmallestPackingIsSmaller) {
  const auto bytes_for_each_weight = [](std::int64_t limit, Economy economy) {
    const Graph graph = graph_of(matmul({}, 1, 256, 256), {limit, limit}, DType::i64);
    const Product product = plan_product(*graph.outputs()[0].node, true, economy);
    return static_cast<double>(product.packing.value_or(Packing{}).bytes) / (256 * 256);
  };
  EXPECT_NEAR(bytes_for_each_weight(127, Economy::smallest), 1, 0.05);
  EXPECT_NEAR(bytes_for_each_weight(127, Economy::fastest), 8.0 / 3, 0.1);
  EXPECT_NEAR(bytes_for_each_weight(2047, Economy::smallest), 38.0 / 12, 0.05);
  EXPECT_NEAR(bytes_for_each_weight(2047, Economy::fastest), 4, 0.05);
  EXPECT_NEAR(bytes_for_each_weight(32767, Economy::smallest), 2, 0.05);
}

}  // namespace
}  // namespace hardtack::solana

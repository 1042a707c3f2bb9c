// Prints a C program that times the heavy layers of a model alone, for tuning runtime/kernels/:
//
//     cmake --build build --target kernel_bench
//     build/kernel_bench resnet18 >layers.c
//     cc -O2 -I runtime -I bench/kernels layers.c -o layers && ./layers
//
// Block sizes are plain numbers in layers.c, so an idea can be tried by editing it.
#include <map>
#include <string>
#include <vector>

#include "backend/cpu/routines/routine.h"

namespace hardtack::cpu {
namespace {

using Int = std::int64_t;

struct Layer {
  std::string name;
  Routine routine;
  Int multiplications = 0;
  Int columns = 0;
  Int repeats = 1;
  Int calls = 1;
};

Layer conv(Int repeats, Int side, Int channels, Int filters, Int size, Int stride = 1,
           Int groups = 1) {
  const Window window = {size, stride, 1, size / 2};
  const Int out = (side - 1) / stride + 1;
  const Int image = side * side * channels;
  const bool is_stem = channels == 3;
  const Shape strides =
      is_stem ? Shape{image, side, 1, side * side} : Shape{image, side * channels, channels, 1};
  const ConvProblem problem = {1,       side,   side,   channels, out,    out,
                               filters, groups, window, window,   strides};
  return {fmt::format("{0}x{0} {1}->{2} {3}x{3}/{4}", side, channels, filters, size, stride),
          choose_conv(problem, host_target()).value(),
          out * out * filters * channels / groups * size * size, filters, repeats};
}

Layer matmul(Int repeats, Int rows, Int depth, Int columns) {
  return {fmt::format("{} {}->{}", rows, depth, columns),
          choose_matmul({rows, columns, depth, {depth, 1}, {}}, host_target()),
          rows * depth * columns, columns, repeats};
}

Layer attention(Int repeats, Int tokens, Int heads, Int depth) {
  const MatrixStrides strides = {heads * depth, 1};
  const AttentionProblem problem = {
      tokens, tokens, depth, depth, 1, strides, strides, strides, MatrixStrides{0, 1}};
  return {fmt::format("{} {}x{}", tokens, heads, depth),
          choose_attention(problem, host_target()),
          2 * heads * tokens * tokens * depth,
          heads * depth,
          repeats,
          heads};
}

std::vector<Layer> resnet18() {
  std::vector<Layer> layers = {conv(1, 224, 3, 64, 7, 2), conv(4, 56, 64, 64, 3)};
  for (Int side = 56, channels = 64; side > 7; side /= 2, channels *= 2) {
    layers.push_back(conv(1, side, channels, 2 * channels, 3, 2));
    layers.push_back(conv(1, side, channels, 2 * channels, 1, 2));
    layers.push_back(conv(3, side / 2, 2 * channels, 2 * channels, 3));
  }
  layers.push_back(matmul(1, 1, 512, 1000));
  return layers;
}

std::vector<Layer> resnet50() {
  std::vector<Layer> layers;
  for (Int side = 56, channels = 64; side >= 7; side /= 2, channels *= 2) {
    layers.push_back(conv(3, side, 4 * channels, channels, 1));
    layers.push_back(conv(3, side, channels, channels, 3));
    layers.push_back(conv(3, side, channels, 4 * channels, 1));
    if (side > 7) layers.push_back(conv(1, side, 4 * channels, 8 * channels, 1, 2));
  }
  return layers;
}

std::vector<Layer> mobilenet_v2() {
  struct Block {
    Int repeats, side, from, to, stride;
  };
  const std::vector<Block> blocks = {{1, 112, 16, 24, 2}, {1, 56, 24, 24, 1}, {1, 56, 24, 32, 2},
                                     {2, 28, 32, 32, 1},  {1, 28, 32, 64, 2}, {3, 14, 64, 64, 1},
                                     {1, 14, 64, 96, 1},  {2, 14, 96, 96, 1}, {1, 14, 96, 160, 2},
                                     {2, 7, 160, 160, 1}, {1, 7, 160, 320, 1}};
  std::vector<Layer> layers = {conv(1, 224, 3, 32, 3, 2), conv(1, 112, 32, 32, 3, 1, 32),
                               conv(1, 112, 32, 16, 1)};
  for (const auto [repeats, side, from, to, stride] : blocks) {
    layers.push_back(conv(repeats, side, from, 6 * from, 1));
    layers.push_back(conv(repeats, side, 6 * from, 6 * from, 3, stride, 6 * from));
    layers.push_back(conv(repeats, side / stride, 6 * from, to, 1));
  }
  layers.push_back(conv(1, 7, 320, 1280, 1));
  layers.push_back(matmul(1, 1, 1280, 1000));
  return layers;
}

std::vector<Layer> minilm() {
  return {matmul(24, 128, 384, 384), attention(6, 128, 12, 32), matmul(6, 128, 384, 1536),
          matmul(6, 128, 1536, 384)};
}

void print_kernel(const Layer& layer, std::size_t number) {
  const Routine& routine = layer.routine;
  fmt::print("#include \"{}\"\nHT_TARGET_BEGIN\n", routine.header);
  fmt::print("static void kernel_{}(operands o, void* scratch) {{\n", number);
  fmt::print("  const {}_problem problem = {{", routine.function);
  for (std::size_t i = 0; i < routine.operands.size(); ++i) {
    fmt::print(".{} = o.{}, ", routine.operands[i],
               i == 1 && routine.packing ? "weights" : "input");
  }
  for (const auto& [name, size] : routine.sizes) fmt::print(".{} = {}, ", name, size);
  for (const auto& [name, factor] : routine.factors) fmt::print(".{} = {}, ", name, factor);
  fmt::print("}};\n  o.columns = {};\n", layer.columns);
  fmt::print("  for (int i = 0; i < {}; ++i) {}(&problem, 0, {}, scratch, finish, &o);\n",
             layer.calls, routine.function, routine.tiles);
  fmt::print("}}\nHT_TARGET_END\n");
}

void print_program(const std::vector<Layer>& layers) {
  fmt::print("#define {}\n#include \"timer.h\"\n", host_target().isa.macro);
  for (std::size_t i = 0; i < layers.size(); ++i) print_kernel(layers[i], i);
  fmt::print("static const layer layers[] = {{\n");
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    fmt::print("  {{\"{} {}\", kernel_{}, {}, {}, {}}},\n", layer.routine.function, layer.name, i,
               2 * layer.multiplications, layer.routine.packing ? layer.routine.packing->bytes : 0,
               layer.repeats);
  }
  fmt::print("}};\nint main(void) {{ time_layers(layers, {}, 2); }}\n", layers.size());
}

}  // namespace
}  // namespace hardtack::cpu

int main(int argc, char** argv) {
  using namespace hardtack::cpu;
  const std::map<std::string, std::vector<Layer> (*)()> models = {{"resnet18", resnet18},
                                                                  {"resnet50", resnet50},
                                                                  {"mobilenet_v2", mobilenet_v2},
                                                                  {"minilm", minilm}};
  const auto model = models.find(argc == 2 ? argv[1] : "");
  if (model == models.end()) {
    fmt::print(stderr, "usage: kernel_bench resnet18|resnet50|mobilenet_v2|minilm\n");
    return 2;
  }
  print_program(model->second());
}

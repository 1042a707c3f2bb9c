#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "backend/cpu/routines/compact.h"
#include "backend/cpu/routines/integer.h"
#include "backend/cpu/routines/tiling.h"

namespace hardtack::cpu {
namespace {

/// So many products of bytes stay below 2^24, and are exact in a float.
constexpr std::int64_t most_depthwise_cells = 256;

std::int64_t cells_of(const ConvProblem& conv) { return conv.vertical.size * conv.horizontal.size; }

void add_windows(Routine& routine, const ConvProblem& conv) {
  routine.sizes.insert(routine.sizes.end(), {{"height", conv.height},
                                             {"width", conv.width},
                                             {"out_height", conv.out_height},
                                             {"out_width", conv.out_width},
                                             {"image_stride", conv.input_strides[0]},
                                             {"line_stride", conv.input_strides[1]}});
  for (const std::string axis : {"y", "x"}) {
    const Window& window = axis == "y" ? conv.vertical : conv.horizontal;
    routine.sizes.insert(routine.sizes.end(), {{"size_" + axis, window.size},
                                               {"stride_" + axis, window.stride},
                                               {"dilation_" + axis, window.dilation},
                                               {"padding_" + axis, window.padding}});
  }
}

/// Groups that are too narrow for a panel are joined, with zeros where they do not meet.
struct JoinedGroups {
  std::int64_t columns;
  std::int64_t channels;
};

JoinedGroups join_groups(const ConvProblem& conv, std::int64_t unit) {
  const std::int64_t filters = conv.filters / conv.groups;
  const std::int64_t count = std::min(unit / std::gcd(filters, unit), conv.groups);
  return {count * filters, count * conv.channels / conv.groups};
}

/// From [filters, channels / groups, cells] to [cell][channel of the joined groups][filter].
Tensor as_matrix(const Tensor& weights, const ConvProblem& conv, JoinedGroups joined) {
  const std::int64_t cells = cells_of(conv);
  const std::int64_t channels = conv.channels / conv.groups;
  const std::int64_t filters = conv.filters;
  Tensor matrix(weights.dtype(), {cells * joined.channels, filters});
  const std::byte* from = weights.bytes().data();
  std::byte* const to = matrix.mutable_bytes().data();
  for (std::int64_t f = 0; f < filters; ++f) {
    const std::int64_t first_copied =
        std::min(f / joined.columns * joined.channels, conv.channels - joined.channels);
    const std::int64_t first = f / (filters / conv.groups) * channels - first_copied;
    for (std::int64_t c = first; c < first + channels; ++c) {
      for (std::int64_t cell = 0; cell < cells; ++cell)
        to[(cell * joined.channels + c) * filters + f] = *from++;
    }
  }
  return matrix;
}

Packing depthwise_bytes(const ConvProblem& conv) {
  return {fmt::format("bytes of {}x{} taps", conv.channels, cells_of(conv)),
          cells_of(conv) * conv.channels, [conv](const Tensor& weights) {
            return as_matrix(weights, conv, {1, 1});
          }};
}

Routine depthwise(const ConvProblem& conv, ByteTypes types, const Target& target) {
  constexpr std::int64_t most_sliding = 7;  // HT_MAX_INTEGER_SLIDE
  const std::int64_t longest_run = wants_compact_routines(target) ? 2 : 8;
  const std::int64_t run = even_block(conv.out_width, longest_run, 1);
  const Window& across = conv.horizontal;
  const bool sliding = across.dilation == 1 && across.size <= most_sliding && across.stride <= 2;
  Routine routine = {.function = "ht_conv_integer_depthwise",
                     .header = "kernels/conv_integer_depthwise.h",
                     .operands = {"a", "b"},
                     .sizes = {{"a_is_signed", is_signed_integer(types.a) ? 1 : 0},
                               {"b_is_signed", is_signed_integer(types.b) ? 1 : 0},
                               {"channels", conv.channels},
                               {"pixel_stride", conv.input_strides[2]},
                               {"run", run},
                               {"sliding", sliding ? 1 : 0}},
                     .tiles = conv.batch * conv.out_height * ceil_div(conv.out_width, run),
                     .packing = depthwise_bytes(conv)};
  add_windows(routine, conv);
  return routine;
}

/// Whether it is a matrix product over evenly spaced pixels.
bool is_pointwise(const ConvProblem& conv) {
  const Shape& strides = conv.input_strides;
  return conv.groups == 1 && conv.vertical == Window{} && conv.horizontal == Window{} &&
         conv.out_height == conv.height && conv.out_width == conv.width &&
         strides[1] == strides[2] * conv.width && strides[0] == strides[1] * conv.height;
}

std::optional<Routine> try_winograd(const ConvProblem& conv, const IntegerProduct& product,
                                    const Target& target) {
  const auto suits = [](const Window& window) {
    return window.size == 3 && window.stride == 1 && window.dilation == 1;
  };
  if (conv.groups != 1 || !suits(conv.vertical) || !suits(conv.horizontal) ||
      product.strides.column != 1) {
    return std::nullopt;
  }
  const Dim patches = conv.batch * ceil_div(conv.out_height, 2) * ceil_div(conv.out_width, 2);
  return integer_winograd(product, patches, target);
}

}  // namespace

std::optional<Routine> choose_integer_conv(const ConvProblem& conv, ByteTypes types,
                                           const Target& target) {
  if (conv.groups == conv.channels && conv.groups == conv.filters &&
      cells_of(conv) <= most_depthwise_cells) {
    if (conv.channels > 1 && conv.input_strides[3] != 1) return std::nullopt;
    return depthwise(conv, types, target);
  }
  const JoinedGroups joined = join_groups(conv, wants_compact_routines(target) ? 2 : panel_width);
  const IntegerProduct product = {
      .rows = conv.batch * conv.out_height * conv.out_width,
      .columns = conv.filters,
      .depth = cells_of(conv) * joined.channels,
      .strides = {conv.input_strides[2], conv.input_strides[3]},
      .types = types,
      .group_columns = joined.columns < conv.filters ? joined.columns : 0};
  std::optional<Routine> routine = try_winograd(conv, product, target);
  if (!routine) routine = integer_product(product, target);
  if (!is_pointwise(conv)) {
    add_windows(*routine, conv);
    routine->sizes.insert(routine->sizes.end(), {{"channels", joined.channels},
                                                 {"all_channels", conv.channels},
                                                 {"group_columns", joined.columns}});
  }
  Packing& packing = routine->packing.value();
  packing.format += fmt::format(", of {} groups of filters by {}", conv.groups, joined.columns);
  packing.pack = [pack = packing.pack, conv, joined](const Tensor& filters) {
    return pack(as_matrix(filters, conv, joined));
  };
  return routine;
}

}  // namespace hardtack::cpu

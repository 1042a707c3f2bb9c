#include "backend/solana/products/pack.h"

#include <algorithm>

namespace hardtack::solana {
namespace {

/// HT_EXCESS, which the strip adds to each activation.
constexpr std::uint64_t activation_excess = 0x8000;
constexpr std::int64_t no_weight = -1;

/// For each step of a slice's depth, where its weight is among those of a filter.
std::vector<std::int64_t> steps_of_slice(const PackedLayout& layout, std::int64_t slice) {
  const Geometry& g = layout.geometry;
  const std::int64_t first_new = slice * layout.slice_channels;
  const std::int64_t first = std::min(first_new, g.channels - layout.slice_channels);
  const std::int64_t places = g.cells() / layout.taps();
  std::vector<std::int64_t> steps;
  for (std::int64_t place = 0; place < places; ++place) {
    for (std::int64_t tap = 0; tap < layout.taps(); ++tap) {
      for (std::int64_t c = first; c < first + layout.slice_channels; ++c) {
        steps.push_back(c < first_new ? no_weight
                                      : c * g.weight_strides.channel + tap * places + place);
      }
    }
  }
  return steps;
}

void store(std::uint64_t value, int bytes, std::byte* to) {
  for (int i = 0; i < bytes; ++i) to[i] = static_cast<std::byte>(value >> (8 * i));
}

/// Writes the panel whose first column is `column`, of the weights of one group.
void write_panel(const PackedLayout& layout, const std::int16_t* weights,
                 const std::vector<std::int64_t>& steps, std::int64_t column, std::int64_t words,
                 std::byte* panel) {
  const Geometry& g = layout.geometry;
  const WordFormat& format = layout.format;
  const int bits = format.lane_bits();
  const std::uint64_t excess = format.has_excess() ? 1ULL << (8 * format.bytes - 1) : 0;
  std::uint64_t halves = 0;
  for (int lane = 1; lane < format.lanes; ++lane) halves += 1ULL << (lane * bits - 1);

  std::uint64_t next_start = 0;
  for (std::int64_t i = words - 1; i >= 0; --i) {
    const std::int64_t first = column + i * format.lanes;
    const std::int64_t lanes = std::min<std::int64_t>(format.lanes, g.filters - first);
    // The routine takes the next word's sum from this one, and with it that sum's start.
    std::uint64_t start = halves + (format.overlaps() ? next_start << (8 * format.bytes) : 0);
    std::byte* to = panel + 8 * words + i * format.bytes;
    for (const std::int64_t step : steps) {
      std::uint64_t word = 0;
      for (std::int64_t lane = 0; lane < lanes && step != no_weight; ++lane) {
        const std::int64_t weight = weights[(first + lane) * g.weight_strides.filter + step];
        word += static_cast<std::uint64_t>(weight) << (lane * bits);
      }
      start -= activation_excess * word;
      store(word + excess, format.bytes, to);
      to += format.step_bytes(words);
    }
    store(start, 8, panel + 8 * i);
    next_start = start;
  }
}

Tensor pack(const PackedLayout& layout, const Tensor& weights) {
  const Geometry& g = layout.geometry;
  Tensor packed(DType::u8, {layout.bytes()});
  std::byte* panel = packed.mutable_bytes().data();
  for (std::int64_t group = 0; group < g.groups; ++group) {
    const std::int16_t* from = &weights.elements<std::int16_t>()[group * g.weight_strides.group];
    for (std::int64_t slice = 0; slice < layout.slices(); ++slice) {
      const std::vector<std::int64_t> steps = steps_of_slice(layout, slice);
      std::int64_t column = 0;
      for (const auto [words, panels] : layout.bands(g.filters)) {
        for (std::int64_t i = 0; i < panels; ++i) {
          write_panel(layout, from, steps, column, words, panel);
          column += words * layout.format.lanes;
          panel += layout.panel_bytes(words * layout.format.lanes);
        }
      }
    }
  }
  return packed;
}

}  // namespace

Packing packing_for(const PackedLayout& layout) {
  const Geometry& g = layout.geometry;
  return {.format = fmt::format("{} by {}, {} groups, {} channels of {} taps, filters {} apart",
                                layout.format.name, layout.widest_panel, g.groups,
                                layout.slice_channels, layout.taps(), g.weight_strides.filter),
          .bytes = layout.bytes(),
          .pack = [layout](const Tensor& weights) { return pack(layout, weights); }};
}

}  // namespace hardtack::solana

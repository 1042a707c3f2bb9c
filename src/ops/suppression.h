#pragma once

#include <string_view>

#include "ops/builder.h"

namespace hardtack {

namespace composite_name {
/// (boxes [n, 4], i64 limit, threshold) gives bool [n]. Going through the boxes in order, it keeps
/// each whose intersection over union with every kept one is not above the threshold, until it has
/// `limit` of them. A box is its least two coordinates, then its greatest two.
inline constexpr std::string_view suppress_overlaps = "suppress_overlaps";
}  // namespace composite_name

/// The values are scalars.
struct Suppression {
  Value most_per_class;
  Value overlap_threshold;
  Value score_threshold;  ///< Only higher scores count. If it is empty, all do.
  /// Whether a box is a centre and a size, rather than two opposite corners.
  bool centered = false;
};

/// For boxes [batch, n, 4] and scores [batch, classes, n], gives i64 [selected, 3]: the batch,
/// class and box of each selection, ordered by batch, class and falling score.
Value non_max_suppression(Builder& b, Value boxes, Value scores, const Suppression& options);

}  // namespace hardtack

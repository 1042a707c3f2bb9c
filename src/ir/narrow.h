// How the narrow types are encoded.
#pragma once

#include "ir/dtype.h"
#include "runtime/program/narrow.h"
#include "support/error.h"

namespace hardtack {

using NarrowFormat = ht_narrow_format;

inline const NarrowFormat& format_of(DType narrow) {
  const NarrowFormat* format = ht_narrow_format_of(static_cast<std::int32_t>(narrow));
  HT_ASSERT(format != nullptr);
  return *format;
}

inline int lowest_integer(const NarrowFormat& format) {
  return format.is_signed ? -format.largest - 1 : 0;
}

}  // namespace hardtack

/* What hardtack writes of each plugin. The rest of this folder is the same for all, and is C++14.
 */
#ifndef HT_TENSORRT_TABLE_H
#define HT_TENSORRT_TABLE_H

#include <NvInferRuntime.h>

#include <vector>

#include "hardtack.h"

namespace ht_tensorrt {

using Operation = nvinfer1::DimensionOperation;

/* One step of the formulas by which TensorRT finds the outputs' shapes. */
struct SizeStep {
  enum class Kind { number, axis, operation };
  Kind kind;
  int64_t a;
  int32_t b;
  Operation operation;
};

inline SizeStep number(int64_t value) { return {SizeStep::Kind::number, value, 0, {}}; }
inline SizeStep axis(int32_t input, int32_t which) {
  return {SizeStep::Kind::axis, input, which, {}};
}
/* `a` and `b` are earlier steps. */
inline SizeStep apply(Operation operation, int32_t a, int32_t b) {
  return {SizeStep::Kind::operation, a, b, operation};
}

struct PortSizes {
  size_t most_elements;
  int32_t steps[nvinfer1::Dims::MAX_DIMS]; /* the one that gives each axis */
};

struct Table {
  const char* type;
  const char* sha256; /* of the model's source, which holds that of its weights */
  const hardtack_model* model;
  size_t workspace_bytes; /* enough at every size that the model takes */
  std::vector<SizeStep> steps;
  std::vector<PortSizes> ports; /* the inputs, then the outputs */
};

}  // namespace ht_tensorrt

#endif

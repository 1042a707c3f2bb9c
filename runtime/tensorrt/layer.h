/* A model as a layer of TensorRT's: all that the two interfaces of a plugin share. */
#ifndef HT_TENSORRT_LAYER_H
#define HT_TENSORRT_LAYER_H

#include <stdio.h>
#include <string.h>

#include <exception>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tensorrt/int32.h"
#include "tensorrt/table.h"

namespace ht_tensorrt {
/* A process may load several libraries of plugins, from several releases. */
namespace {

constexpr const char* plugin_version = "1";
constexpr bool has_int64 = NV_TENSORRT_MAJOR >= 10;

bool complain(const Table& table, const char* message) noexcept {
  fprintf(stderr, "%s: %s\n", table.type, message);
  return false;
}

/* TensorRT takes no exceptions, and null for a failure. */
template <typename Make>
auto or_null(const Table& table, const Make& make) noexcept -> decltype(make()) {
  try {
    return make();
  } catch (const std::exception& error) {
    complain(table, error.what());
    return nullptr;
  }
}

/* All that an engine holds of a plugin. The weights stay in the library. */
struct Identity {
  static constexpr int32_t digits = 64;

  int32_t format = 1;
  char sha256[digits] = {};

  explicit Identity(const Table& table) { memcpy(sha256, table.sha256, digits); }

  void check_is(const Identity& own) const {
    if (format != own.format)
      throw std::runtime_error(
          "the engine was built with another release's plugin: build it again");
    if (memcmp(sha256, own.sha256, digits) != 0) {
      throw std::runtime_error(
          "the engine or the ONNX file belongs to another build of this library: use the files of "
          "one build, and build the engine again");
    }
  }
};

const nvinfer1::PluginField* find_field(const nvinfer1::PluginFieldCollection* fields,
                                        const char* name) {
  for (int32_t i = 0; fields != nullptr && i < fields->nbFields; ++i) {
    const nvinfer1::PluginField& field = fields->fields[i];
    if (field.name != nullptr && field.data != nullptr && strcmp(field.name, name) == 0)
      return &field;
  }
  return nullptr;
}

/* Fields that are absent are taken to agree: a network that is built by hand has none. */
void check_fields(const Table& table, const nvinfer1::PluginFieldCollection* fields) {
  Identity given(table);
  if (const nvinfer1::PluginField* format = find_field(fields, "format")) {
    given.format = 0;
    if (format->type == nvinfer1::PluginFieldType::kINT32 && format->length == 1)
      memcpy(&given.format, format->data, sizeof given.format);
  }
  if (const nvinfer1::PluginField* sha256 = find_field(fields, "sha256")) {
    given.sha256[0] = '\0';
    if (sha256->length >= Identity::digits) memcpy(given.sha256, sha256->data, Identity::digits);
  }
  given.check_is(Identity(table));
}

/* The attributes that the ONNX parser is to pass on. */
const nvinfer1::PluginFieldCollection* field_names() noexcept {
  static const nvinfer1::PluginField sha256("sha256", nullptr, nvinfer1::PluginFieldType::kCHAR,
                                            Identity::digits);
  static const nvinfer1::PluginFieldCollection names = {1, &sha256};
  return &names;
}

size_t aligned(size_t bytes) {
  return (bytes + HARDTACK_ALIGNMENT - 1) / HARDTACK_ALIGNMENT * HARDTACK_ALIGNMENT;
}

/* Ready to run from the start. Ports are numbered as TensorRT does: inputs, then outputs. */
class Layer {
 public:
  explicit Layer(const Table& table) : Layer(table, nullptr) {}
  /* A copy shares the weights on the GPU, and nothing else. */
  Layer(const Layer& other) : Layer(other.table_, other.handle_) {}
  Layer& operator=(const Layer&) = delete;
  ~Layer() { model_.destroy(handle_); }

  const Table& table() const { return table_; }
  int32_t input_count() const { return model_.input_count; }
  int32_t output_count() const { return model_.output_count; }

  bool has_ports(int32_t inputs, int32_t outputs) const {
    return (inputs == input_count() && outputs == output_count()) ||
           complain(table_, "the layer has the wrong number of inputs or outputs");
  }

  nvinfer1::DataType type(int32_t position) const {
    switch (port(position).type) {
      case HARDTACK_FLOAT32: return nvinfer1::DataType::kFLOAT;
      case HARDTACK_FLOAT16: return nvinfer1::DataType::kHALF;
#if NV_TENSORRT_MAJOR >= 10
      case HARDTACK_BFLOAT16: return nvinfer1::DataType::kBF16;
      case HARDTACK_INT64: return nvinfer1::DataType::kINT64;
#endif
      default: return nvinfer1::DataType::kINT32;
    }
  }

  bool supports(int32_t position, const nvinfer1::PluginTensorDesc& tensor) const {
    return tensor.format == nvinfer1::TensorFormat::kLINEAR && tensor.type == type(position);
  }

  bool shape_output(int32_t output, const nvinfer1::DimsExprs* inputs,
                    nvinfer1::IExprBuilder& builder, nvinfer1::DimsExprs& shape) const {
    for (int32_t i = 0; i < input_count(); ++i) {
      if (inputs[i].nbDims != port(i).rank) return complain(table_, "an input has the wrong rank");
    }
    const int32_t position = input_count() + output;
    std::vector<const nvinfer1::IDimensionExpr*> known(table_.steps.size());
    shape.nbDims = port(position).rank;
    for (int32_t i = 0; i < shape.nbDims; ++i)
      shape.d[i] = express(table_.ports[position].steps[i], inputs, builder, known);
    return true;
  }

  /* Only a warning, once: runs at the sizes that both allow will work. */
  void check_profile(const nvinfer1::DynamicPluginTensorDesc* inputs) {
    for (int32_t i = 0; i < input_count(); ++i) {
      for (int32_t axis = 0; axis < port(i).rank && !has_warned_; ++axis) {
        const hardtack_axis& own = port(i).axes[axis];
        const long long least = own.dim < 0 ? own.extent : model_.dims[own.dim].min;
        const long long most = own.dim < 0 ? own.extent : model_.dims[own.dim].max;
        const long long from = inputs[i].min.d[axis];
        const long long to = inputs[i].max.d[axis];
        if (from < 0 || (least <= from && to <= most)) continue;
        fprintf(stderr,
                "%s: warning: axis %d of input %d was compiled for %lld:%lld, but the profile "
                "allows %lld:%lld; widen --dim\n",
                table_.type, axis, i, least, most, from, to);
        has_warned_ = true;
      }
    }
  }

  /* The model's workspace, then the int64 twin of each tensor that TensorRT holds as int32. */
  size_t workspace_bytes() const {
    size_t bytes = HARDTACK_ALIGNMENT + aligned(table_.workspace_bytes);
    for (int32_t i = 0; i < port_count(); ++i) bytes += twin_bytes(i);
    return bytes;
  }

  /* Neither allocates nor waits, so that a stream can be captured. */
  bool enqueue(const nvinfer1::PluginTensorDesc* input_descriptions,
               const nvinfer1::PluginTensorDesc* output_descriptions, const void* const* inputs,
               void* const* outputs, void* workspace, cudaStream_t stream) {
    if (workspace == nullptr) return complain(table_, "it was given no workspace");
    hardtack_context context = {};
    context.size = sizeof context;
    context.workspace = reinterpret_cast<void*>(aligned(reinterpret_cast<uintptr_t>(workspace)));
    context.workspace_bytes = aligned(table_.workspace_bytes);
    context.seed = runs_++;
    context.handle = handle_;
    context.stream = stream;

    char* twin = static_cast<char*>(context.workspace) + context.workspace_bytes;
    for (int32_t i = 0; i < port_count(); twin += twin_bytes(i++)) {
      const int32_t output = i - input_count();
      if (!(output < 0 ? bind(i, input_descriptions[i].dims, const_cast<void*>(inputs[i]), twin)
                       : bind(i, output_descriptions[output].dims, outputs[output], twin)))
        return complain(table_, "a dimension is outside the bounds that the model was built for");
    }

    if (!convert_twins(0, input_count(), stream)) return false;
    hardtack_result result = {sizeof result, 0, ""};
    if (model_.invoke(&context, tensors_.data(), &tensors_[input_count()], &result) != HARDTACK_OK)
      return complain(table_, result.message);
    return convert_twins(input_count(), port_count(), stream);
  }

 private:
  Layer(const Table& table, const hardtack_handle* sibling)
      : table_(table), model_(*table.model), tensors_(port_count()), conversions_(port_count()) {
    hardtack_handle_options options = {};
    options.size = sizeof options;
    options.sibling = sibling;
    /* TensorRT moves the tensors about, and its user may be capturing a graph of their own. */
    options.flags = HARDTACK_DEVICE_POINTERS | HARDTACK_NO_REPLAY;
    hardtack_result result = {sizeof result, 0, ""};
    if (model_.create(&options, &handle_, &result) != HARDTACK_OK)
      throw std::runtime_error(result.message);
  }

  int32_t port_count() const { return input_count() + output_count(); }

  const hardtack_port& port(int32_t position) const {
    return position < input_count() ? *model_.inputs[position]
                                    : *model_.outputs[position - input_count()];
  }

  bool has_twin(int32_t position) const {
    return !has_int64 && port(position).type == HARDTACK_INT64;
  }

  size_t twin_bytes(int32_t position) const {
    return has_twin(position) ? aligned(table_.ports[position].most_elements * sizeof(int64_t)) : 0;
  }

  size_t element_bytes(int32_t position) const {
    switch (port(position).type) {
      case HARDTACK_FLOAT16:
      case HARDTACK_BFLOAT16: return 2;
      case HARDTACK_INT64: return 8;
      default: return 4;
    }
  }

  const nvinfer1::IDimensionExpr* express(
      int64_t position, const nvinfer1::DimsExprs* inputs, nvinfer1::IExprBuilder& builder,
      std::vector<const nvinfer1::IDimensionExpr*>& known) const {
    const SizeStep& step = table_.steps[position];
    const nvinfer1::IDimensionExpr*& size = known[position];
    if (size != nullptr) return size;
    if (step.kind == SizeStep::Kind::axis) return size = inputs[step.a].d[step.b];
    if (step.kind == SizeStep::Kind::number) return size = builder.constant(step.a);
    const nvinfer1::IDimensionExpr* a = express(step.a, inputs, builder, known);
    const nvinfer1::IDimensionExpr* b = express(step.b, inputs, builder, known);
    return size = builder.operation(step.operation, *a, *b);
  }

  /* False if the tensor is larger than any that the workspace was made for. */
  bool bind(int32_t position, const nvinfer1::Dims& dims, void* data, void* twin) {
    hardtack_tensor& tensor = tensors_[position];
    size_t count = 1;
    tensor.rank = dims.nbDims;
    for (int32_t axis = 0; axis < dims.nbDims; ++axis) {
      tensor.shape[axis] = dims.d[axis];
      count *= dims.d[axis];
    }
    tensor.data = has_twin(position) ? twin : data;
    tensor.bytes = count * element_bytes(position);
    conversions_[position] = {static_cast<int32_t*>(data), static_cast<int64_t*>(twin),
                              static_cast<int64_t>(count), position < input_count()};
    return count <= table_.ports[position].most_elements;
  }

  bool convert_twins(int32_t begin, int32_t end, cudaStream_t stream) const {
    for (int32_t i = begin; i < end; ++i) {
      const cudaError_t error = has_twin(i) ? convert(conversions_[i], stream) : cudaSuccess;
      if (error != cudaSuccess) return complain(table_, cudaGetErrorString(error));
    }
    return true;
  }

  const Table& table_;
  const hardtack_model& model_;
  std::vector<hardtack_tensor> tensors_;
  std::vector<Conversion> conversions_;
  hardtack_handle* handle_ = nullptr;
  uint64_t runs_ = 0; /* the seed, so that random operators differ from run to run */
  bool has_warned_ = false;
};

}  // namespace
}  // namespace ht_tensorrt

#endif

/* The plugin and its creator for TensorRT 8. */
#ifndef HT_TENSORRT_PLUGIN_V2_H
#define HT_TENSORRT_PLUGIN_V2_H

#include "tensorrt/layer.h"

#if NV_TENSORRT_MAJOR < 10

/* nvcc remarks that the methods for dynamic shapes hide their namesakes, as NVIDIA meant them to.
 */
#if defined(__NVCC_DIAG_PRAGMA_SUPPORT__)
#pragma nv_diag_suppress 997
#elif defined(__NVCC__)
#pragma diag_suppress 997
#endif

namespace ht_tensorrt {
namespace {

class Plugin final : public nvinfer1::IPluginV2DynamicExt {
 public:
  Plugin(const Table& table, std::string space) : layer_(table), namespace_(std::move(space)) {}
  Plugin(const Plugin& other)
      : IPluginV2DynamicExt(), layer_(other.layer_), namespace_(other.namespace_) {}

  const char* getPluginType() const noexcept override { return layer_.table().type; }
  const char* getPluginVersion() const noexcept override { return plugin_version; }
  const char* getPluginNamespace() const noexcept override { return namespace_.c_str(); }
  void setPluginNamespace(const char* space) noexcept override { namespace_ = space; }

  /* TensorRT initialises no clone, so every object holds its handle for as long as it lives. */
  int32_t initialize() noexcept override { return 0; }
  void terminate() noexcept override {}
  void destroy() noexcept override { delete this; }
  nvinfer1::IPluginV2DynamicExt* clone() const noexcept override {
    return or_null(layer_.table(), [&] { return new Plugin(*this); });
  }

  int32_t getNbOutputs() const noexcept override { return layer_.output_count(); }

  nvinfer1::DataType getOutputDataType(int32_t output, const nvinfer1::DataType*,
                                       int32_t) const noexcept override {
    return layer_.type(layer_.input_count() + output);
  }

  nvinfer1::DimsExprs getOutputDimensions(int32_t output, const nvinfer1::DimsExprs* inputs,
                                          int32_t input_count,
                                          nvinfer1::IExprBuilder& builder) noexcept override {
    nvinfer1::DimsExprs shape = {};
    if (layer_.has_ports(input_count, getNbOutputs()))
      layer_.shape_output(output, inputs, builder, shape);
    return shape;
  }

  bool supportsFormatCombination(int32_t position, const nvinfer1::PluginTensorDesc* tensors,
                                 int32_t input_count, int32_t output_count) noexcept override {
    return layer_.has_ports(input_count, output_count) &&
           layer_.supports(position, tensors[position]);
  }

  void configurePlugin(const nvinfer1::DynamicPluginTensorDesc* inputs, int32_t input_count,
                       const nvinfer1::DynamicPluginTensorDesc*,
                       int32_t output_count) noexcept override {
    if (layer_.has_ports(input_count, output_count)) layer_.check_profile(inputs);
  }

  size_t getWorkspaceSize(const nvinfer1::PluginTensorDesc*, int32_t,
                          const nvinfer1::PluginTensorDesc*, int32_t) const noexcept override {
    return layer_.workspace_bytes();
  }

  int32_t enqueue(const nvinfer1::PluginTensorDesc* input_descriptions,
                  const nvinfer1::PluginTensorDesc* output_descriptions, const void* const* inputs,
                  void* const* outputs, void* workspace, cudaStream_t stream) noexcept override {
    const bool is_queued =
        layer_.enqueue(input_descriptions, output_descriptions, inputs, outputs, workspace, stream);
    return is_queued ? 0 : -1;
  }

  size_t getSerializationSize() const noexcept override { return sizeof(Identity); }
  void serialize(void* buffer) const noexcept override {
    const Identity identity(layer_.table());
    memcpy(buffer, &identity, sizeof identity);
  }

 private:
  Layer layer_;
  std::string namespace_;
};

template <const Table& (*table)()>
class Creator final : public nvinfer1::IPluginCreator {
 public:
  const char* getPluginName() const noexcept override { return table().type; }
  const char* getPluginVersion() const noexcept override { return plugin_version; }
  const char* getPluginNamespace() const noexcept override { return namespace_.c_str(); }
  void setPluginNamespace(const char* space) noexcept override { namespace_ = space; }
  const nvinfer1::PluginFieldCollection* getFieldNames() noexcept override { return field_names(); }

  nvinfer1::IPluginV2* createPlugin(
      const char*, const nvinfer1::PluginFieldCollection* fields) noexcept override {
    return or_null(table(), [&] {
      check_fields(table(), fields);
      return new Plugin(table(), namespace_);
    });
  }

  nvinfer1::IPluginV2* deserializePlugin(const char*, const void* data,
                                         size_t bytes) noexcept override {
    return or_null(table(), [&] {
      Identity given(table());
      given.format = 0;
      if (bytes == sizeof given) memcpy(&given, data, sizeof given);
      given.check_is(Identity(table()));
      return new Plugin(table(), namespace_);
    });
  }

 private:
  std::string namespace_;
};

}  // namespace
}  // namespace ht_tensorrt

#endif
#endif

/* The plugin and its creator for TensorRT 10 and later. */
#ifndef HT_TENSORRT_PLUGIN_V3_H
#define HT_TENSORRT_PLUGIN_V3_H

#include "tensorrt/layer.h"

#if NV_TENSORRT_MAJOR >= 10

namespace ht_tensorrt {
namespace {

class Plugin final : public nvinfer1::IPluginV3,
                     public nvinfer1::IPluginV3OneCore,
                     public nvinfer1::IPluginV3OneBuild,
                     public nvinfer1::IPluginV3OneRuntime {
 public:
  explicit Plugin(const Table& table) : layer_(table) {}
  explicit Plugin(const Layer& original) : layer_(original) {}

  nvinfer1::IPluginCapability* getCapabilityInterface(
      nvinfer1::PluginCapabilityType type) noexcept override {
    using Type = nvinfer1::PluginCapabilityType;
    if (type == Type::kCORE) return static_cast<nvinfer1::IPluginV3OneCore*>(this);
    if (type == Type::kBUILD) return static_cast<nvinfer1::IPluginV3OneBuild*>(this);
    if (type == Type::kRUNTIME) return static_cast<nvinfer1::IPluginV3OneRuntime*>(this);
    return nullptr;
  }

  nvinfer1::IPluginV3* clone() noexcept override {
    return or_null(layer_.table(), [&] { return new Plugin(layer_); });
  }

  const char* getPluginName() const noexcept override { return layer_.table().type; }
  const char* getPluginVersion() const noexcept override { return plugin_version; }
  const char* getPluginNamespace() const noexcept override { return ""; }

  int32_t getNbOutputs() const noexcept override { return layer_.output_count(); }

  int32_t getOutputDataTypes(nvinfer1::DataType* types, int32_t output_count,
                             const nvinfer1::DataType*,
                             int32_t input_count) const noexcept override {
    if (!layer_.has_ports(input_count, output_count)) return -1;
    for (int32_t i = 0; i < output_count; ++i) types[i] = layer_.type(input_count + i);
    return 0;
  }

  int32_t getOutputShapes(const nvinfer1::DimsExprs* inputs, int32_t input_count,
                          const nvinfer1::DimsExprs*, int32_t, nvinfer1::DimsExprs* outputs,
                          int32_t output_count, nvinfer1::IExprBuilder& builder) noexcept override {
    if (!layer_.has_ports(input_count, output_count)) return -1;
    for (int32_t i = 0; i < output_count; ++i) {
      if (!layer_.shape_output(i, inputs, builder, outputs[i])) return -1;
    }
    return 0;
  }

  bool supportsFormatCombination(int32_t position, const nvinfer1::DynamicPluginTensorDesc* tensors,
                                 int32_t input_count, int32_t output_count) noexcept override {
    return layer_.has_ports(input_count, output_count) &&
           layer_.supports(position, tensors[position].desc);
  }

  int32_t configurePlugin(const nvinfer1::DynamicPluginTensorDesc* inputs, int32_t input_count,
                          const nvinfer1::DynamicPluginTensorDesc*,
                          int32_t output_count) noexcept override {
    if (!layer_.has_ports(input_count, output_count)) return -1;
    layer_.check_profile(inputs);
    return 0;
  }

  size_t getWorkspaceSize(const nvinfer1::DynamicPluginTensorDesc*, int32_t,
                          const nvinfer1::DynamicPluginTensorDesc*,
                          int32_t) const noexcept override {
    return layer_.workspace_bytes();
  }

  int32_t onShapeChange(const nvinfer1::PluginTensorDesc*, int32_t input_count,
                        const nvinfer1::PluginTensorDesc*, int32_t output_count) noexcept override {
    return layer_.has_ports(input_count, output_count) ? 0 : -1;
  }

  int32_t enqueue(const nvinfer1::PluginTensorDesc* input_descriptions,
                  const nvinfer1::PluginTensorDesc* output_descriptions, const void* const* inputs,
                  void* const* outputs, void* workspace, cudaStream_t stream) noexcept override {
    const bool is_queued =
        layer_.enqueue(input_descriptions, output_descriptions, inputs, outputs, workspace, stream);
    return is_queued ? 0 : -1;
  }

  nvinfer1::IPluginV3* attachToContext(nvinfer1::IPluginResourceContext*) noexcept override {
    return clone();
  }

  const nvinfer1::PluginFieldCollection* getFieldsToSerialize() noexcept override {
    return &serialized_;
  }

 private:
  Layer layer_;
  const Identity identity_{layer_.table()};
  const nvinfer1::PluginField fields_[2] = {
      {"format", &identity_.format, nvinfer1::PluginFieldType::kINT32, 1},
      {"sha256", identity_.sha256, nvinfer1::PluginFieldType::kCHAR, Identity::digits}};
  const nvinfer1::PluginFieldCollection serialized_ = {2, fields_};
};

template <const Table& (*table)()>
class Creator final : public nvinfer1::IPluginCreatorV3One {
 public:
  const char* getPluginName() const noexcept override { return table().type; }
  const char* getPluginVersion() const noexcept override { return plugin_version; }
  const char* getPluginNamespace() const noexcept override { return ""; }
  const nvinfer1::PluginFieldCollection* getFieldNames() noexcept override { return field_names(); }

  nvinfer1::IPluginV3* createPlugin(const char*, const nvinfer1::PluginFieldCollection* fields,
                                    nvinfer1::TensorRTPhase phase) noexcept override {
    return or_null(table(), [&] {
      if (phase == nvinfer1::TensorRTPhase::kRUNTIME &&
          !(find_field(fields, "format") && find_field(fields, "sha256")))
        throw std::runtime_error("the engine does not say which model it is for: build it again");
      check_fields(table(), fields);
      return new Plugin(table());
    });
  }
};

}  // namespace
}  // namespace ht_tensorrt

#endif
#endif

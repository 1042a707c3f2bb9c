// Each stage of a plugin's life, in the calls that TensorRT 8 or 10 documents for it.
#pragma once

#include <cstring>
#include <memory>

#include "mocks.h"

/// The inputs, then the outputs.
struct Tensors {
  std::vector<DynamicPluginTensorDesc> all;
  int32_t inputs = 0;

  int32_t outputs() const { return static_cast<int32_t>(all.size()) - inputs; }
  std::vector<PluginTensorDesc> plain(size_t count) const {
    std::vector<PluginTensorDesc> descriptions;
    for (size_t i = 0; i < count; ++i) descriptions.push_back(all[i].desc);
    return descriptions;
  }
  std::vector<PluginTensorDesc> plain() const { return plain(all.size()); }
};

/// What an engine holds of a plugin: for TensorRT 8 one part, and for 10 one for each field.
struct SavedPart {
  std::string name;
  PluginFieldType type;
  int32_t length;
  std::vector<char> bytes;
};
using Saved = std::vector<SavedPart>;

#if NV_TENSORRT_MAJOR >= 10

using Plugin = std::shared_ptr<IPluginV3>;

template <typename Capability>
Capability& part(const Plugin& plugin, PluginCapabilityType type) {
  return *static_cast<Capability*>(plugin->getCapabilityInterface(type));
}
inline IPluginV3OneBuild& building(const Plugin& plugin) {
  return part<IPluginV3OneBuild>(plugin, PluginCapabilityType::kBUILD);
}
inline IPluginV3OneRuntime& running(const Plugin& plugin) {
  return part<IPluginV3OneRuntime>(plugin, PluginCapabilityType::kRUNTIME);
}

inline Plugin create(Creator& creator, const PluginFieldCollection& fields) {
  return Plugin(creator.createPlugin("node", &fields, TensorRTPhase::kBUILD));
}

inline Plugin clone(const Plugin& plugin) { return Plugin(plugin->clone()); }

inline std::string name_of(const Plugin& plugin) {
  const auto& core = part<IPluginV3OneCore>(plugin, PluginCapabilityType::kCORE);
  return std::string(core.getPluginNamespace()) + core.getPluginName() + core.getPluginVersion();
}

inline std::vector<DataType> output_types(const Plugin& plugin, const std::vector<DataType>& in) {
  std::vector<DataType> out(building(plugin).getNbOutputs());
  EXPECT(building(plugin).getOutputDataTypes(out.data(), out.size(), in.data(), in.size()) == 0);
  return out;
}

inline std::vector<DimsExprs> output_shapes(const Plugin& plugin, const std::vector<DimsExprs>& in,
                                            IExprBuilder& builder) {
  std::vector<DimsExprs> out(building(plugin).getNbOutputs());
  EXPECT(building(plugin).getOutputShapes(in.data(), in.size(), nullptr, 0, out.data(), out.size(),
                                          builder) == 0);
  return out;
}

/// Nothing beyond `position` may be read.
inline bool supports(const Plugin& plugin, const Tensors& t, int32_t position) {
  const std::vector<DynamicPluginTensorDesc> known(t.all.begin(), t.all.begin() + position + 1);
  return building(plugin).supportsFormatCombination(position, known.data(), t.inputs, t.outputs());
}

/// Gives the bytes of the workspace.
inline size_t configure(const Plugin& plugin, const Tensors& t) {
  IPluginV3OneBuild& build = building(plugin);
  EXPECT(build.configurePlugin(&t.all[0], t.inputs, &t.all[t.inputs], t.outputs()) == 0);
  return build.getWorkspaceSize(&t.all[0], t.inputs, &t.all[t.inputs], t.outputs());
}

inline Saved save(const Plugin& plugin) {
  const PluginFieldCollection& fields = *running(plugin).getFieldsToSerialize();
  Saved saved;
  for (int32_t i = 0; i < fields.nbFields; ++i) {
    const PluginField& field = fields.fields[i];
    EXPECT(field.type == PluginFieldType::kINT32 || field.type == PluginFieldType::kCHAR);
    const auto* data = static_cast<const char*>(field.data);
    const int32_t bytes = field.length * (field.type == PluginFieldType::kINT32 ? 4 : 1);
    saved.push_back({field.name, field.type, field.length, {data, data + bytes}});
  }
  return saved;
}

inline Plugin restore(Creator& creator, const Saved& saved) {
  std::vector<PluginField> fields;
  for (const SavedPart& part : saved)
    fields.emplace_back(part.name.c_str(), part.bytes.data(), part.type, part.length);
  const PluginFieldCollection all = {static_cast<int32_t>(fields.size()), fields.data()};
  return Plugin(creator.createPlugin("node", &all, TensorRTPhase::kRUNTIME));
}

inline Plugin for_context(const Plugin& plugin) {
  return Plugin(running(plugin).attachToContext(nullptr));
}

inline void set_shapes(const Plugin& plugin, const Tensors& t) {
  const std::vector<PluginTensorDesc> plain = t.plain();
  EXPECT(running(plugin).setTactic(0) == 0);
  EXPECT(running(plugin).onShapeChange(&plain[0], t.inputs, &plain[t.inputs], t.outputs()) == 0);
}

#else

using Plugin = std::shared_ptr<IPluginV2DynamicExt>;

inline Plugin own(IPluginV2* plugin, bool initializes = false, bool attaches = false) {
  if (plugin == nullptr) return nullptr;
  auto* dynamic = static_cast<IPluginV2DynamicExt*>(plugin);
  EXPECT(plugin->getTensorRTVersion() >> 24 == static_cast<int>(PluginVersion::kV2_DYNAMICEXT));
  if (initializes) EXPECT(plugin->initialize() == 0);
  if (attaches) dynamic->attachToContext(nullptr, nullptr, nullptr);
  return Plugin(dynamic, [=](IPluginV2DynamicExt* done) {
    if (attaches) done->detachFromContext();
    if (initializes) done->terminate();
    done->destroy();
  });
}

inline IPluginV2DynamicExt& running(const Plugin& plugin) { return *plugin; }

inline Plugin create(Creator& creator, const PluginFieldCollection& fields) {
  return own(creator.createPlugin("node", &fields));
}

inline Plugin clone(const Plugin& plugin) { return own(plugin->clone(), true); }

inline std::string name_of(const Plugin& plugin) {
  return std::string(plugin->getPluginNamespace()) + plugin->getPluginType() +
         plugin->getPluginVersion();
}

inline std::vector<DataType> output_types(const Plugin& plugin, const std::vector<DataType>& in) {
  std::vector<DataType> out(plugin->getNbOutputs());
  for (size_t i = 0; i < out.size(); ++i)
    out[i] = plugin->getOutputDataType(i, in.data(), in.size());
  return out;
}

inline std::vector<DimsExprs> output_shapes(const Plugin& plugin, const std::vector<DimsExprs>& in,
                                            IExprBuilder& builder) {
  std::vector<DimsExprs> out(plugin->getNbOutputs());
  for (size_t i = 0; i < out.size(); ++i)
    out[i] = plugin->getOutputDimensions(i, in.data(), in.size(), builder);
  return out;
}

/// Nothing beyond `position` may be read.
inline bool supports(const Plugin& plugin, const Tensors& t, int32_t position) {
  return plugin->supportsFormatCombination(position, t.plain(position + 1).data(), t.inputs,
                                           t.outputs());
}

inline void set_shapes(const Plugin& plugin, const Tensors& t) {
  plugin->configurePlugin(&t.all[0], t.inputs, &t.all[t.inputs], t.outputs());
}

/// Gives the bytes of the workspace.
inline size_t configure(const Plugin& plugin, const Tensors& t) {
  set_shapes(plugin, t);
  std::vector<PluginTensorDesc> largest = t.plain();
  for (size_t i = 0; i < largest.size(); ++i) largest[i].dims = t.all[i].max;
  return plugin->getWorkspaceSize(&largest[0], t.inputs, &largest[t.inputs], t.outputs());
}

inline Saved save(const Plugin& plugin) {
  std::vector<char> bytes(plugin->getSerializationSize());
  plugin->serialize(bytes.data());
  return {{"", PluginFieldType::kUNKNOWN, static_cast<int32_t>(bytes.size()), bytes}};
}

inline Plugin restore(Creator& creator, const Saved& saved) {
  return own(creator.deserializePlugin("node", saved[0].bytes.data(), saved[0].length), true);
}

/// This clone is not initialised.
inline Plugin for_context(const Plugin& plugin) { return own(plugin->clone(), false, true); }

#endif

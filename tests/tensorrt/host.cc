// Takes TensorRT's place: loads a library, builds an engine of one plugin, and runs that.
//
//   host LIBRARY TYPE SHA256 < JOB
//
// JOB is the number of inputs, the DataType of each, and then runs. A run is, for each input, its
// rank, its sizes and its file. Output N of the run whose first file is F goes into F.N, and a line
// gives its DataType and sizes. A run that enqueue() refuses prints "refused".
#include <dlfcn.h>

#include <fstream>
#include <iostream>

#include "calls.h"

extern "C" IPluginRegistry* mock_registry;

namespace {

struct Run {
  std::vector<Dims> shapes;
  std::vector<std::string> files;
};

struct Engine {
  Saved saved;
  std::vector<DataType> types;  // Of the inputs, then the outputs.
  ExpressionBuilder builder;
  std::vector<DimsExprs> output_shapes;
  size_t workspace_bytes = 0;

  Tensors tensors_at(const std::vector<Dims>& inputs) const {
    std::vector<Dims> shapes = inputs;
    for (const DimsExprs& formulas : output_shapes) {
      Dims shape = {formulas.nbDims, {}};
      for (int i = 0; i < shape.nbDims; ++i) shape.d[i] = Expression::value(formulas.d[i], inputs);
      shapes.push_back(shape);
    }
    Tensors tensors{{shapes.size(), DynamicPluginTensorDesc{}},
                    static_cast<int32_t>(inputs.size())};
    for (size_t i = 0; i < shapes.size(); ++i) {
      tensors.all[i].desc = {shapes[i], types[i], TensorFormat::kLINEAR, 1};
      tensors.all[i].min = tensors.all[i].max = shapes[i];
    }
    return tensors;
  }
};

std::vector<Run> read_runs(size_t inputs) {
  std::vector<Run> runs;
  for (Dims shape = {}; std::cin >> shape.nbDims;) {
    if (runs.empty() || runs.back().shapes.size() == inputs) runs.emplace_back();
    for (int i = 0; i < shape.nbDims; ++i) std::cin >> shape.d[i];
    std::string file;
    std::cin >> file;
    runs.back().shapes.push_back(shape);
    runs.back().files.push_back(file);
  }
  return runs;
}

/// Passes a node's attribute as the ONNX parser does, with its NUL.
Plugin parse(Creator& creator, const std::string& sha256) {
  const PluginFieldCollection* names = creator.getFieldNames();
  EXPECT(names != nullptr && names->nbFields == 1);
  EXPECT(std::string(names->fields[0].name) == "sha256");
  const PluginField field("sha256", sha256.c_str(), PluginFieldType::kCHAR, sha256.size() + 1);
  return create(creator, {1, &field});
}

Tensors profile_of(const Engine& engine, const std::vector<Run>& runs) {
  Tensors profile = engine.tensors_at(runs[0].shapes);
  for (const Run& run : runs) {
    const Tensors tensors = engine.tensors_at(run.shapes);
    for (size_t i = 0; i < tensors.all.size(); ++i) {
      DynamicPluginTensorDesc& range = profile.all[i];
      for (int axis = 0; axis < range.min.nbDims; ++axis) {
        range.min.d[axis] = std::min(range.min.d[axis], tensors.all[i].min.d[axis]);
        range.max.d[axis] = std::max(range.max.d[axis], tensors.all[i].max.d[axis]);
        if (range.min.d[axis] != range.max.d[axis]) range.desc.dims.d[axis] = -1;
      }
    }
  }
  return profile;
}

/// The builder takes any combination that a plugin accepts, so it must accept only what it runs.
void check_formats(const Plugin& plugin, const Tensors& profile) {
  for (size_t i = 0; i < profile.all.size(); ++i) {
    for (int type = 0; type < EnumMax<DataType>(); ++type) {
      for (int format = 0; format < EnumMax<TensorFormat>(); ++format) {
        Tensors tried = profile;
        PluginTensorDesc& tensor = tried.all[i].desc;
        tensor.type = static_cast<DataType>(type);
        tensor.format = static_cast<TensorFormat>(format);
        EXPECT(supports(plugin, tried, i) ==
               (tensor.type == profile.all[i].desc.type && tensor.format == TensorFormat::kLINEAR));
      }
    }
  }
}

void build(Engine& engine, Creator& creator, const std::string& sha256,
           const std::vector<Run>& runs) {
  EXPECT(!parse(creator, std::string(sha256.size(), '0')) && !parse(creator, "short"));
  EXPECT(create(creator, {0, nullptr}));
  const Plugin plugin = clone(parse(creator, sha256));  // The parser's own is gone at once.
  EXPECT(name_of(plugin) == std::string(creator.getPluginName()) + "1");

  std::vector<DimsExprs> inputs;
  for (const Dims& shape : runs[0].shapes) {
    DimsExprs axes = {shape.nbDims, {}};
    for (int i = 0; i < shape.nbDims; ++i) axes.d[i] = engine.builder.axis(inputs.size(), i);
    inputs.push_back(axes);
  }
  engine.output_shapes = output_shapes(plugin, inputs, engine.builder);
  for (const DataType type : output_types(plugin, engine.types)) engine.types.push_back(type);

  const Tensors profile = profile_of(engine, runs);
  check_formats(plugin, profile);
  engine.workspace_bytes = configure(plugin, profile);
  engine.saved = save(plugin);
}

void check_refuses_other_engines(Creator& creator, const Saved& saved) {
  for (size_t i = 0; i < saved.size(); ++i) {
    Saved first = saved, last = saved, cut = saved;
    first[i].bytes.front() ^= 2;
    last[i].bytes.back() ^= 2;
    cut[i].bytes.pop_back();
    --cut[i].length;
    EXPECT(!restore(creator, first) && !restore(creator, last) && !restore(creator, cut));
  }
}

size_t bytes_of(const PluginTensorDesc& tensor) {
  size_t bytes = tensor.type == DataType::kFLOAT || tensor.type == DataType::kINT32 ? 4 : 2;
#if NV_TENSORRT_MAJOR >= 10
  if (tensor.type == DataType::kINT64) bytes = 8;
#endif
  for (int i = 0; i < tensor.dims.nbDims; ++i) bytes *= tensor.dims.d[i];
  return bytes;
}

/// It is full of rubbish, and an empty one is null.
void* allocate(size_t bytes) {
  void* memory = nullptr;
  if (bytes == 0) return memory;
  EXPECT(cudaMalloc(&memory, bytes) == cudaSuccess);
  EXPECT(cudaMemset(memory, 0xA5, bytes) == cudaSuccess);
  return memory;
}

void copy(void* to, const void* from, size_t bytes) {
  EXPECT(bytes == 0 || cudaMemcpy(to, from, bytes, cudaMemcpyDefault) == cudaSuccess);
}

/// With `captures`, the work goes through a CUDA graph, as with trtexec --useCudaGraph.
bool enqueue(const Plugin& context, const Tensors& tensors, const std::vector<void*>& data,
             void* workspace, bool captures) {
  cudaStream_t stream = nullptr;
  EXPECT(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  EXPECT(cudaDeviceSynchronize() == cudaSuccess);
  set_shapes(context, tensors);
  if (captures) EXPECT(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal) == cudaSuccess);

  const long long before = standin_count("waits") + standin_count("allocations");
  const std::vector<PluginTensorDesc> plain = tensors.plain();
  const int32_t status = running(context).enqueue(&plain[0], &plain[tensors.inputs], &data[0],
                                                  &data[tensors.inputs], workspace, stream);
  EXPECT(standin_count("waits") + standin_count("allocations") == before);

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  if (captures) {
    EXPECT(cudaStreamEndCapture(stream, &graph) == cudaSuccess);
    EXPECT(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0) == cudaSuccess);
    EXPECT(cudaGraphLaunch(executable, stream) == cudaSuccess);
  }
  EXPECT(cudaStreamSynchronize(stream) == cudaSuccess);
  if (captures) {
    cudaGraphExecDestroy(executable);
    cudaGraphDestroy(graph);
  }
  cudaStreamDestroy(stream);
  return status == 0;
}

void execute(const Engine& engine, const Plugin& context, const Run& run, bool captures) {
  const Tensors tensors = engine.tensors_at(run.shapes);
  std::vector<void*> data;
  for (const PluginTensorDesc& tensor : tensors.plain()) data.push_back(allocate(bytes_of(tensor)));
  for (int32_t i = 0; i < tensors.inputs; ++i) {
    std::vector<char> bytes(bytes_of(tensors.all[i].desc));
    EXPECT(std::ifstream(run.files[i], std::ios::binary).read(bytes.data(), bytes.size()));
    copy(data[i], bytes.data(), bytes.size());
  }
  void* workspace = allocate(engine.workspace_bytes);
  const bool has_run = enqueue(context, tensors, data, workspace, captures);
  if (!has_run) std::cout << "refused\n";
  for (int32_t i = 0; has_run && i < tensors.outputs(); ++i) {
    const PluginTensorDesc& tensor = tensors.all[tensors.inputs + i].desc;
    std::vector<char> bytes(bytes_of(tensor));
    copy(bytes.data(), data[tensors.inputs + i], bytes.size());
    std::ofstream(run.files[0] + "." + std::to_string(i), std::ios::binary)
        .write(bytes.data(), bytes.size());
    std::cout << static_cast<int>(tensor.type);
    for (int axis = 0; axis < tensor.dims.nbDims; ++axis) std::cout << ' ' << tensor.dims.d[axis];
    std::cout << '\n';
  }
  data.push_back(workspace);
  for (void* memory : data) cudaFree(memory);
}

void serve(const Engine& engine, Creator& creator, const std::vector<Run>& runs) {
  check_refuses_other_engines(creator, engine.saved);
  const Plugin plugin = restore(creator, engine.saved);
  EXPECT(plugin);
  const long long uploaded = standin_count("uploaded_bytes");
  const Plugin contexts[] = {for_context(plugin), for_context(plugin)};
  EXPECT(contexts[0] && contexts[1] && standin_count("uploaded_bytes") == uploaded);
  for (size_t i = 0; i < runs.size(); ++i) execute(engine, contexts[i % 2], runs[i], i % 2 == 1);

  standin_fail_allocation(0);
  EXPECT(!for_context(plugin));
}

}  // namespace

int main(int count, char** arguments) {
  EXPECT(count == 4);
  static Registry registry;
  mock_registry = &registry;
  if (dlopen(arguments[1], RTLD_NOW) == nullptr) {
    std::cerr << dlerror() << '\n';
    return 1;
  }
  Creator& creator = *registry.creators.at(arguments[2]);

  Engine engine;
  size_t inputs = 0;
  std::cin >> inputs;
  for (int type = 0; engine.types.size() < inputs && std::cin >> type;)
    engine.types.push_back(static_cast<DataType>(type));
  const std::vector<Run> runs = read_runs(inputs);

  build(engine, creator, arguments[3], runs);
  EXPECT(standin_count("live") == 0);
  serve(engine, creator, runs);
  EXPECT(standin_count("live") == 0);
}

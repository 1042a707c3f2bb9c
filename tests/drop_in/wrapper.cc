// Prints what the C++ API says and does. It runs in the folder of the models.
#include <onnxruntime_cxx_api.h>

#include <cstdio>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

namespace {

template <typename T>
Ort::Value borrow(std::vector<T>& data, const std::vector<int64_t>& shape) {
  const auto memory = Ort::MemoryInfo::CreateCpu(OrtArenaAllocator, OrtMemTypeDefault);
  return Ort::Value::CreateTensor<T>(memory, data.data(), data.size(), shape.data(), shape.size());
}

void print(const Ort::Value& value) {
  if (!value.HasValue()) {
    std::printf("absent\n");
    return;
  }
  if (!value.IsTensor()) {
    std::printf("kind %d of %zu\n", value.GetTypeInfo().GetONNXType(), value.GetCount());
    for (size_t i = 0; i < value.GetCount(); ++i)
      print(value.GetValue(static_cast<int>(i), Ort::AllocatorWithDefaultOptions()));
    return;
  }
  const auto info = value.GetTensorTypeAndShapeInfo();
  for (const int64_t size : info.GetShape()) std::printf("%d x ", static_cast<int>(size));
  std::printf("type %d:", info.GetElementType());
  for (size_t i = 0; i < info.GetElementCount(); ++i) {
    if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING) {
      std::printf(" '%s'", value.GetStringTensorElement(i).c_str());
    } else if (info.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64) {
      std::printf(" %d", static_cast<int>(value.GetTensorData<int64_t>()[i]));
    } else {
      std::printf(" %g", value.GetTensorData<float>()[i]);
    }
  }
  std::printf("\n");
}

void print(const Ort::TypeInfo& type) {
  std::printf(" kind %d", type.GetONNXType());
  if (type.GetONNXType() == ONNX_TYPE_SEQUENCE) {
    print(type.GetSequenceTypeInfo().GetSequenceElementType());
  } else if (type.GetONNXType() == ONNX_TYPE_OPTIONAL) {
    print(type.GetOptionalTypeInfo().GetOptionalElementType());
  } else if (type.GetONNXType() == ONNX_TYPE_MAP) {
    std::printf(" from %d", type.GetMapTypeInfo().GetMapKeyType());
    print(type.GetMapTypeInfo().GetMapValueType());
  } else {
    std::printf(" of %d\n", type.GetTensorTypeAndShapeInfo().GetElementType());
  }
}

/// Gives the values to the first inputs, and prints every output.
void run_all(Ort::Session& session, const Ort::Value* inputs, size_t count) {
  Ort::AllocatorWithDefaultOptions allocator;
  std::vector<Ort::AllocatedStringPtr> owned;
  std::vector<const char*> names;
  for (size_t i = 0; i < count; ++i) {
    names.push_back(owned.emplace_back(session.GetInputNameAllocated(i, allocator)).get());
    print(session.GetInputTypeInfo(i));
  }
  for (size_t i = 0; i < session.GetOutputCount(); ++i) {
    names.push_back(owned.emplace_back(session.GetOutputNameAllocated(i, allocator)).get());
    print(session.GetOutputTypeInfo(i));
  }
  const auto outputs = session.Run(Ort::RunOptions(), names.data(), inputs, count, &names[count],
                                   names.size() - count);
  for (const Ort::Value& output : outputs) print(output);
}

void bind(Ort::Session session) {
  std::vector<float> x = {1, 2, 3, 4, 0, 8, -2, 1};
  std::vector<int64_t> ids = {2, 3};
  std::vector<float> y(6);
  Ort::IoBinding binding(session);
  binding.BindInput("x", borrow(x, {2, 4}));
  binding.BindInput("ids", borrow(ids, {2}));
  binding.BindOutput("rows", Ort::MemoryInfo("Cpu", OrtDeviceAllocator, 0, OrtMemTypeDefault));
  binding.BindOutput("y", borrow(y, {2, 3}));
  for (const std::string& name : binding.GetOutputNames()) std::printf("bound %s\n", name.c_str());
  session.Run(Ort::RunOptions(), binding);
  const std::vector<Ort::Value> outputs = binding.GetOutputValues();
  for (const Ort::Value& output : outputs) print(output);

  x[3] = 40;
  ids[0] = 0;
  session.Run(Ort::RunOptions(), binding);
  binding.SynchronizeOutputs();
  binding.ClearBoundOutputs();
  for (const Ort::Value& output : outputs) print(output);
  std::printf("%g\n", y[2]);
  try {
    binding.BindInput("z", borrow(x, {8}));
  } catch (const Ort::Exception&) {
    std::printf("no such input\n");
  }
}

void run_at_once(Ort::Session session) {
  std::vector<double> sums(4);
  std::vector<std::thread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      const char* names[] = {"x", "y"};
      for (int round = 0; round < 5; ++round) {
        const int rows = 4 + 5 * t + round;
        std::vector<float> x(rows * 256);
        for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>((i + t) % 5);
        const Ort::Value input = borrow(x, {rows, 256});
        const auto outputs = session.Run(Ort::RunOptions(), names, &input, 1, names + 1, 1);
        const float* y = outputs[0].GetTensorData<float>();
        sums[t] += std::inner_product(x.begin(), x.end(), y, 0.0);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const double sum : sums) std::printf("sum %.1f\n", sum);
}

void pass_containers(Ort::Session session) {
  std::vector<float> data = {1, 2, 3, 4, 5, 6};
  std::vector<Ort::Value> items;
  items.push_back(borrow(data, {3, 2}));
  items.push_back(borrow(data, {1, 2}));
  const Ort::Value inputs[] = {Ort::Value::CreateSequence(items), borrow(data, {2})};
  run_all(session, inputs, 2);
  run_all(session, inputs, 1);
}

void classify(Ort::Session session) {
  std::vector<float> rows = {1, 0, 0, 2, -3, -1};
  const Ort::Value input = borrow(rows, {3, 2});
  run_all(session, &input, 1);
}

}  // namespace

int main() {
  Ort::ThreadingOptions threading;
  threading.SetGlobalIntraOpNumThreads(2);
  Ort::Env env(threading, ORT_LOGGING_LEVEL_FATAL, "wrapper");
  const std::vector<std::string> providers = Ort::GetAvailableProviders();
  std::printf("%s\n", providers.back().c_str());

  Ort::SessionOptions options;
  options.DisablePerSessionThreads().DisableCpuMemArena().AddConfigEntry("key", "value");
  std::printf("%s %d\n", options.GetConfigEntry("key").c_str(), options.HasConfigEntry("other"));
  try {
    options.AppendExecutionProvider_CUDA(OrtCUDAProviderOptions{});
  } catch (const Ort::Exception&) {
    std::printf("no CUDA\n");
  }
  bind(Ort::Session(env, "net.onnx", options));
  run_at_once(Ort::Session(env, "wide.onnx", options));
  pass_containers(Ort::Session(env, "containers.onnx", options));
  classify(Ort::Session(env, "classes.onnx", options));
}

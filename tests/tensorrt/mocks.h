// What libnvinfer gives a plugin: a registry, and a builder of expressions.
#pragma once

#include <NvInferRuntime.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <list>
#include <map>
#include <string>
#include <vector>

#define EXPECT(condition) \
  ((condition) ? void() : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), exit(1)))

using namespace nvinfer1;

#if NV_TENSORRT_MAJOR >= 10
using Size = int64_t;
using AnyCreator = IPluginCreatorInterface;
using Creator = IPluginCreatorV3One;
#else
using Size = int32_t;
using AnyCreator = IPluginCreator;
using Creator = IPluginCreator;
#endif

class Registry final : public IPluginRegistry {
 public:
  std::map<std::string, Creator*> creators;

  bool registerCreator(AnyCreator& any, const char* space) noexcept override {
    Creator& creator = dynamic_cast<Creator&>(any);
    // These are what the ONNX parser looks for, unless a node says otherwise.
    EXPECT(std::string(creator.getPluginVersion()) == "1" && std::string(space).empty());
    EXPECT(creators.emplace(creator.getPluginName(), &creator).second);
    return true;
  }

  // A plugin has no business with the rest.
  IPluginCreator* const* getPluginCreatorList(int32_t*) const noexcept override { abort(); }
  IPluginCreator* getPluginCreator(const char*, const char*, const char*) noexcept override {
    abort();
  }
  void setErrorRecorder(IErrorRecorder*) noexcept override { abort(); }
  IErrorRecorder* getErrorRecorder() const noexcept override { abort(); }
  bool deregisterCreator(const IPluginCreator&) noexcept override { abort(); }
  bool isParentSearchEnabled() const override { abort(); }
  void setParentSearchEnabled(bool) override { abort(); }
  PluginLibraryHandle loadLibrary(const char*) noexcept override { abort(); }
  void deregisterLibrary(PluginLibraryHandle) noexcept override { abort(); }
#if NV_TENSORRT_MAJOR >= 10
  bool registerCreator(IPluginCreator&, const char*) noexcept override { abort(); }
  AnyCreator* const* getAllCreators(int32_t*) const noexcept override { abort(); }
  AnyCreator* getCreator(const char*, const char*, const char*) noexcept override { abort(); }
  bool deregisterCreator(const AnyCreator&) noexcept override { abort(); }
  IPluginResource* acquirePluginResource(const char*, IPluginResource*) noexcept override {
    abort();
  }
  int32_t releasePluginResource(const char*) noexcept override { abort(); }
#endif
};

/// It is made once, when no size is known, and evaluated for the inputs' shapes of each run.
class Expression final : public IDimensionExpr, private apiv::VDimensionExpr {
 public:
  using Formula = std::function<int64_t(const std::vector<Dims>& inputs)>;

  explicit Expression(Formula formula) : formula_(std::move(formula)) { mImpl = this; }

  static Size value(const IDimensionExpr* expression, const std::vector<Dims>& inputs) {
    const int64_t value = static_cast<const Expression*>(expression)->formula_(inputs);
    EXPECT(value == static_cast<Size>(value));
    return static_cast<Size>(value);
  }

 private:
  bool isConstant() const override { return false; }
  Size getConstantValue() const override { abort(); }
#if NV_TENSORRT_MAJOR >= 10
  bool isSizeTensor() const override { return false; }
#endif

  Formula formula_;
};

class ExpressionBuilder final : public IExprBuilder, private apiv::VExprBuilder {
 public:
  ExpressionBuilder() { mImpl = this; }

  const IDimensionExpr* axis(size_t input, int axis) {
    return add([=](const std::vector<Dims>& inputs) { return inputs[input].d[axis]; });
  }

 private:
  static int64_t floor_divide(int64_t a, int64_t b) {
    EXPECT(b != 0);
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
  }

  static int64_t apply(DimensionOperation operation, int64_t a, int64_t b) {
    switch (operation) {
      case DimensionOperation::kSUM: return a + b;
      case DimensionOperation::kPROD: return a * b;
      case DimensionOperation::kMAX: return std::max(a, b);
      case DimensionOperation::kMIN: return std::min(a, b);
      case DimensionOperation::kSUB: return a - b;
      case DimensionOperation::kEQUAL: return a == b;
      case DimensionOperation::kLESS: return a < b;
      case DimensionOperation::kFLOOR_DIV: return floor_divide(a, b);
      case DimensionOperation::kCEIL_DIV: return -floor_divide(-a, b);
    }
    abort();
  }

  const IDimensionExpr* add(Expression::Formula formula) {
    expressions_.emplace_back(std::move(formula));
    return &expressions_.back();
  }

  const IDimensionExpr* constant(Size value) override {
    return add([=](const std::vector<Dims>&) { return value; });
  }

  const IDimensionExpr* operation(DimensionOperation which, const IDimensionExpr& a,
                                  const IDimensionExpr& b) override {
    return add([which, &a, &b](const std::vector<Dims>& inputs) {
      return apply(which, Expression::value(&a, inputs), Expression::value(&b, inputs));
    });
  }

#if NV_TENSORRT_MAJOR >= 10
  const IDimensionExpr* declareSizeTensor(int32_t, const IDimensionExpr&,
                                          const IDimensionExpr&) override {
    abort();
  }
#endif

  std::list<Expression> expressions_;
};

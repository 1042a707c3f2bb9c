// The messages of onnx.proto, as far as inference needs them. Every string_view points into the
// bytes that were parsed, so those must outlive the result.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace hardtack::onnx {

/// How deep subgraphs and functions may nest.
inline constexpr int max_depth = 64;

using TextPairs = std::vector<std::pair<std::string_view, std::string_view>>;

/// The version of each domain that is imported. The standard operators' domain is "".
using Opsets = std::map<std::string_view, std::int64_t>;

struct TensorProto {
  std::string_view name;
  std::vector<std::int64_t> dims;
  int data_type = 0;

  // The data is in one of these.
  std::optional<std::string_view> raw_data;
  std::vector<float> floats;
  std::vector<double> doubles;
  std::vector<std::int64_t> integers;  ///< int32_data, int64_data or uint64_data.
  bool is_external = false;
  TextPairs external_data;

  /// Set in a SparseTensorProto, whose non-zero elements are in `values`.
  struct Sparse;
  std::shared_ptr<const Sparse> sparse;
};

struct TensorProto::Sparse {
  TensorProto values;
  TensorProto indices;
};

struct ValueInfoProto {
  struct Axis {
    std::int64_t size = -1;  ///< Negative if it is not fixed.
    std::string_view label;
  };

  std::string_view name;
  bool is_optional = false;
  bool is_sequence = false;
  // Of the value itself, or of what the optional or the sequence holds.
  std::string_view kind = "value of no type";  ///< "tensor", "map"...
  int data_type = 0;
  std::optional<std::vector<Axis>> shape;
};

struct GraphProto;

struct AttributeProto {
  enum class Type : std::uint8_t {
    other = 0,
    real = 1,
    integer = 2,
    text = 3,
    tensor = 4,
    graph = 5,
    reals = 6,
    integers = 7,
    texts = 8,
    value_type = 13,
  };

  std::string_view name;
  Type type = Type::other;
  /// In a function: the attribute of the call that this one stands for.
  std::string_view reference;

  float real = 0;
  std::int64_t integer = 0;
  std::string_view text;
  std::vector<float> reals;
  std::vector<std::int64_t> integers;
  std::vector<std::string_view> texts;
  std::shared_ptr<const TensorProto> tensor;
  std::shared_ptr<const GraphProto> graph;
  std::shared_ptr<const ValueInfoProto> value_type;
};

struct NodeProto {
  std::string_view name;  ///< Its first output, if the file gives no name.
  std::string_view op_type;
  std::string_view domain;  ///< Empty for the standard operators.
  std::string_view overload;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<AttributeProto> attributes;
};

struct GraphProto {
  std::string_view name;
  std::string_view doc_string;
  std::vector<NodeProto> nodes;
  std::vector<TensorProto> initializers;
  std::vector<ValueInfoProto> inputs;
  std::vector<ValueInfoProto> outputs;
  std::vector<ValueInfoProto> value_info;  ///< What the exporter says of other tensors.
};

struct FunctionProto {
  std::string_view name;
  std::string_view domain;
  std::string_view overload;
  Opsets opsets;
  std::vector<AttributeProto> defaults;
  GraphProto body;
};

struct ModelProto {
  std::int64_t ir_version = 0;
  Opsets opsets;
  std::string_view producer_name;
  std::string_view producer_version;
  std::string_view domain;
  std::optional<std::int64_t> model_version;
  std::string_view doc_string;
  TextPairs metadata;
  GraphProto graph;
  std::vector<FunctionProto> functions;
};

/// These throw UserError if the bytes are cut short or are something else.
ModelProto parse_model(std::string_view bytes);
TensorProto parse_tensor(std::string_view bytes);
/// Of a SequenceProto or an OptionalProto. It gives nothing for an optional that is absent.
std::optional<std::vector<TensorProto>> parse_tensors(std::string_view bytes, bool is_sequence,
                                                      bool is_optional);

}  // namespace hardtack::onnx

// Protobuf as it lies in the file, for what the parsed messages leave out.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace hardtack::onnx {

struct WireField {
  std::uint32_t number = 0;
  std::string_view whole;    ///< With its tag, so that it can be copied into another message.
  std::string_view content;  ///< Of a text or a message; otherwise empty.
};

/// Throws UserError if the message is damaged.
std::vector<WireField> wire_fields(std::string_view message);

/// The contents of the fields that have this number.
std::vector<std::string_view> repeated_field(std::string_view message, std::uint32_t number);
/// The last of them, which is the one that counts in a field that does not repeat; or nothing.
std::string_view single_field(std::string_view message, std::uint32_t number);

// The numbers of onnx.proto.
namespace model_field {
inline constexpr std::uint32_t ir_version = 1, producer = 2, graph = 7, opset = 8;
}
namespace graph_field {
inline constexpr std::uint32_t node = 1, name = 2, initializer = 5, input = 11, output = 12,
                               value_info = 13, sparse_initializer = 15;
}
namespace node_field {
inline constexpr std::uint32_t input = 1, output = 2, name = 3, op_type = 4, attribute = 5,
                               domain = 7, metadata = 9;
}
namespace pair_field {
inline constexpr std::uint32_t key = 1, value = 2;
}

}  // namespace hardtack::onnx

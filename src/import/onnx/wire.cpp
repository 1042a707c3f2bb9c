#include "import/onnx/wire.h"

#include <protozero/pbf_reader.hpp>

#include "support/error.h"

namespace hardtack::onnx {

std::vector<WireField> wire_fields(std::string_view message) {
  std::vector<WireField> fields;
  protozero::pbf_reader reader(message.data(), message.size());
  try {
    for (std::string_view rest = message; reader.next();) {
      WireField& field = fields.emplace_back();
      field.number = reader.tag();
      if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view content = reader.get_view();
        field.content = {content.data(), content.size()};
      } else {
        reader.skip();
      }
      field.whole = rest.substr(0, rest.size() - reader.length());
      rest.remove_prefix(field.whole.size());
    }
  } catch (const protozero::exception&) {
    throw UserError("the ONNX model is damaged").with_hint("download, copy or export it again");
  }
  return fields;
}

std::vector<std::string_view> repeated_field(std::string_view message, std::uint32_t number) {
  std::vector<std::string_view> contents;
  for (const WireField& field : wire_fields(message)) {
    if (field.number == number) contents.push_back(field.content);
  }
  return contents;
}

std::string_view single_field(std::string_view message, std::uint32_t number) {
  const std::vector<std::string_view> contents = repeated_field(message, number);
  return contents.empty() ? std::string_view() : contents.back();
}

}  // namespace hardtack::onnx

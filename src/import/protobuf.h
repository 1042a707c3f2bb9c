#pragma once

#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

namespace hardtack {

/// Walks the fields of one message. Unlike a bare pbf_reader, it checks each field's wire type.
/// Damage throws protozero::exception.
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) {}

  bool next() { return reader_.next(); }
  std::uint32_t number() const { return reader_.tag(); }
  void skip() { reader_.skip(); }

  std::int64_t integer() { return expect(pbf_wire_type::varint).get_int64(); }
  float real() { return expect(pbf_wire_type::fixed32).get_float(); }
  double double_real() { return expect(pbf_wire_type::fixed64).get_double(); }
  std::string_view bytes() {
    const auto view = expect(pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // A repeated number may be packed or not.
  void append_to(std::vector<std::int64_t>& values) {
    if (!is_packed()) return values.push_back(integer());
    const std::string_view packed = bytes();
    const char* const end = packed.data() + packed.size();
    for (const char* at = packed.data(); at != end;) {
      values.push_back(static_cast<std::int64_t>(protozero::decode_varint(&at, end)));
    }
  }
  void append_to(std::vector<float>& values) {
    if (!is_packed()) return values.push_back(real());
    for (const float value : reader_.get_packed_float()) values.push_back(value);
  }
  void append_to(std::vector<double>& values) {
    if (!is_packed()) return values.push_back(double_real());
    for (const double value : reader_.get_packed_double()) values.push_back(value);
  }

 private:
  using pbf_wire_type = protozero::pbf_wire_type;

  bool is_packed() const { return reader_.wire_type() == pbf_wire_type::length_delimited; }

  protozero::pbf_reader& expect(pbf_wire_type type) {
    if (reader_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
    return reader_;
  }

  protozero::pbf_reader reader_;
};

}  // namespace hardtack

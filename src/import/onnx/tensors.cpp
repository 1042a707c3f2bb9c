#include "import/onnx/tensors.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "import/limits.h"
#include "import/mapped_tensor.h"
#include "support/parse_number.h"

namespace hardtack::onnx {
namespace {

namespace fs = std::filesystem;

static_assert(std::endian::native == std::endian::little, "ONNX data is little-endian");

UserError damaged(UserError error) {
  return std::move(error).with_hint("the file is damaged: export it again");
}

std::string describe_type(std::int64_t number) {
  static const std::map<std::int64_t, std::string_view> names = {
      {0, "undefined"}, {8, "string"}, {14, "complex64"}, {15, "complex128"}};
  const auto found = names.find(number);
  return found == names.end() ? fmt::format("number {}", number) : std::string(found->second);
}

/// The bytes that so many elements fill in a file, where narrow types are packed.
std::int64_t packed_size(std::int64_t count, DType dtype) {
  return (count * bit_width(dtype) + 7) / 8;
}

/// The elements are one stream of bits, from the lowest bit of the first byte on.
Tensor unpack(DType dtype, int width, const Extents& extents, std::string_view bytes) {
  Tensor tensor(dtype, extents);
  unsigned pending = 0;
  int pending_bits = 0;
  std::size_t next = 0;
  for (std::uint8_t& element : tensor.mutable_elements<std::uint8_t>()) {
    if (pending_bits < width) {
      pending |= unsigned{static_cast<std::uint8_t>(bytes[next++])} << pending_bits;
      pending_bits += 8;
    }
    element = pending & ((1U << width) - 1);
    pending >>= width;
    pending_bits -= width;
  }
  return tensor;
}

/// `bytes` are inside `file`, and are as many as the tensor needs.
Tensor from_bytes(DType dtype, const Extents& extents, std::string_view bytes,
                  const MappedFile& file) {
  if (bit_width(dtype) < 8) return unpack(dtype, bit_width(dtype), extents, bytes);
  return mapped_tensor(dtype, extents, bytes, file);
}

/// Each of int32_data is a byte of the packed data, except that a 6-bit float has one to itself.
Tensor from_narrow_fields(const TensorProto& proto, DType dtype) {
  const DType layout = 8 % bit_width(dtype) == 0 ? dtype : DType::u8;
  const std::int64_t size = packed_size(element_count(proto.dims), layout);
  if (std::ssize(proto.integers) != size) {
    throw damaged(UserError("it has {} bytes, but {}{} needs {}", proto.integers.size(), dtype,
                            to_string(proto.dims), size));
  }
  const std::string bytes(proto.integers.begin(), proto.integers.end());
  return unpack(dtype, bit_width(layout), proto.dims, bytes);
}

/// From float_data, int32_data and their kin.
Tensor from_typed_fields(const TensorProto& proto, DType dtype) {
  if (is_narrow(dtype)) return from_narrow_fields(proto, dtype);
  const auto expect_count = [&](std::int64_t count) {
    if (count == element_count(proto.dims)) return;
    throw damaged(
        UserError("it has {} elements, but its shape is {}", count, to_string(proto.dims)));
  };
  if (dtype == DType::f32) {
    expect_count(std::ssize(proto.floats));
    Tensor tensor(dtype, proto.dims);
    std::copy(proto.floats.begin(), proto.floats.end(), tensor.mutable_elements<float>().begin());
    return tensor;
  }
  if (dtype == DType::f64) {
    expect_count(std::ssize(proto.doubles));
    return Tensor::from_doubles(dtype, proto.dims, proto.doubles);
  }
  expect_count(std::ssize(proto.integers));
  if (!is_storage_only(dtype)) return Tensor::from_integers(dtype, proto.dims, proto.integers);
  // The 16-bit floats are given as their bits.
  Tensor tensor(dtype, proto.dims);
  std::copy(proto.integers.begin(), proto.integers.end(),
            tensor.mutable_elements<std::uint16_t>().begin());
  return tensor;
}

std::optional<std::string_view> external_field(const TensorProto& proto, std::string_view key) {
  for (const auto& [name, value] : proto.external_data) {
    if (name == key) return value;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> external_number(const TensorProto& proto, std::string_view key) {
  const std::optional<std::string_view> text = external_field(proto, key);
  if (!text) return std::nullopt;
  const auto number = parse_number<std::uint64_t>(*text);
  if (!number) {
    throw damaged(UserError("the {} of its external data is '{}', not a size", key, *text));
  }
  return number;
}

bool is_inside(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first ==
         folder.end();
}

}  // namespace

DType supported_dtype(std::int64_t number) {
  const bool is_small = number == static_cast<std::uint8_t>(number);
  if (const auto dtype = dtype_from_number(is_small ? static_cast<int>(number) : 0)) return *dtype;
  throw UserError("the type {} is not supported", describe_type(number))
      .with_hint("use bool, an integer or a real float, or cut that part off with --from or --to");
}

DType element_dtype(const ValueInfoProto& value) {
  if (value.kind == "tensor") return supported_dtype(value.data_type);
  throw UserError("only tensors, and sequences and optionals of them, are supported, not a {}",
                  value.kind)
      .with_hint("export the model with a tensor in its place");
}

TensorReader::TensorReader(fs::path path, MappedFile file) {
  add_file(std::move(path), std::move(file));
}

void TensorReader::add_file(fs::path path, MappedFile file) {
  sources_.push_back({std::move(path), std::move(file)});
}

const TensorReader::Source& TensorReader::source_of(std::string_view text) const {
  const std::less_equal<> precedes;
  for (const Source& source : sources_) {
    const char* start = source.file.text().data();
    if (precedes(start, text.data()) && precedes(text.data(), start + source.file.size())) {
      return source;
    }
  }
  HT_UNREACHABLE();
}

Tensor TensorReader::read(const TensorProto& proto) {
  if (const auto found = tensors_.find(&proto); found != tensors_.end()) return found->second;
  try {
    return tensors_[&proto] = decode(proto);
  } catch (Error& error) {
    error.add_context(fmt::format("tensor '{}'", proto.name));
    throw;
  }
}

Tensor TensorReader::decode(const TensorProto& proto) {
  const DType dtype = supported_dtype(proto.data_type);
  if (std::ssize(proto.dims) > max_rank) {
    throw UserError("its rank is {}, and the limit is {}", proto.dims.size(), max_rank)
        .with_hint("join some of its axes");
  }
  if (std::any_of(proto.dims.begin(), proto.dims.end(), [](auto size) { return size < 0; })) {
    throw damaged(UserError("its shape is {}", to_string(proto.dims)));
  }
  const std::int64_t count = element_count(proto.dims);
  const auto width = static_cast<std::int64_t>(size_of(dtype));
  if (count > (max_weight_bytes - total_bytes_) / width) throw too_many_weights();
  total_bytes_ += count * width;
  const std::int64_t size = packed_size(count, dtype);

  if (proto.sparse) return decode_sparse(proto, dtype);
  if (proto.is_external) return decode_external(proto, dtype, size);
  if (!proto.raw_data) return from_typed_fields(proto, dtype);
  if (std::ssize(*proto.raw_data) != size) {
    throw damaged(UserError("it has {} bytes, but {}{} needs {}", proto.raw_data->size(), dtype,
                            to_string(proto.dims), size));
  }
  return from_bytes(dtype, proto.dims, *proto.raw_data, source_of(*proto.raw_data).file);
}

fs::path TensorReader::external_file(const TensorProto& proto) const {
  const std::string_view location = external_field(proto, "location").value_or("");
  if (location.empty() || location.find('\0') != std::string_view::npos) {
    throw damaged(UserError("its external data has no valid location"));
  }
  const auto outside = [&] {
    return UserError("the external data '{}' is outside the model's folder", location)
        .with_hint(
            "a model may read only its own folder: put the data there, not behind a link, and "
            "give its location as a relative path");
  };
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.is_absolute() || *relative.begin() == "..") throw outside();

  const fs::path& model = source_of(location).path;
  const fs::path folder = fs::absolute(model).parent_path();
  std::error_code error;
  fs::path target = fs::canonical(folder / relative, error);
  if (error) {
    throw UserError("the external data '{}' is missing", location)
        .with_hint("the weights are in a file of their own: copy it to {}",
                   (folder / relative).string());
  }
  // In Hugging Face's cache, the model and its data are both links into one folder of blobs.
  const bool is_beside_real_model =
      target.parent_path() == fs::canonical(model, error).parent_path();
  if (!is_inside(target, fs::canonical(folder, error)) && !is_beside_real_model) throw outside();
  if (!fs::is_regular_file(target, error)) {
    throw damaged(UserError("the external data '{}' is not a file", location));
  }
  return target;
}

Tensor TensorReader::decode_external(const TensorProto& proto, DType dtype, std::int64_t size) {
  const fs::path path = external_file(proto);
  const MappedFile& file = external_files_.try_emplace(path, path).first->second;
  const std::string_view location = external_field(proto, "location").value_or("");
  const std::uint64_t offset = external_number(proto, "offset").value_or(0);
  const std::uint64_t length = external_number(proto, "length").value_or(size);
  if (length != static_cast<std::uint64_t>(size)) {
    throw damaged(UserError("its external data has {} bytes, but {}{} needs {}", length, dtype,
                            to_string(proto.dims), size));
  }
  if (file.text().starts_with("version https://git-lfs")) {
    throw UserError("the external data '{}' is a Git LFS pointer", location)
        .with_hint("fetch the file that it stands for with `git lfs pull`");
  }
  if (offset > file.size() || length > file.size() - offset) {
    throw UserError("the external data '{}' is too short: it has {} bytes, and {} are needed at {}",
                    location, file.size(), length, offset)
        .with_hint("it is truncated or belongs to another model: download or copy it again");
  }
  return from_bytes(dtype, proto.dims, file.text().substr(offset, length), file);
}

Tensor TensorReader::decode_sparse(const TensorProto& proto, DType dtype) {
  const Tensor values = decode(proto.sparse->values);
  const Tensor indices = decode(proto.sparse->indices);
  // An index is a position in row-major order, or one coordinate for each axis.
  const Extents bounds = indices.rank() == 2 ? proto.dims : Extents{element_count(proto.dims)};
  if (indices.size() != values.size() * std::ssize(bounds)) {
    throw damaged(UserError("it has {} values, but indices of shape {}", values.size(),
                            to_string(indices.extents())));
  }
  Tensor dense(dtype, proto.dims);
  const std::size_t width = size_of(dtype);
  for (std::int64_t i = 0, next = 0; i < values.size(); ++i) {
    std::int64_t position = 0;
    for (const std::int64_t bound : bounds) {
      const std::int64_t index = indices.integer_at(next++);
      if (index < 0 || index >= bound) {
        throw damaged(UserError("its index {} is outside {}", index, to_string(proto.dims)));
      }
      position = position * bound + index;
    }
    std::memcpy(&dense.mutable_bytes()[position * width], &values.bytes()[i * width], width);
  }
  return dense;
}

}  // namespace hardtack::onnx

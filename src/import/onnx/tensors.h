#pragma once

#include <filesystem>
#include <map>
#include <vector>

#include "import/onnx/proto.h"
#include "ir/tensor.h"
#include "support/files.h"

namespace hardtack::onnx {

/// The type that a TensorProto.DataType names. Throws UserError if we lack it.
DType supported_dtype(std::int64_t number);
/// That of the tensors which a value is or holds. Throws UserError for any other kind of value.
DType element_dtype(const ValueInfoProto& value);

/// Turns the TensorProtos of a model into tensors. Aligned data stays in the file's mapping.
class TensorReader {
 public:
  TensorReader(std::filesystem::path path, MappedFile file);

  /// Lets it read the tensors of another file too.
  void add_file(std::filesystem::path path, MappedFile file);

  /// Throws UserError, naming the tensor, if its data does not fit its type and shape.
  Tensor read(const TensorProto& proto);

  /// The file that holds an external tensor. Throws UserError if that is missing, or is outside
  /// the model's folder.
  std::filesystem::path external_file(const TensorProto& proto) const;

 private:
  struct Source {
    std::filesystem::path path;
    MappedFile file;
  };

  /// The file that this piece of a proto points into.
  const Source& source_of(std::string_view text) const;
  Tensor decode(const TensorProto& proto);
  Tensor decode_external(const TensorProto& proto, DType dtype, std::int64_t size);
  Tensor decode_sparse(const TensorProto& proto, DType dtype);

  std::vector<Source> sources_;
  std::map<std::filesystem::path, MappedFile> external_files_;
  /// Each tensor is decoded, and counted, once.
  std::map<const TensorProto*, Tensor> tensors_;
  std::int64_t total_bytes_ = 0;
};

}  // namespace hardtack::onnx

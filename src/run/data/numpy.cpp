#include "run/data/numpy.h"

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <utility>

#include "runtime/program/npz.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

void check(bool succeeded, const ht_failure& failure) {
  if (succeeded) return;
  const char* message = failure.message.chars;
  const char* hint = failure.hint.chars;
  if (failure.status == HT_EXIT_USER) throw UserError("{}", message).with_hint("{}", hint);
  throw EnvironmentError("{}", message).with_hint("{}", hint);
}

/// Takes over the array's memory.
Tensor adopt(ht_array& array) {
  const hardtack_tensor& tensor = array.tensor;
  std::shared_ptr<const std::byte> bytes(
      static_cast<const std::byte*>(tensor.data),
      [array](const std::byte*) mutable { ht_free_array(&array); });
  array.tensor.data = nullptr;
  return {static_cast<DType>(array.type), Extents(tensor.shape, tensor.shape + tensor.rank),
          std::move(bytes)};
}

/// Only for reading, while the tensor lives.
ht_array borrow(const Tensor& tensor) {
  HT_ASSERT(tensor.rank() <= HARDTACK_MAX_RANK);
  ht_array array{.type = static_cast<std::int32_t>(tensor.dtype()),
                 .tensor = {.data = const_cast<std::byte*>(tensor.bytes().data()),
                            .bytes = tensor.bytes().size(),
                            .rank = tensor.rank()}};
  std::copy(tensor.extents().begin(), tensor.extents().end(), array.tensor.shape);
  return array;
}

/// Holds back an exception, which must not pass through C, until commit().
class FileSink {
 public:
  explicit FileSink(const fs::path& path) : file_(path) {}

  ht_sink sink() { return {write, this}; }

  void commit() {
    if (error_) std::rethrow_exception(error_);
    file_.commit();
  }

 private:
  static void write(void* context, const void* bytes, std::size_t count) {
    auto& self = *static_cast<FileSink*>(context);
    if (self.error_) return;
    try {
      self.file_.write({static_cast<const std::byte*>(bytes), count});
    } catch (...) {
      self.error_ = std::current_exception();
    }
  }

  AtomicFile file_;
  std::exception_ptr error_;
};

}  // namespace

Tensor read_npy(const fs::path& path) {
  const MappedFile file(path);
  ht_array array{};
  ht_failure failure{};
  check(ht_read_npy(file.bytes().data(), file.size(), &array, &failure), failure);
  return adopt(array);
}

NamedTensors read_npz(const fs::path& path) {
  const MappedFile file(path);
  ht_npz npz{};
  ht_failure failure{};
  check(ht_read_npz(file.bytes().data(), file.size(), &npz, &failure), failure);
  const std::unique_ptr<ht_npz, void (*)(ht_npz*)> owner(&npz, ht_free_npz);
  NamedTensors tensors;
  for (ht_named_array& entry : std::span(npz.entries, npz.count)) {
    tensors.push_back({entry.name, adopt(entry.array)});
  }
  return tensors;
}

void write_npy(const fs::path& path, const Tensor& tensor) {
  const ht_array array = borrow(tensor);
  FileSink file(path);
  ht_failure failure{};
  check(ht_write_npy(&array, file.sink(), &failure), failure);
  file.commit();
}

void write_npz(const fs::path& path, const NamedTensors& tensors) {
  std::vector<const char*> names;
  std::vector<ht_array> arrays;
  for (const NamedTensor& named : tensors) {
    names.push_back(named.name.c_str());
    arrays.push_back(borrow(named.tensor));
  }
  FileSink file(path);
  ht_failure failure{};
  check(ht_write_npz(names.data(), arrays.data(), arrays.size(), file.sink(), &failure), failure);
  file.commit();
}

Tensor convert_tensor(const Tensor& tensor, DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  const ht_array from = borrow(tensor);
  ht_array to{};
  ht_failure failure{};
  check(ht_convert_array(&from, static_cast<std::int32_t>(dtype), &to, &failure), failure);
  return adopt(to);
}

}  // namespace hardtack

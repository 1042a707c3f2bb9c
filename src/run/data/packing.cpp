#include "run/data/packing.h"

#include <algorithm>

namespace hardtack {
namespace {

constexpr std::int64_t row_length = 1 + max_rank;

}  // namespace

std::string element_name(const std::string& name, PortKind kind, std::size_t position) {
  return is_sequence(kind) ? fmt::format("{}.{}", name, position) : name;
}

void append_packed(NamedTensors& tensors, const std::string& name, PortKind kind, DType dtype,
                   const Contents& contents) {
  const std::vector<Tensor> held = contents.value_or(std::vector<Tensor>());
  std::int64_t total = 0;
  for (const Tensor& tensor : held) total += tensor.size();
  Tensor elements(dtype, {total});
  Tensor shapes(DType::i64, {contents ? std::ssize(held) : 1, row_length});

  auto next = elements.mutable_bytes().begin();
  auto row = shapes.mutable_elements<std::int64_t>().begin();
  if (!contents) *row = absent_rank;
  for (const Tensor& tensor : held) {
    HT_ASSERT(tensor.dtype() == dtype);
    if (tensor.rank() > max_rank) {
      throw UserError("\"{}\" holds a tensor of rank {}, and the limit is {}", name, tensor.rank(),
                      max_rank);
    }
    next = std::ranges::copy(tensor.bytes(), next).out;
    *row = tensor.rank();
    std::ranges::copy(tensor.extents(), row + 1);
    row += row_length;
  }
  tensors.push_back({name, elements, kind});
  tensors.push_back({name + ".shapes", shapes, PortKind::shapes});
}

Contents contents_at(NamedTensors::const_iterator first) {
  const Tensor& elements = first[0].tensor;
  const std::span<const std::int64_t> table = first[1].tensor.elements<std::int64_t>();
  std::span<const std::byte> rest = elements.bytes();
  std::vector<Tensor> held;
  for (auto row = table.begin(); row != table.end(); row += row_length) {
    if (*row == absent_rank) return std::nullopt;
    Tensor& tensor = held.emplace_back(elements.dtype(), Extents(row + 1, row + 1 + *row));
    const std::size_t bytes = tensor.bytes().size();
    HT_ASSERT(bytes <= rest.size());
    std::ranges::copy(rest.first(bytes), tensor.mutable_bytes().begin());
    rest = rest.subspan(bytes);
  }
  return held;
}

NamedTensors unpacked(const NamedTensors& tensors) {
  NamedTensors plain;
  for (auto each = tensors.begin(); each != tensors.end(); ++each) {
    if (each->kind == PortKind::tensor) plain.push_back(*each);
    if (!is_packed(each->kind)) continue;
    std::size_t position = 0;
    for (const Tensor& tensor : contents_at(each).value_or(std::vector<Tensor>())) {
      plain.push_back({element_name(each->name, each->kind, position++), tensor});
    }
  }
  return plain;
}

}  // namespace hardtack

#include "kernel/kernel.h"

#include <algorithm>

#include "support/overloaded.h"

namespace hardtack::kernel {

Ref Kernel::add(Statement statement) {
  statements.push_back(std::move(statement));
  return static_cast<Ref>(statements.size()) - 1;
}

Block flatten(const Kernel& kernel, const Block& block) {
  Block all;
  for (const Ref ref : block) {
    all.push_back(ref);
    if (const auto* loop = kernel[ref].as<Loop>()) {
      const Block inner = flatten(kernel, loop->body);
      all.insert(all.end(), inner.begin(), inner.end());
    }
  }
  return all;
}

Block loops_in(const Kernel& kernel, const Block& block) {
  Block loops;
  std::copy_if(block.begin(), block.end(), std::back_inserter(loops),
               [&](Ref ref) { return kernel[ref].as<Loop>() != nullptr; });
  return loops;
}

std::vector<Dim*> dims_of(Statement& statement) {
  using Dims = std::vector<Dim*>;
  const Overloaded find = {
      [](IndexValue& s) { return Dims{&s.value}; },
      [](Load& s) { return Dims{&s.from.address}; },
      [](Store& s) { return Dims{&s.to.address}; },
      [](Let& s) { return Dims{&s.value}; },
      [](Preload& s) { return Dims{&s.from.address}; },
      [](Preloaded& s) { return Dims{&s.turn}; },
      [](Leave& s) {
        return Dims{&s.index, &s.limit};
      },
      [](StoreInOrder& s) {
        return Dims{&s.store.to.address, &s.count};
      },
      [](Loop& s) {
        return Dims{&s.begin, &s.end};
      },
      [](Sort& s) {
        return Dims{&s.keys.address,    &s.key_stride, &s.positions.address,
                    &s.position_stride, &s.count,      &s.wanted};
      },
      [](auto&) { return Dims{}; },
  };
  return std::visit(find, statement.op);
}

std::vector<Dim> dims_of(const Statement& statement) {
  std::vector<Dim> dims;
  for (const Dim* dim : dims_of(const_cast<Statement&>(statement))) dims.push_back(*dim);
  return dims;
}

Access* access_of(Statement& statement) {
  if (auto* load = statement.as<Load>()) return &load->from;
  if (auto* store = statement.as<Store>()) return &store->to;
  return nullptr;
}

}  // namespace hardtack::kernel

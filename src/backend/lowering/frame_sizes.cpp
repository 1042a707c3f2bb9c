#include "backend/lowering/frame_sizes.h"

#include <fmt/format.h>

#include <utility>

#include "support/text.h"

namespace hardtack::lowering {

FrameSizes::FrameSizes(const plan::Program& program) : program_(program) {
  for (const Dim& dim : program.dims) name(dim);
}

kernel::DimPrinter FrameSizes::printer(std::string checked_by) {
  return {[this](const Dim& atom) { return name(atom); }, std::move(checked_by)};
}

std::optional<std::string> FrameSizes::name(const Dim& atom) {
  if (atom == program_.threads) return "f->call.threads";
  if (atom == program_.state_room) return "f->call.state_room";
  if (const auto known = names_.find(atom); known != names_.end()) return known->second;
  if (!atom.is_symbol() && !program_.is_known_at_entry(atom)) return std::nullopt;

  const std::string definition =
      atom.is_symbol() ? "" : printer("&f->call").definition(*atom.as_atom());
  const std::string& label = atom.as_atom()->label;
  fields.push_back(fmt::format("{}_{}", label.empty() ? "size" : c_identifier(label.substr(0, 32)),
                               fields.size()));
  if (!atom.is_symbol())
    definitions.push_back(fmt::format("f->{} = {};", fields.back(), definition));
  return names_[atom] = "f->" + fields.back();
}

}  // namespace hardtack::lowering

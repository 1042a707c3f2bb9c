// What a program that was written for Glow sees of a model: names, sizes and offsets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "package/package.h"

namespace hardtack::glow {

/// An input or an output.
struct Placeholder {
  std::string name;
  std::string type;  ///< For people.
  bool is_input = false;
  std::int64_t elements = 0;
  std::int64_t bytes = 0;
  std::int64_t offset = 0;  ///< In the mutable area.
};

/// All its names are C identifiers, and all its sizes multiples of the alignment.
struct Bundle {
  Api api = Api::static_macros;
  std::string name;
  std::string entry;
  std::vector<Placeholder> placeholders;   ///< Without the inputs that no node reads.
  std::vector<std::int64_t> port_offsets;  ///< Of all the model's inputs, and then its outputs.
  std::int64_t constant_bytes = 0;
  std::int64_t mutable_bytes = 0;
  std::int64_t activation_bytes = 0;

  std::string config() const { return name + "_config"; }
};

/// Throws UserError for a model whose memory has no fixed size.
Bundle describe_bundle(const ModelFiles& model, const Target& target, const BundleOptions& options);

std::string print_header(const Bundle& bundle);

/// The names that print_entry() exports begin with this, so that none can clash with the model's
/// own code. It is to be taken off in the object.
inline constexpr std::string_view export_prefix = "ht_glow_export_";

/// C that includes the model's source and adds the entry function and, if need be, the table.
std::string print_entry(const Bundle& bundle, const ModelFiles& model, const Target& target);

}  // namespace hardtack::glow

// Object files for bpfel. They may be anyone's, so nothing in them is trusted.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace hardtack::sbpf {

/// Its addend is in the bytes that it changes, which lie within their section.
struct Relocation {
  enum class Kind : std::uint8_t { wide_load, pointer, call };

  Kind kind = Kind::pointer;
  std::uint64_t offset = 0;
  std::size_t symbol = 0;  ///< One of the object's.
};

struct Section {
  enum class Kind : std::uint8_t { unloaded, text, constant, writable };

  Kind kind = Kind::unloaded;
  std::string name;
  std::span<const std::byte> bytes;  ///< Of text and constants. Text is whole instructions.
  std::uint64_t alignment = 1;
  std::vector<Relocation> relocations;
};

struct ObjectSymbol {
  enum class Binding : std::uint8_t { local, weak, global };

  std::string name;  ///< Empty if it stands for its section.
  Binding binding = Binding::local;
  std::optional<std::size_t> section;  ///< One of the object's, unless it is undefined.
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

struct Object {
  std::string name;  ///< For messages.
  std::vector<Section> sections;
  std::vector<ObjectSymbol> symbols;

  /// For messages: the function or variable that holds this byte, or else the section.
  std::string name_at(std::size_t section, std::uint64_t offset) const;
};

/// The result refers to `file`. Throws UserError if it is damaged, or is for another machine.
Object read_object(std::string name, std::span<const std::byte> file);

}  // namespace hardtack::sbpf

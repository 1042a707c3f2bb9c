#include "toolchain/sbpf/link.h"

#include <algorithm>
#include <cstring>

#include "support/error.h"
#include "support/files.h"
#include "support/rounding.h"
#include "support/text.h"
#include "toolchain/sbpf/check_code.h"
#include "toolchain/sbpf/object.h"
#include "toolchain/sbpf/system_calls.h"

namespace hardtack::sbpf {
namespace {

using Binding = ObjectSymbol::Binding;

constexpr std::string_view entry_name = "entrypoint";
constexpr std::size_t word_bytes = 8;

Object object_of(std::span<const Blob> blobs) {
  Object object{.name = "the linked data"};
  for (const Blob& blob : blobs) {
    object.symbols.push_back({.name = blob.symbol,
                              .binding = Binding::global,
                              .section = object.sections.size(),
                              .bytes = blob.bytes.size()});
    object.sections.push_back({.kind = Section::Kind::constant,
                               .name = blob.symbol,
                               .bytes = blob.bytes,
                               .alignment = word_bytes});
  }
  return object;
}

/// The numbers of an object and of one of its sections. They sort in the order of the input.
using SectionId = std::pair<std::size_t, std::size_t>;

struct Definition {
  SectionId section;
  const ObjectSymbol* symbol = nullptr;
};

class Linker {
 public:
  explicit Linker(std::span<const Object> objects) : objects_(objects) {}

  Program link() && {
    collect_globals();
    const Definition entry = find_entry();
    keep_what_is_reached(entry);
    lay_out();
    for (const auto& [id, address] : addresses_) {
      for (const Relocation& relocation : section(id).relocations) relocate(id, relocation);
      if (section(id).kind == Section::Kind::text) check_code(id);
    }
    program_.entry = address_of(entry);
    list_symbols();
    return std::move(program_);
  }

 private:
  const Section& section(SectionId id) const { return objects_[id.first].sections[id.second]; }

  std::string place(SectionId id, std::uint64_t offset) const {
    const Object& object = objects_[id.first];
    return fmt::format("'{}' in {}", object.name_at(id.second, offset), object.name);
  }

  void collect_globals() {
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      for (const ObjectSymbol& symbol : objects_[i].symbols) {
        if (symbol.binding == Binding::local || !symbol.section) continue;
        const Definition definition{{i, *symbol.section}, &symbol};
        const auto [earlier, is_new] = globals_.try_emplace(symbol.name, definition);
        if (is_new || symbol.binding == Binding::weak) continue;
        if (earlier->second.symbol->binding == Binding::global) {
          throw UserError("'{}' is defined both in {} and in {}", printable(symbol.name),
                          objects_[earlier->second.section.first].name, objects_[i].name)
              .with_hint("give each file once, and make one of the two static or rename it");
        }
        earlier->second = definition;
      }
    }
  }

  Definition find_entry() const {
    const auto found = globals_.find(entry_name);
    if (found == globals_.end() || !is_function(found->second)) {
      throw UserError("no file defines the function '{}'", entry_name)
          .with_hint("a program starts at `uint64_t {}(uint8_t* input)`", entry_name);
    }
    return found->second;
  }

  bool is_function(const Definition& definition) const {
    const Section& home = section(definition.section);
    const std::uint64_t offset = definition.symbol->offset;
    return home.kind == Section::Kind::text && offset % word_bytes == 0 &&
           offset < home.bytes.size();
  }

  const ObjectSymbol& symbol_of(SectionId id, const Relocation& relocation) const {
    return objects_[id.first].symbols[relocation.symbol];
  }

  std::optional<Definition> resolve(SectionId id, const Relocation& relocation) const {
    const ObjectSymbol& symbol = symbol_of(id, relocation);
    if (symbol.binding == Binding::local) {
      if (!symbol.section) return std::nullopt;
      return Definition{{id.first, *symbol.section}, &symbol};
    }
    const auto found = globals_.find(symbol.name);
    return found != globals_.end() ? std::optional(found->second) : std::nullopt;
  }

  void keep_what_is_reached(const Definition& entry) {
    std::map<std::string, std::string> undefined;  // With the first user of each.
    std::vector<SectionId> pending = {entry.section};
    while (!pending.empty()) {
      const SectionId id = pending.back();
      pending.pop_back();
      if (!addresses_.try_emplace(id).second) continue;
      for (const Relocation& relocation : section(id).relocations) {
        const std::string& name = symbol_of(id, relocation).name;
        if (const std::optional<Definition> target = resolve(id, relocation)) {
          check_use(id, relocation, *target);
          pending.push_back(target->section);
        } else if (relocation.kind != Relocation::Kind::call || !is_system_call(name)) {
          if (!undefined.contains(name)) undefined[name] = place(id, relocation.offset);
        }
      }
    }
    if (undefined.empty()) return;
    std::string message = "some symbols are not defined:";
    for (const auto& [name, user] : undefined)
      message += fmt::format("\n'{}', used by {}", printable(name), user);
    throw UserError("{}", message)
        .with_hint("add the files that define them; a program has system calls, but no C library");
  }

  void check_use(SectionId user, const Relocation& relocation, const Definition& target) const {
    const auto refuse = [&](std::string_view why) {
      return UserError("{} uses {}, which {}", place(user, relocation.offset),
                       place(target.section, target.symbol->offset), why);
    };
    const Section::Kind kind = section(target.section).kind;
    if (kind == Section::Kind::writable) {
      throw refuse("is writable, and a program can have no writable data")
          .with_hint("make it const, or keep it on the stack, in the heap or in an account");
    }
    if (kind == Section::Kind::unloaded)
      throw refuse("is in a section that is not loaded").with_hint("compile it again");
    if (relocation.kind == Relocation::Kind::call && !is_function(target))
      throw refuse("is not a function").with_hint("declare it as it is defined");
  }

  void lay_out() {
    std::vector<std::byte>& data = program_.data;
    data.resize(word_bytes);
    for (auto& [id, address] : addresses_) {
      const Section& kept = section(id);
      if (kept.kind == Section::Kind::text) {
        address = text_address + program_.text.size() * word_bytes;
        program_.text.resize(program_.text.size() + kept.bytes.size() / word_bytes);
      } else {
        address = data_address + round_up(std::ssize(data), std::int64_t(kept.alignment));
        data.resize(address - data_address + kept.bytes.size());
      }
      std::ranges::copy(kept.bytes, byte_at(address));
    }
    data.resize(round_up(std::ssize(data), word_bytes));
  }

  static std::size_t slot_at(std::uint64_t address) {
    return (address - text_address) / word_bytes;
  }

  std::byte* byte_at(std::uint64_t address) {
    if (address < text_address) return program_.data.data() + (address - data_address);
    return reinterpret_cast<std::byte*>(program_.text.data() + slot_at(address));
  }

  std::uint64_t address_of(const Definition& definition) const {
    return addresses_.at(definition.section) + definition.symbol->offset;
  }

  void relocate(SectionId id, const Relocation& relocation) {
    const std::uint64_t site = addresses_.at(id) + relocation.offset;
    const std::optional<Definition> target = resolve(id, relocation);
    if (!target) {
      const std::uint32_t number = system_call_number(symbol_of(id, relocation).name);
      program_.text[slot_at(site)] = {.opcode = opcode::call,
                                      .source = call_to_system,
                                      .immediate = static_cast<std::int32_t>(number)};
      return;
    }
    switch (relocation.kind) {
      case Relocation::Kind::pointer: add_to_pointer(site, address_of(*target)); break;
      case Relocation::Kind::wide_load: add_to_wide_load(site, address_of(*target)); break;
      case Relocation::Kind::call: aim_call(site, address_of(*target)); break;
    }
  }

  void add_to_pointer(std::uint64_t site, std::uint64_t address) {
    std::uint64_t pointer = 0;
    std::memcpy(&pointer, byte_at(site), sizeof(pointer));
    pointer += address;
    std::memcpy(byte_at(site), &pointer, sizeof(pointer));
  }

  void add_to_wide_load(std::uint64_t site, std::uint64_t address) {
    Instruction& lower = program_.text[slot_at(site)];
    Instruction& upper = program_.text[slot_at(site) + 1];
    const std::uint64_t value = address + lower.immediate;
    lower.immediate = static_cast<std::int32_t>(value);
    upper.immediate = static_cast<std::int32_t>(value >> 32);
  }

  // The object's immediate leads from just after the symbol.
  void aim_call(std::uint64_t site, std::uint64_t address) {
    Instruction& call = program_.text[slot_at(site)];
    call.source = call_within_program;
    call.immediate = static_cast<std::int32_t>(slot_at(address) + call.immediate - slot_at(site));
  }

  void check_code(SectionId id) const {
    const std::size_t begin = slot_at(addresses_.at(id));
    const std::size_t end = begin + section(id).bytes.size() / word_bytes;
    if (const std::optional<CodeFault> fault = find_fault(program_.text, begin, end)) {
      throw UserError("{} {}", place(id, (fault->slot - begin) * word_bytes), fault->what)
          .with_hint("{}", fault->cure);
    }
  }

  void list_symbols() {
    const auto list = [&](const Definition& definition) {
      const ObjectSymbol& symbol = *definition.symbol;
      if (symbol.name.empty() || !addresses_.contains(definition.section)) return;
      program_.symbols.try_emplace(symbol.name, Symbol{address_of(definition), symbol.bytes});
    };
    for (const auto& [name, definition] : globals_) list(definition);
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      for (const ObjectSymbol& symbol : objects_[i].symbols) {
        if (symbol.section && symbol.bytes > 0) list({{i, *symbol.section}, &symbol});
      }
    }
  }

  std::span<const Object> objects_;
  std::map<std::string, Definition, std::less<>> globals_;
  std::map<SectionId, std::uint64_t> addresses_;  ///< Of the sections that are kept.
  Program program_;
};

}  // namespace

Program link(std::span<const std::filesystem::path> files, std::span<const Blob> blobs) {
  std::vector<MappedFile> mapped;
  std::vector<Object> objects;
  for (const std::filesystem::path& file : files) {
    mapped.emplace_back(file);
    objects.push_back(read_object(printable(file.filename().string()), mapped.back().bytes()));
  }
  objects.push_back(object_of(blobs));
  return Linker(objects).link();
}

}  // namespace hardtack::sbpf

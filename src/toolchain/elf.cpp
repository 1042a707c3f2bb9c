#include "toolchain/elf.h"

#include <elf.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <vector>

#include "support/error.h"
#include "support/files.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

struct Elf32 {
  using Header = Elf32_Ehdr;
  using Section = Elf32_Shdr;
  using Symbol = Elf32_Sym;
  using Rel = Elf32_Rel;
  using Rela = Elf32_Rela;
  static constexpr int relocation_type_bits = 8;
};

struct Elf64 {
  using Header = Elf64_Ehdr;
  using Section = Elf64_Shdr;
  using Symbol = Elf64_Sym;
  using Rel = Elf64_Rel;
  using Rela = Elf64_Rela;
  static constexpr int relocation_type_bits = 32;
};

/// It reads and rewrites only the tables, in place, since the rest may be gigabytes of weights.
template <typename Elf>
class Object {
 public:
  explicit Object(const fs::path& path)
      : path_(path), file_(path, std::ios::in | std::ios::out | std::ios::binary) {
    const auto header = read<typename Elf::Header>(0, sizeof(typename Elf::Header))[0];
    sections_offset_ = header.e_shoff;
    sections_ = read<Section>(sections_offset_, header.e_shnum * sizeof(Section));
    table_ = std::ranges::find(sections_, SHT_SYMTAB, &Section::sh_type) - sections_.begin();
    HT_ASSERT(table_ < sections_.size());
    symbols_ = read<Symbol>(sections_[table_]);
    names_ = read<char>(sections_.at(sections_[table_].sh_link));
  }

  ObjectSymbols symbols() const {
    ObjectSymbols found;
    for (const Symbol& symbol : symbols_) {
      if (is_local(symbol)) continue;
      if (symbol.st_shndx != SHN_UNDEF) {
        found.defined.insert(name_of(symbol));
      } else if (ELF32_ST_BIND(symbol.st_info) != STB_WEAK) {
        found.needed.insert(name_of(symbol));
      }
    }
    found.needed.erase("_GLOBAL_OFFSET_TABLE_");  // The linker makes it.
    return found;
  }

  void localise(const std::set<std::string>& kept) {
    for (Symbol& symbol : symbols_) {
      if (symbol.st_shndx != SHN_UNDEF && !kept.contains(name_of(symbol)))
        symbol.st_info = ELF32_ST_INFO(STB_LOCAL, ELF32_ST_TYPE(symbol.st_info));
    }
    const std::vector<std::size_t> new_numbers = put_locals_first();
    write(sections_[table_].sh_offset, symbols_);
    for (Section& section : sections_) {
      if (section.sh_link != table_) continue;
      if (section.sh_type == SHT_REL) renumber<typename Elf::Rel>(section, new_numbers);
      if (section.sh_type == SHT_RELA) renumber<typename Elf::Rela>(section, new_numbers);
      if (section.sh_type == SHT_GROUP) section.sh_info = new_numbers.at(section.sh_info);
    }
    write(sections_offset_, sections_);
  }

  /// A name is an offset in a table of strings, so it need only start later.
  void remove_prefix(const std::string& prefix) {
    for (Symbol& symbol : symbols_) {
      if (name_of(symbol).starts_with(prefix)) symbol.st_name += prefix.size();
    }
    write(sections_[table_].sh_offset, symbols_);
  }

 private:
  using Section = typename Elf::Section;
  using Symbol = typename Elf::Symbol;

  static bool is_local(const Symbol& symbol) { return ELF32_ST_BIND(symbol.st_info) == STB_LOCAL; }
  std::string name_of(const Symbol& symbol) const { return &names_.at(symbol.st_name); }

  /// ELF demands this order. Gives each symbol's new number by its old one.
  std::vector<std::size_t> put_locals_first() {
    const std::size_t locals = std::ranges::count_if(symbols_, is_local);
    std::size_t next_local = 0;
    std::size_t next_global = locals;
    std::vector<std::size_t> new_numbers;
    std::vector<Symbol> ordered(symbols_.size());
    for (const Symbol& symbol : symbols_) {
      new_numbers.push_back(is_local(symbol) ? next_local++ : next_global++);
      ordered[new_numbers.back()] = symbol;
    }
    symbols_ = std::move(ordered);
    sections_[table_].sh_info = locals;
    return new_numbers;
  }

  template <typename Relocation>
  void renumber(const Section& section, const std::vector<std::size_t>& new_numbers) {
    constexpr int bits = Elf::relocation_type_bits;
    std::vector<Relocation> relocations = read<Relocation>(section);
    for (Relocation& relocation : relocations) {
      const std::uint64_t type = relocation.r_info & ((std::uint64_t{1} << bits) - 1);
      relocation.r_info = std::uint64_t{new_numbers.at(relocation.r_info >> bits)} << bits | type;
    }
    write(section.sh_offset, relocations);
  }

  template <typename Item>
  std::vector<Item> read(std::uint64_t offset, std::size_t bytes) {
    std::vector<Item> items(bytes / sizeof(Item));
    file_.seekg(static_cast<std::streamoff>(offset));
    file_.read(reinterpret_cast<char*>(items.data()), std::ssize(items) * sizeof(Item));
    if (!file_) throw_file_error("read", path_, EIO);
    return items;
  }

  template <typename Item>
  std::vector<Item> read(const Section& section) {
    return read<Item>(section.sh_offset, section.sh_size);
  }

  template <typename Item>
  void write(std::uint64_t offset, const std::vector<Item>& items) {
    file_.seekp(static_cast<std::streamoff>(offset));
    file_.write(reinterpret_cast<const char*>(items.data()), std::ssize(items) * sizeof(Item));
    if (!file_.flush()) throw_file_error("write", path_, EIO);
  }

  fs::path path_;
  std::fstream file_;
  std::uint64_t sections_offset_ = 0;
  std::vector<Section> sections_;
  std::size_t table_ = 0;  ///< The number of the section that holds the symbols.
  std::vector<Symbol> symbols_;
  std::vector<char> names_;
};

int elf_class(const fs::path& object) {
  const MappedFile file(object);
  const std::string_view text = file.text();
  const bool is_elf = text.size() >= EI_NIDENT && text.starts_with(ELFMAG);
  return is_elf && text[EI_DATA] == ELFDATA2LSB ? text[EI_CLASS] : ELFCLASSNONE;
}

}  // namespace

std::optional<ObjectSymbols> read_symbols(const fs::path& object) {
  switch (elf_class(object)) {
    case ELFCLASS32: return Object<Elf32>(object).symbols();
    case ELFCLASS64: return Object<Elf64>(object).symbols();
    default: return std::nullopt;
  }
}

void localise_symbols(const fs::path& object, const std::set<std::string>& kept) {
  switch (elf_class(object)) {
    case ELFCLASS32: Object<Elf32>(object).localise(kept); break;
    case ELFCLASS64: Object<Elf64>(object).localise(kept); break;
    default: HT_UNREACHABLE();
  }
}

void remove_symbol_prefix(const fs::path& object, const std::string& prefix) {
  switch (elf_class(object)) {
    case ELFCLASS32: Object<Elf32>(object).remove_prefix(prefix); break;
    case ELFCLASS64: Object<Elf64>(object).remove_prefix(prefix); break;
    default: HT_UNREACHABLE();
  }
}

}  // namespace hardtack

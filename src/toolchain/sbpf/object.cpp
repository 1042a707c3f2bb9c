#include "toolchain/sbpf/object.h"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "support/error.h"
#include "support/text.h"
#include "toolchain/sbpf/instruction.h"

namespace hardtack::sbpf {
namespace {

using Bytes = std::span<const std::byte>;

constexpr Elf64_Word r_bpf_64_abs64 = 2;  // glibc's <elf.h> lacks it.
constexpr std::uint64_t largest_alignment = 4096;

bool fits(std::uint64_t offset, std::uint64_t bytes, std::uint64_t whole) {
  return offset <= whole && bytes <= whole - offset;
}

Section::Kind kind_of(const Elf64_Shdr& header, std::string_view name) {
  if ((header.sh_flags & SHF_ALLOC) == 0 || name == ".eh_frame") return Section::Kind::unloaded;
  if (header.sh_type == SHT_NOBITS) return Section::Kind::writable;
  if ((header.sh_flags & SHF_EXECINSTR) != 0) return Section::Kind::text;
  // Only a dynamic linker would write there.
  if (name.starts_with(".data.rel.ro")) return Section::Kind::constant;
  return (header.sh_flags & SHF_WRITE) != 0 ? Section::Kind::writable : Section::Kind::constant;
}

class Reader {
 public:
  Reader(std::string name, Bytes file) : object_{.name = std::move(name)}, file_(file) {}

  Object read() && {
    const Elf64_Ehdr header = read_header();
    headers_ = items<Elf64_Shdr>(part(header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)));
    for (const Elf64_Shdr& section : headers_) read_section(section, header.e_shstrndx);
    const auto table = std::ranges::find(headers_, SHT_SYMTAB, &Elf64_Shdr::sh_type);
    require(table != headers_.end(), "it has no table of symbols");
    for (const Elf64_Sym& symbol : items<Elf64_Sym>(contents(*table)))
      read_symbol(symbol, table->sh_link);
    for (const Elf64_Shdr& section : headers_) {
      if (section.sh_type == SHT_REL || section.sh_type == SHT_RELA) read_relocations(section);
    }
    return std::move(object_);
  }

 private:
  void require(bool condition, std::string_view fault) const {
    if (condition) return;
    throw UserError("{} is damaged: {}", object_.name, fault).with_hint("compile it again");
  }

  Bytes part(std::uint64_t offset, std::uint64_t bytes) const {
    require(fits(offset, bytes, file_.size()), "it is cut short");
    return file_.subspan(offset, bytes);
  }

  Bytes contents(const Elf64_Shdr& header) const { return part(header.sh_offset, header.sh_size); }

  template <typename Item>
  std::vector<Item> items(Bytes bytes) const {
    require(bytes.size() % sizeof(Item) == 0, "a table ends in the middle of an entry");
    std::vector<Item> result(bytes.size() / sizeof(Item));
    std::ranges::copy(bytes, reinterpret_cast<std::byte*>(result.data()));
    return result;
  }

  std::string text_at(std::size_t table, std::size_t offset) const {
    require(table < headers_.size(), "it has no table of names");
    const Bytes bytes = contents(headers_[table]);
    const std::string_view names(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    const std::size_t end = names.find('\0', offset);
    require(end != std::string_view::npos, "a name is outside its table");
    return std::string(names.substr(offset, end - offset));
  }

  Elf64_Ehdr read_header() const {
    const bool is_elf = file_.size() >= SELFMAG && std::memcmp(file_.data(), ELFMAG, SELFMAG) == 0;
    const auto header =
        is_elf ? items<Elf64_Ehdr>(part(0, sizeof(Elf64_Ehdr))).front() : Elf64_Ehdr{};
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != EM_BPF || header.e_type != ET_REL) {
      throw UserError("{} is not an object file for bpfel", object_.name)
          .with_hint("give its C source, or compile that with `clang -target bpfel -mcpu=v2 -c`");
    }
    require(header.e_shentsize == sizeof(Elf64_Shdr), "its sections' headers have the wrong size");
    return header;
  }

  void read_section(const Elf64_Shdr& header, std::size_t names) {
    Section& section = object_.sections.emplace_back();
    section.name = text_at(names, header.sh_name);
    section.kind = kind_of(header, section.name);
    if (section.kind != Section::Kind::text && section.kind != Section::Kind::constant) return;
    section.bytes = contents(header);
    section.alignment = std::max<std::uint64_t>(header.sh_addralign, 1);
    require(std::has_single_bit(section.alignment) && section.alignment <= largest_alignment,
            "a section's alignment is not a power of two up to 4096");
    require(section.kind != Section::Kind::text || header.sh_size % sizeof(Instruction) == 0,
            "its code ends in the middle of an instruction");
  }

  void read_symbol(const Elf64_Sym& entry, std::size_t names) {
    using Binding = ObjectSymbol::Binding;
    ObjectSymbol& symbol = object_.symbols.emplace_back();
    if (ELF64_ST_TYPE(entry.st_info) != STT_SECTION) symbol.name = text_at(names, entry.st_name);
    if (ELF64_ST_BIND(entry.st_info) == STB_GLOBAL) symbol.binding = Binding::global;
    if (ELF64_ST_BIND(entry.st_info) == STB_WEAK) symbol.binding = Binding::weak;
    if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) return;
    if (entry.st_shndx == SHN_COMMON) {
      symbol.section = object_.sections.size();
      object_.sections.push_back({.kind = Section::Kind::writable, .name = symbol.name});
      return;
    }
    require(entry.st_shndx < headers_.size(), "a symbol is in no section");
    require(fits(entry.st_value, entry.st_size, headers_[entry.st_shndx].sh_size),
            "a symbol is outside its section");
    symbol.section = entry.st_shndx;
    symbol.offset = entry.st_value;
    symbol.bytes = entry.st_size;
  }

  void read_relocations(const Elf64_Shdr& header) {
    require(header.sh_info < headers_.size(), "it has relocations for no section");
    Section& section = object_.sections[header.sh_info];
    if (section.bytes.empty()) return;
    require(header.sh_type == SHT_REL, "its relocations are not in the form that BPF uses");
    for (const Elf64_Rel& entry : items<Elf64_Rel>(contents(header))) {
      const Relocation relocation{.kind = relocation_kind(ELF64_R_TYPE(entry.r_info), section),
                                  .offset = entry.r_offset,
                                  .symbol = ELF64_R_SYM(entry.r_info)};
      const std::uint64_t bytes = relocation.kind == Relocation::Kind::wide_load ? 16 : 8;
      require(fits(relocation.offset, bytes, section.bytes.size()),
              "a relocation is outside its section");
      require(relocation.symbol < object_.symbols.size(), "a relocation has no symbol");
      if (section.kind == Section::Kind::text) {
        const auto wanted = bytes == 16 ? opcode::load_wide : opcode::call;
        require(relocation.offset % sizeof(Instruction) == 0 &&
                    section.bytes[relocation.offset] == std::byte{wanted},
                "a relocation does not suit its instruction");
      }
      section.relocations.push_back(relocation);
    }
  }

  Relocation::Kind relocation_kind(Elf64_Word type, const Section& section) const {
    const bool is_text = section.kind == Section::Kind::text;
    if (is_text && type == R_BPF_64_64) return Relocation::Kind::wide_load;
    if (is_text && type == R_BPF_64_32) return Relocation::Kind::call;
    if (!is_text && type == r_bpf_64_abs64) return Relocation::Kind::pointer;
    throw UserError("{} has a relocation of type {} in {}, which cannot be linked", object_.name,
                    type, printable(section.name))
        .with_hint("give its C source, or compile that with Clang 14 or later");
  }

  Object object_;
  Bytes file_;
  std::vector<Elf64_Shdr> headers_;
};

}  // namespace

std::string Object::name_at(std::size_t section, std::uint64_t offset) const {
  const auto found = std::ranges::find_if(symbols, [&](const ObjectSymbol& symbol) {
    return symbol.section == section && !symbol.name.empty() && offset >= symbol.offset &&
           offset - symbol.offset < symbol.bytes;
  });
  return printable(found != symbols.end() ? found->name : sections[section].name);
}

Object read_object(std::string name, std::span<const std::byte> file) {
  return Reader(std::move(name), file).read();
}

}  // namespace hardtack::sbpf

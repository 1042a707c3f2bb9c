#include "toolchain/sbpf/program.h"

#include <elf.h>

#include <span>

#include "support/error.h"

namespace hardtack::sbpf {
namespace {

constexpr Elf64_Word sbpf_version = 3;

struct Headers {
  Elf64_Ehdr file;
  Elf64_Phdr data;
  Elf64_Phdr text;
};

Elf64_Phdr segment(Elf64_Word flags, std::uint64_t offset, std::uint64_t address,
                   std::uint64_t bytes) {
  return {.p_type = PT_LOAD,
          .p_flags = flags,
          .p_offset = offset,
          .p_vaddr = address,
          .p_paddr = address,
          .p_filesz = bytes,
          .p_memsz = bytes,
          .p_align = 8};
}

}  // namespace

std::vector<std::byte> program_file(const Program& program) {
  const std::span<const std::byte> data = program.data;
  const std::span<const std::byte> text = std::as_bytes(std::span(program.text));
  HT_ASSERT(data.size() % 8 == 0);
  const Headers headers = {
      .file = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_DYN,
               .e_machine = EM_BPF,
               .e_version = EV_CURRENT,
               .e_entry = program.entry,
               .e_phoff = sizeof(Elf64_Ehdr),
               .e_flags = sbpf_version,
               .e_ehsize = sizeof(Elf64_Ehdr),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 2,
               .e_shentsize = sizeof(Elf64_Shdr)},
      .data = segment(PF_R, sizeof(Headers), data_address, data.size()),
      .text = segment(PF_X, sizeof(Headers) + data.size(), text_address, text.size())};
  std::vector<std::byte> file;
  for (const auto part : {std::as_bytes(std::span(&headers, 1)), data, text})
    file.insert(file.end(), part.begin(), part.end());
  return file;
}

}  // namespace hardtack::sbpf

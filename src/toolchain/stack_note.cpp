#include "toolchain/stack_note.h"

#include <elf.h>

#include <cstring>

#include "support/error.h"
#include "support/files.h"

namespace hardtack {
namespace {

template <typename Header>
Header header_at(const std::string& bytes, std::size_t offset) {
  HT_ASSERT(offset + sizeof(Header) <= bytes.size());
  Header header;
  std::memcpy(&header, &bytes[offset], sizeof header);
  return header;
}

}  // namespace

// Linkers know the section, which is empty, by its name alone.
void hide_stack_note(const std::filesystem::path& object) {
  constexpr std::string_view note = ".note.GNU-stack";
  constexpr std::string_view hidden = ".no-stack-note.";
  static_assert(note.size() == hidden.size());
  std::string bytes = read_file(object);
  const auto file = header_at<Elf32_Ehdr>(bytes, 0);
  const auto names =
      header_at<Elf32_Shdr>(bytes, file.e_shoff + file.e_shstrndx * sizeof(Elf32_Shdr));
  const std::size_t at = std::string_view(bytes).substr(names.sh_offset, names.sh_size).find(note);
  if (at == std::string_view::npos) return;
  write_file(object, bytes.replace(names.sh_offset + at, note.size(), hidden));
}

}  // namespace hardtack

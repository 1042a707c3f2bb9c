// glow: NAME.o, NAME.h and the weights, as Glow's model-compiler wrote them.
#include "support/files.h"
#include "package/glow/bundle.h"
#include "toolchain/elf.h"

namespace hardtack {
namespace {

namespace fs = std::filesystem;

void write_object(const PackageInput& input, const glow::Bundle& bundle, const fs::path& path) {
  const ModelFiles& model = input.models[0];
  const fs::path source = model.folder / "glow-bundle.c";
  const fs::path object = input.scratch / "glow-bundle.o";
  write_file(source, glow::print_entry(bundle, model, *input.target));
  input.toolchain->compile_model(source, object);

  const std::string prefix(glow::export_prefix);
  localise_symbols(object, {prefix + bundle.entry, prefix + bundle.config()});
  const fs::path whole = input.toolchain->with_helper_routines(object, input.scratch);
  remove_symbol_prefix(whole, prefix);
  copy_file_atomically(whole, path);
}

void write_image(const fs::path& weights, std::int64_t bytes, const fs::path& path) {
  const MappedFile packed(weights);
  AtomicFile image(path);
  image.write(packed.bytes());
  image.write(std::vector<std::byte>(bytes - packed.size()));
  image.commit();
}

/// The inside of an array's initialiser.
void write_as_text(const fs::path& image, const fs::path& path) {
  constexpr std::size_t bytes_per_line = 20;
  constexpr std::size_t buffered = 1 << 20;
  constexpr std::string_view digits = "0123456789ABCDEF";
  const MappedFile binary(image);
  AtomicFile file(path);
  std::string text;
  std::size_t count = 0;
  for (const unsigned char byte : binary.text()) {
    text += {' ', '0', 'X', digits[byte >> 4], digits[byte & 15], ','};
    if (++count % bytes_per_line == 0) text += '\n';
    if (text.size() < buffered) continue;
    file.write(std::as_bytes(std::span(text)));
    text.clear();
  }
  text += '\n';
  file.write(std::as_bytes(std::span(text)));
  file.commit();
}

}  // namespace

void make_glow_bundle(const PackageInput& input, const fs::path& out) {
  const ModelFiles& model = input.models[0];
  const glow::Bundle bundle = glow::describe_bundle(model, *input.target, input.bundle);
  const auto file = [&](const char* suffix) { return out / (bundle.name + suffix); };
  write_file(file(".h"), glow::print_header(bundle));
  write_object(input, bundle, file(".o"));
  write_image(model.file(".c.weights"), bundle.constant_bytes, file(".weights.bin"));
  if (bundle.api == glow::Api::static_macros)
    write_as_text(file(".weights.bin"), file(".weights.txt"));
}

}  // namespace hardtack

// Callers may define _GLOW_BUNDLE_COMMON_DEFS and what it guards themselves, and may delete the
// line that includes <stdint.h>. So the rest of a header counts on nothing that Glow's lack.
#include "kernel/c_writer.h"
#include "package/glow/bundle.h"
#include "support/text.h"

namespace hardtack::glow {
namespace {

using kernel::CWriter;

constexpr std::string_view static_definitions = R"(
/* Goes in front of the declaration of an area. */
#define GLOW_MEM_ALIGN(size) __attribute__((aligned(size)))

/* The address of an input or an output. */
#define GLOW_GET_ADDR(mutableBaseAddr, placeholderOff) \
  (((uint8_t*)(mutableBaseAddr)) + (placeholderOff))
)";

constexpr std::string_view dynamic_definitions = R"(
/* An input or an output. */
typedef struct SymbolTableEntry {
  const char *name;
  uint64_t offset; /* in the mutable area, in bytes */
  uint64_t size;   /* in elements */
  char kind;       /* 1: mutable */
} SymbolTableEntry;

/* The sizes of the three areas and their alignment, in bytes, and what the mutable one holds. */
typedef struct BundleConfig {
  uint64_t constantWeightVarsMemSize;
  uint64_t mutableWeightVarsMemSize;
  uint64_t activationsMemSize;
  uint64_t alignment;
  uint64_t numSymbols;
  const SymbolTableEntry *symbolTable;
} BundleConfig;
)";

void describe(const Bundle& bundle, CWriter& out) {
  out.line("/* {}: a model compiled by hardtack, with the interface of a Glow bundle.",
           bundle.name);
  out.line(" *");
  for (const Placeholder& each : bundle.placeholders) {
    out.line(" * {}  \"{}\"  {}: {} elements, {} bytes at offset {}",
             each.is_input ? "Input " : "Output", each.name, each.type, each.elements, each.bytes,
             each.offset);
  }
  out.line(" */");
}

void define_macros(const Bundle& bundle, CWriter& out) {
  const auto define = [&](std::string_view name, std::int64_t value) {
    out.line("#define {}_{} {}", upper_case(bundle.name), name, value);
  };
  out.comment("Offsets in the mutable area, in bytes.");
  for (const Placeholder& each : bundle.placeholders) define(each.name, each.offset);
  out.blank();
  out.comment("The sizes of the three areas and their alignment, in bytes.");
  define("CONSTANT_MEM_SIZE", bundle.constant_bytes);
  define("MUTABLE_MEM_SIZE", bundle.mutable_bytes);
  define("ACTIVATIONS_MEM_SIZE", bundle.activation_bytes);
  define("MEM_ALIGN", alignment);
}

}  // namespace

std::string print_header(const Bundle& bundle) {
  const bool is_static = bundle.api == Api::static_macros;
  CWriter out;
  describe(bundle, out);
  out.line("#ifndef _GLOW_BUNDLE_{}_H", upper_case(bundle.name));
  out.line("#define _GLOW_BUNDLE_{}_H", upper_case(bundle.name));
  out.append("\n#include <stdint.h>\n\n");
  out.append("#ifndef _GLOW_BUNDLE_COMMON_DEFS\n#define _GLOW_BUNDLE_COMMON_DEFS\n\n");
  out.line("#define GLOW_SUCCESS 0");
  out.append(is_static ? static_definitions : dynamic_definitions);
  out.append("\n#endif\n\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n");
  if (is_static) {
    define_macros(bundle, out);
  } else {
    out.line("extern BundleConfig {};", bundle.config());
  }
  out.blank();
  out.comment("Runs the model, and returns GLOW_SUCCESS or a status. The constants are only read.");
  out.line("int {}(uint8_t *constantWeight, uint8_t *mutableWeight, uint8_t *activations);",
           bundle.entry);
  out.append("\n#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
  return out.text();
}

}  // namespace hardtack::glow

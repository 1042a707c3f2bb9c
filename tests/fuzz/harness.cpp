#include "harness.h"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    hardtack::fuzz::parse({reinterpret_cast<const char*>(data), size});
  } catch (const hardtack::UserError&) {
    return 0;
  }
  return 0;
}

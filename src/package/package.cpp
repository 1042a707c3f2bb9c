#include "package/package.h"

#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr PackageKind kinds[] = {
    {.name = "exe", .make = make_executable},
    {.name = "source", .needs_compiler = false, .make = make_source},
    {.name = "static", .make = make_static_library},
    {.name = "shared", .make = make_shared_library},
};

}  // namespace

std::span<const PackageKind> all_package_kinds() { return kinds; }

const PackageKind& find_package_kind(std::string_view name) {
  std::vector<std::string_view> names;
  for (const PackageKind& kind : kinds) {
    if (kind.name == name) return kind;
    names.push_back(kind.name);
  }
  throw UserError("this version of hardtack cannot emit '{}'", printable(name))
      .with_hint("--emit takes: {}", fmt::join(names, ", "));
}

}  // namespace hardtack

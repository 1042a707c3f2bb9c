#include "deploy/host.h"

#include "run/ssh/connection.h"
#include "support/error.h"
#include "support/shell.h"
#include "support/text.h"

namespace hardtack {

void Host::upload(const std::filesystem::path& file, const std::string& path) const {
  const ProcessResult result = run("cat >" + shell_word(path), file);
  if (result.ok()) return;
  throw EnvironmentError("cannot copy {} to {}: {}", printable(file.filename().string()), url(),
                         failure_reason(result))
      .with_hint("make room in its ~/.cache, or set XDG_CACHE_HOME there");
}

}  // namespace hardtack

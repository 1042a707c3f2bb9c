#include "support/error.h"

namespace hardtack {

void fail_assertion(const char* condition, const char* file, int line) {
  const std::string_view path = file;
  const std::size_t source_folder = path.rfind("src/");
  throw InternalError("{}:{}: assertion failed: {}",
                      source_folder == std::string_view::npos ? path : path.substr(source_folder),
                      line, condition);
}

}  // namespace hardtack

#include "driver/compiled_model.h"

#include "import/model_path.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

// Leaves room in a file's name for what packages add.
constexpr std::size_t max_name_length = 200;

cpu::Compilation compile(const ModelSource& source, const Model& model, const Target& target,
                         const StageObserver& observe) {
  try {
    return {model, target, observe};
  } catch (Error& error) {
    error.add_context(printable(source.path.string()));
    throw;
  }
}

}  // namespace

std::string checked_name(const std::string& given, const std::string& fallback) {
  const std::string& wanted = given.empty() ? fallback : given;
  std::string name = c_identifier(c_identifier(wanted).substr(0, max_name_length));
  if (!given.empty() && name != given) {
    throw UserError("'{}' cannot be a name, which must be a C identifier that is not reserved",
                    printable(given))
        .with_hint("call it {}", name);
  }
  return name;
}

std::string model_name(const ModelSource& source) {
  return checked_name(source.name, default_model_name(source.given_path()));
}

CompiledModel::CompiledModel(const ModelSource& source, const Target& target,
                             const StageObserver& observe)
    : model_(import_model(source.path, source.import)),
      compilation_(compile(source, model_, target, observe)) {}

}  // namespace hardtack

#include "driver/unused_operators.h"

#include <set>
#include <string>
#include <utility>

#include "import/onnx/definitions.h"
#include "support/error.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

/// A domain and a name.
using Operator = std::pair<std::string, std::string>;

std::string spell(const Operator& op) {
  return op.first.empty() ? op.second : op.first + "::" + op.second;
}

std::set<Operator> called_by(const ModelSource& source) {
  std::set<Operator> called = onnx::operators_called(source.path);
  for (const ChainedModel& piece : source.import.chain)
    called.merge(onnx::operators_called(piece.path));
  for (const OperatorDefinition& definition : source.import.operators)
    called.merge(onnx::operators_called(definition.body));
  return called;
}

void warn(const Operator& unused, const std::set<Operator>& called) {
  std::string message = "warning: no node uses --op " + spell(unused);
  for (const Operator& other : called) {
    if (other.second == unused.second) message += "; there is " + spell(other);
  }
  note(printable(message));
}

}  // namespace

void warn_of_unused_operators(std::span<const ModelSource> sources) {
  std::set<Operator> defined;
  std::set<Operator> called;
  for (const ModelSource& source : sources) {
    if (source.import.operators.empty()) continue;
    for (const OperatorDefinition& definition : source.import.operators)
      defined.emplace(definition.domain, definition.name);
    try {
      called.merge(called_by(source));
    } catch (const UserError&) {
      return;  // The importer says what is wrong with the file.
    }
  }
  for (const Operator& op : defined) {
    if (!called.contains(op)) warn(op, called);
  }
}

}  // namespace hardtack

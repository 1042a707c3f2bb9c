#include "driver/chain.h"

#include <algorithm>

#include "import/model_path.h"
#include "support/error.h"
#include "support/text.h"

namespace hardtack {
namespace {

std::string file_name(const ModelSource& piece) { return default_model_name(piece.given_path()); }

std::string without_number(const ModelSource& piece) {
  const std::string name = file_name(piece);
  return name.substr(0, name.find_last_not_of("0123456789-_. ") + 1);
}

std::string name_from_files(const std::vector<ModelSource>& pieces) {
  std::string stem = without_number(pieces.front());
  const auto has_stem = [&](const ModelSource& piece) { return without_number(piece) == stem; };
  if (!stem.empty() && std::ranges::all_of(pieces, has_stem)) return stem;
  return file_name(pieces.front()) + "_" + file_name(pieces.back());
}

}  // namespace

ModelSource chain_of(std::vector<ModelSource> pieces) {
  ModelSource whole = pieces.front();
  if (pieces.size() == 1) return whole;
  whole.name = checked_name(whole.name, name_from_files(pieces));
  pieces.erase(pieces.begin());
  for (ModelSource& piece : pieces) {
    if (!piece.name.empty()) {
      throw UserError("--chain makes one model, so a later piece cannot be called '{}'",
                      printable(piece.name))
          .with_hint("name the whole, with --name");
    }
    whole.import.chain.push_back({piece.path, piece.import.dims});
    if (piece.lease) whole.converted_pieces.push_back(std::move(piece));
  }
  return whole;
}

}  // namespace hardtack

#include "package/oci/names.h"

#include <algorithm>
#include <vector>

#include "support/error.h"
#include "support/sha256.h"
#include "support/text.h"

namespace hardtack::oci {
namespace {

constexpr std::size_t longest_label = 63 - std::string_view("-predictor-00001-private").size();
constexpr std::size_t longest_repository = 255;
constexpr std::size_t longest_tag = 128;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_plain(char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); }
bool is_alphanumeric(char c) { return is_plain(c) || is_capital(c); }

bool is_host_label(std::string_view text) {
  return !text.empty() && text.front() != '-' && text.back() != '-' &&
         std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || c == '-'; });
}

bool is_registry(std::string_view text) {
  const std::vector<std::string> parts = split(text, ':');
  const bool has_port =
      parts.size() == 2 && !parts[1].empty() && std::ranges::all_of(parts[1], is_digit);
  return (parts.size() == 1 || has_port) &&
         std::ranges::all_of(split(parts[0], '.'), is_host_label);
}

/// Words, between which stands a dot, one or two underscores, or any number of dashes.
bool is_path_component(std::string_view text) {
  if (text.empty() || !is_plain(text.front()) || !is_plain(text.back())) return false;
  std::string gap;
  for (const char c : text) {
    if (!is_plain(c)) {
      gap += c;
      continue;
    }
    const bool is_dashes = gap.find_first_not_of('-') == std::string::npos;
    if (!is_dashes && gap != "." && gap != "_" && gap != "__") return false;
    gap.clear();
  }
  return true;
}

bool is_repository(std::string_view text) {
  std::vector<std::string> parts = split(text, '/');
  if (parts.size() > 1 && is_registry(parts[0])) parts.erase(parts.begin());
  return text.size() <= longest_repository && std::ranges::all_of(parts, is_path_component);
}

bool is_tag(std::string_view text) {
  const auto is_allowed = [](char c) {
    return is_alphanumeric(c) || c == '_' || c == '.' || c == '-';
  };
  return !text.empty() && text.size() <= longest_tag && text[0] != '.' && text[0] != '-' &&
         std::ranges::all_of(text, is_allowed);
}

/// Into a repository and a tag. A colon before a slash is that of the registry's port.
std::pair<std::string_view, std::string_view> split_reference(std::string_view text) {
  const std::size_t last = text.find_last_of(":/");
  if (last == std::string_view::npos || text[last] != ':') return {text, "latest"};
  return {text.substr(0, last), text.substr(last + 1)};
}

}  // namespace

std::string dns_label(std::string_view name) {
  std::string label;
  for (const char c : name) {
    if (is_alphanumeric(c)) {
      label += is_capital(c) ? static_cast<char>(c - 'A' + 'a') : c;
    } else if (!label.empty() && label.back() != '-') {
      label += '-';
    }
  }
  if (label.empty() || is_digit(label[0])) label.insert(0, "m-");
  if (label.size() > longest_label) {  // Long names tend to differ at their ends.
    const std::string hash = "-" + sha256(name).substr(0, 6);
    label.replace(longest_label - hash.size(), std::string::npos, hash);
  }
  if (label.back() == '-') label.pop_back();
  return label;
}

void check_reference(std::string_view given) {
  if (given.find('@') != std::string_view::npos) {
    throw UserError("--image '{}' names a digest", printable(given))
        .with_hint("leave out the @ and what follows: the build adds the image's own digest");
  }
  const auto [repository, tag] = split_reference(given);
  if (is_repository(repository) && is_tag(tag)) return;
  throw UserError("--image '{}' is not the name of an image", printable(given))
      .with_hint("give REGISTRY/NAME[:TAG], with NAME in lower case: example.com/team/model:v1");
}

std::string image_reference(std::string_view given, std::string_view name) {
  const std::string text = given.empty() ? dns_label(name) : std::string(given);
  check_reference(text);
  const auto [repository, tag] = split_reference(text);
  return fmt::format("{}:{}", repository, tag);
}

}  // namespace hardtack::oci

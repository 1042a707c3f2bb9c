#include "cli/dealer.h"

#include <algorithm>

#include "import/pixels/frame_plan.h"

namespace hardtack::cli {
namespace {

bool is_resized(const PixelInput& pixels) { return pixels.fit != FrameFit::none; }

}  // namespace

Recipients Dealer::of_input(const std::string& name) {
  return find(name, [&](const ModelSource& source, const ModelNames& names) {
    return names.inputs.contains(name) || std::ranges::count(source.import.from, name) > 0;
  });
}

Recipients Dealer::of_label(const std::string& name) {
  const bool is_of_frames = name == frame_height_label || name == frame_width_label;
  return find(name, [&](const ModelSource& source, const ModelNames& names) {
    return names.labels.contains(name) ||
           (is_of_frames && std::ranges::any_of(source.import.pixels, is_resized));
  });
}

Recipients Dealer::of_tensor(const std::string& name) {
  return find(name, [&](const auto&, const auto& names) { return names.tensors.contains(name); });
}

bool Dealer::is_tensor(const std::string& name) {
  const Recipients recipients = of_tensor(name);
  const auto index = static_cast<std::size_t>(recipients.sources.front() - sources_.data());
  return names_[index].tensors.contains(recipients.name) ||
         names_[index].inputs.contains(recipients.name);
}

std::size_t Dealer::end_of_tensor(const std::string& text) {
  const std::size_t first = text.find('=');
  for (std::size_t at = text.rfind('='); at != first; at = text.rfind('=', at - 1)) {
    if (is_tensor(text.substr(0, at))) return at;
  }
  return first;
}

Recipients Dealer::of_operator(const std::string& name) const {
  if (const auto one = picked(name); one && !one->name.starts_with(':')) return *one;
  return all(name);
}

Recipients Dealer::of_value(const std::string& value) const {
  return sources_.size() > 1 ? picked(value).value_or(all(value)) : all(value);
}

Recipients Dealer::all(const std::string& name) const {
  Recipients recipients{.name = name};
  for (ModelSource& source : sources_) recipients.sources.push_back(&source);
  return recipients;
}

std::optional<Recipients> Dealer::picked(const std::string& name) const {
  for (ModelSource& source : sources_) {
    const std::string prefix = model_name(source) + ":";
    if (name.starts_with(prefix)) return Recipients{{&source}, name.substr(prefix.size())};
  }
  return std::nullopt;
}

Recipients Dealer::find(const std::string& name, const HasName& has_name) {
  Recipients having{.name = name};
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    if (i == names_.size()) names_.push_back(model_names(sources_[i].path));
    if (has_name(sources_[i], names_[i])) having.sources.push_back(&sources_[i]);
  }
  if (!having.sources.empty()) return having;
  // If none is picked either, the importer refuses the name and lists those that there are.
  return picked(name).value_or(Recipients{{&sources_.front()}, name});
}

}  // namespace hardtack::cli

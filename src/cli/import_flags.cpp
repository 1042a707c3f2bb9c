#include "cli/import_flags.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/dealer.h"
#include "import/pixels/spelling.h"
#include "run/data/fixed_value.h"
#include "run/signature.h"
#include "support/parse_number.h"
#include "support/progress.h"
#include "support/suggest.h"
#include "support/text.h"

namespace hardtack::cli {
namespace {

/// One NAME=VALUE.
class Assignment {
 public:
  Assignment(std::string_view flag, std::string_view examples, const std::string& text,
             std::size_t equals)
      : flag_(flag), examples_(examples), text_(text), equals_(equals) {
    if (equals_ == std::string::npos || equals_ == 0) fail("a name and \"=\" must come first");
  }

  std::string name() const { return text_.substr(0, equals_); }
  std::string value() const { return text_.substr(equals_ + 1); }

  SizeRange size() const { return parse_range(value()); }

  std::vector<SizeRange> shape() const {
    std::string axes = value();
    std::vector<SizeRange> sizes;
    if (axes.empty()) return sizes;
    std::replace_if(
        axes.begin(), axes.end(), [](char c) { return c == ',' || c == 'X'; }, 'x');
    for (const std::string& axis : split(axes, 'x')) sizes.push_back(parse_range(axis));
    return sizes;
  }

  [[noreturn]] void fail(std::string_view problem) const {
    throw UserError("{} {}: {}", flag_, text_, problem).with_hint("write it as {}", examples_);
  }

 private:
  std::int64_t parse_size(const std::string& digits) const {
    const std::int64_t size = parse_number<std::int64_t>(digits).value_or(-1);
    if (size < 0) fail(fmt::format("\"{}\" is not a size", digits));
    return size;
  }

  SizeRange parse_range(const std::string& range) const {
    std::vector<std::int64_t> sizes;
    for (const std::string& digits : split(range, ':')) sizes.push_back(parse_size(digits));
    if (sizes.size() > 3) fail(fmt::format("\"{}\" has more than three parts", range));
    if (!std::is_sorted(sizes.begin(), sizes.end())) {
      fail(fmt::format("the sizes in \"{}\" must not fall", range));
    }
    SizeRange result{.min = sizes.front(), .max = sizes.back()};
    if (sizes.size() == 3) result.typical = sizes[1];
    return result;
  }

  std::string_view flag_;
  std::string_view examples_;
  std::string text_;
  std::size_t equals_;
};

/// A later option replaces an earlier one for the same name.
template <typename Setting>
void assign(const Recipients& recipients,
            std::vector<std::pair<std::string, Setting>> ImportOptions::*list,
            const Setting& setting) {
  for (ModelSource* source : recipients.sources) {
    auto& entries = source->import.*list;
    std::erase_if(entries, [&](const auto& entry) { return entry.first == recipients.name; });
    entries.emplace_back(recipients.name, setting);
  }
}

/// A list of tensors is for the models that have its first.
void add_tensors(Dealer& dealer, std::vector<std::string> ImportOptions::*list,
                 const std::string& text) {
  std::vector<std::string> names = dealer.is_tensor(text) ? std::vector{text} : split(text, ',');
  const Recipients recipients = dealer.of_tensor(names.front());
  names.front() = recipients.name;
  for (ModelSource* source : recipients.sources) {
    std::vector<std::string>& tensors = source->import.*list;
    for (const std::string& name : names) {
      if (std::ranges::count(tensors, name) == 0) tensors.push_back(name);
    }
  }
}

void add_operator(const Dealer& dealer, const std::string& text) {
  const Assignment option("--op", "domain::Name=body.onnx", text, text.find('='));
  const auto [sources, name] = dealer.of_operator(option.name());
  OperatorDefinition definition{.name = name, .body = option.value()};
  if (const std::size_t colons = name.rfind("::"); colons != std::string::npos) {
    definition.domain = name.substr(0, colons);
    definition.name = name.substr(colons + 2);
  }
  if (definition.domain == "ai.onnx") definition.domain.clear();
  if (definition.name.empty() || definition.body.empty())
    option.fail("a name or a file is missing");
  for (ModelSource* source : sources) {
    std::erase_if(source->import.operators, [&](const OperatorDefinition& other) {
      return other.domain == definition.domain && other.name == definition.name;
    });
    source->import.operators.push_back(definition);
  }
}

void fix_input(ModelSource& source, const std::string& name, const std::string& value) {
  std::vector<FixedInput>& fixed = source.import.fixed;
  std::erase_if(fixed, [&](const FixedInput& other) { return other.name == name; });
  // An input that has an initializer is declared only once it is known to be fixed.
  fixed.push_back({.name = name});
  std::vector<std::string> names;
  for (const DeclaredInput& input : inputs_of(source)) {
    names.push_back(input.name);
    if (input.name != name) continue;
    try {
      fixed.back() = read_fixed_value(value, input);
    } catch (Error& error) {
      error.add_context(fmt::format("--fix {}={}", name, value));
      throw;
    }
    return;
  }
  throw UserError("{}: --fix names '{}', which is not an input", source.path.string(), name)
      .with_hint("{}the model's inputs are {}; --from makes one of any tensor",
                 did_you_mean(name, names),
                 names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", ")));
}

/// Gives what `parse` makes of a part of an option, and names the option in any error.
template <typename Parse>
auto parse_part(std::string_view flag, const std::string& text, const std::string& part,
                const Parse& parse) {
  try {
    return parse(part);
  } catch (Error& error) {
    error.add_context(fmt::format("{} {}", flag, text));
    throw;
  }
}

void add_pixels(Dealer& dealer, const std::string& text) {
  const Assignment option("--pixels", "images=u8:nhwc:bgr", text, text.rfind('='));
  const PixelFormat frame = parse_part("--pixels", text, option.value(), parse_pixel_format);
  const Recipients recipients = dealer.of_input(option.name());
  for (ModelSource* source : recipients.sources) {
    std::vector<PixelInput>& inputs = source->import.pixels;
    std::erase_if(inputs, [&](const PixelInput& other) { return other.name == recipients.name; });
    inputs.push_back({recipients.name, frame});
  }
}

/// [NAME=]VALUE, for one input of --pixels or for all of them.
template <typename Setting>
void set_for_pixels(Dealer& dealer, std::string_view flag, const std::vector<std::string>& texts,
                    Setting PixelInput::*field, Setting (*parse)(std::string_view)) {
  for (const std::string& text : texts) {
    const std::size_t equals = text.rfind('=');
    const bool is_for_all = equals == std::string::npos;
    const Recipients recipients =
        is_for_all ? dealer.of_value(text) : dealer.of_input(text.substr(0, equals));
    const Setting setting =
        parse_part(flag, text, is_for_all ? recipients.name : text.substr(equals + 1), parse);
    bool is_used = false;
    for (ModelSource* source : recipients.sources) {
      for (PixelInput& pixels : source->import.pixels) {
        if (!is_for_all && pixels.name != recipients.name) continue;
        pixels.*field = setting;
        is_used = true;
      }
    }
    if (is_used) continue;
    throw UserError("{} {}: it is for an input that --pixels describes", flag, text)
        .with_hint("add --pixels {}=u8:nhwc:rgb, or whatever your frames are",
                   is_for_all ? "INPUT" : text.substr(0, equals));
  }
}

/// PyTorch's recipes give means for pixels from 0 to 1.
void warn_of_small_means(const PixelInput& pixels) {
  const auto is_small = [](double mean) { return mean > 0 && mean < 1; };
  if (pixels.frame.dtype != DType::u8 || pixels.mean.empty()) return;
  if (!std::ranges::all_of(pixels.mean, is_small)) return;
  note(fmt::format("warning: --mean is taken from pixels that run to 255: did you mean {}*255?",
                   pixels.mean.front()));
}

}  // namespace

Flags ImportFlags::declare() {
  return {
      {"--shape", "NAME=SHAPE", "Fix or bound an input's shape: x=1x3x224x224, x=1x3x32:960x32:960",
       &shapes},
      {"--dim", "NAME=SIZE", "Fix or bound a named dimension: seq=128, seq=1:512, seq=1:128:512",
       &dims},
      {"--fix", "NAME=VALUE", "Make an input a constant: axes=0,2, table=FILE.npy", &fixed},
      {"--from", "TENSOR,TENSOR", "Cut the graph: these tensors become inputs", &from},
      {"--to", "TENSOR,TENSOR", "Cut the graph: these tensors become the outputs", &to},
      {"--state", "OUTPUT=INPUT", "Feed an output back as the next call's input", &states},
      {"--pixels", "NAME=FRAME", "Take an input as a camera's frame: x=u8:nhwc:bgr", &pixels},
      {"--resize", "[NAME=]HOW", "Take frames of any size: stretch, crop or letterbox", &resizes},
      {"--mean", "[NAME=]M,M,M", "The model gets (pixel - mean) * scale: 127.5, 104,117,123",
       &means},
      {"--scale", "[NAME=]S,S,S", "One number, or one for each of its channels: 1/255", &scales},
      {"--model-pixels", "[NAME=]HOW",
       "What the model takes, if its shape does not say: bgr, nchw:640x640", &model_pixels},
      {"--op", "NAME=BODY", "Define an operator by an ONNX file: domain::Name=body.onnx",
       &operators},
  };
}

// The cuts decide what the inputs are, and the shapes how a fixed value is read.
void ImportFlags::apply(std::span<ModelSource> sources) const {
  Dealer dealer(sources);
  for (const std::string& text : operators) add_operator(dealer, text);
  for (const std::string& text : from) add_tensors(dealer, &ImportOptions::from, text);
  for (const std::string& text : to) add_tensors(dealer, &ImportOptions::to, text);
  for (const std::string& text : pixels) add_pixels(dealer, text);
  set_for_pixels(dealer, "--model-pixels", model_pixels, &PixelInput::model, parse_model_pixels);
  set_for_pixels(dealer, "--mean", means, &PixelInput::mean, parse_channel_numbers);
  set_for_pixels(dealer, "--scale", scales, &PixelInput::scale, parse_channel_numbers);
  set_for_pixels(dealer, "--resize", resizes, &PixelInput::fit, parse_frame_fit);
  for (const ModelSource& source : sources) {
    std::ranges::for_each(source.import.pixels, warn_of_small_means);
  }
  for (const std::string& text : shapes) {
    const Assignment option("--shape", "x=1x3x224x224, or with ranges, x=1x3x32:960x32:960", text,
                            text.rfind('='));
    assign(dealer.of_input(option.name()), &ImportOptions::shapes, option.shape());
  }
  for (const std::string& text : dims) {
    const Assignment option("--dim", "seq=128, seq=1:512 or seq=1:128:512 (min:typical:max)", text,
                            text.rfind('='));
    assign(dealer.of_label(option.name()), &ImportOptions::dims, option.size());
  }
  for (const std::string& text : fixed) {
    const Assignment option("--fix", "axes=0,2 or table=FILE.npy", text,
                            dealer.end_of_tensor(text));
    const Recipients recipients = dealer.of_input(option.name());
    for (ModelSource* source : recipients.sources) {
      fix_input(*source, recipients.name, option.value());
    }
  }
  for (const std::string& text : states) {
    const Assignment option("--state", "OUTPUT=INPUT, as in next_h=h", text,
                            dealer.end_of_tensor(text));
    const Recipients recipients = dealer.of_tensor(option.name());
    for (ModelSource* source : recipients.sources) {
      source->import.states.emplace_back(recipients.name, option.value());
    }
  }
}

}  // namespace hardtack::cli

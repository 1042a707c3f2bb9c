#include "backend/cpu/bands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <utility>

#include "backend/cpu/routines/tiling.h"
#include "backend/lowering/pointwise.h"
#include "kernel/print_c.h"
#include "plan/workspace.h"
#include "target/chooser.h"

namespace hardtack::cpu {
namespace {

using Stage = Bands::Stage;

/// A stage, and the step that would run it alone.
struct Link {
  const Stage* stage = nullptr;
  const plan::Step* step = nullptr;

  const plan::Launch& launch() const { return *step->as<plan::Launch>(); }
  Value input() const { return stage->conv->operands[0]; }
  Value result() const { return stage->conv->result(); }
  const Window& vertical() const { return stage->conv->as<op::Conv>()->windows[0]; }
  /// The rows of the input that a row of the result reads, or 0 if a pixel reads one pixel.
  std::int64_t reach() const {
    return stage->blocks.are_lines ? (vertical().size - 1) * vertical().dilation + 1 : 0;
  }
};

Dim pixels_of(Value image) { return image.dim(0) * image.dim(1) * image.dim(2); }
std::int64_t pixel_bytes(Value image) { return image.dim(3).value() * float_bytes; }

std::size_t output_position(const Function& function) {
  return std::ranges::find(function.pointers, "out") - function.pointers.begin();
}

/// The pixels that a window must hold: what one block reads, and a block more at either end.
Dim least_room(const Dim& block, const Link& reader, const Dim& reader_block) {
  return 2 * block + (reader.reach() > 0 ? reader.reach() * reader.input().dim(2) : reader_block);
}

/// The same in typical bytes, with a common size of block for that of one instruction set.
std::int64_t least_window_bytes(const Link& writer, const Link& reader) {
  constexpr std::int64_t common_block = 96;
  const Dim block = writer.reach() > 0 ? writer.result().dim(2) : Dim(common_block);
  return least_room(block, reader, common_block).typical() * pixel_bytes(writer.result());
}

class Chooser {
 public:
  Chooser(const plan::Program& program, const Functions& functions, const Target& target)
      : program_(program), functions_(functions), target_(target), uses_(program.buffers.size()) {
    for (const plan::Step& step : program.steps) {
      for (const plan::BufferId buffer : plan::buffers_of(step)) ++uses_[buffer];
    }
  }

  /// Whether a chain gains by going on to `next`.
  bool extends(std::span<const Link> chain, const Link& next) const {
    const Link& last = chain.back();
    if (next.stage == nullptr || last.stage == nullptr || !alone_reads(next, last)) return false;
    const Value image = last.result();
    const std::int64_t image_bytes = (image.dim(1) * image.dim(2)).typical() * pixel_bytes(image);
    // Other layers have enough arithmetic to hide their traffic.
    const bool has_depthwise = last.reach() > 0 || next.reach() > 0;
    const bool is_large =
        image_bytes > target_.l2_bytes && image.type().bytes().typical() > 2 * target_.l2_bytes;
    if (!has_depthwise || !is_large) return false;

    std::int64_t held = weight_bytes(next);
    for (std::size_t i = 0; i < chain.size(); ++i) {
      const Link& reader = i + 1 < chain.size() ? chain[i + 1] : next;
      held += weight_bytes(chain[i]) + least_window_bytes(chain[i], reader);
    }
    return held <= target_.l2_bytes * 3 / 4;
  }

 private:
  static std::int64_t weight_bytes(const Link& link) {
    return link.stage->conv->operands[1].type().bytes().value();
  }

  /// Whether one's result is in a buffer of its own, which is the other's input and nothing else.
  bool alone_reads(const Link& reader, const Link& writer) const {
    const plan::Launch& launch = writer.launch();
    const plan::Pointer& out = launch.pointers[output_position(functions_.all()[launch.function])];
    return writer.stage->writes_dense && reader.stage->reads_dense &&
           (reader.reach() > 0 || lowering::is_pointwise(*reader.stage->conv)) &&
           reader.launch().pointers[0] == out && uses_[out.buffer] == 2 &&
           program_.buffers[out.buffer].space == plan::Buffer::Space::planned &&
           reader.input().shape() == writer.result().shape();
  }

  const plan::Program& program_;
  const Functions& functions_;
  const Target& target_;
  std::vector<int> uses_;
};

/// Prints the kernel that runs a chain, and gathers the launch's arguments.
class ChainPrinter {
 public:
  ChainPrinter(std::span<const Link> chain, const Functions& functions, const Target& target)
      : chain_(chain), functions_(functions), target_(target) {}

  std::string print(const Dim& threads) {
    for (std::size_t i = 0; i < chain_.size(); ++i) print_arguments(i);
    body_.open("ht_stage stages[] =");
    for (std::size_t i = 0; i < chain_.size(); ++i) print_stage(i);
    body_.close(";");
    body_.line("ht_run_bands(stages, {}, {}, begin, end, scratch);", chain_.size(), size(threads));
    launch.tiles = threads;
    launch.result = chain_.back().launch().result;

    kernel::CWriter out;
    out.open("typedef struct");
    for (const std::string& pointer : pointers)
      out.line("{}void* {};", pointer == "out" ? "" : "const ", pointer);
    for (std::size_t i = 0; i < launch.sizes.size(); ++i)
      out.line("ht_index {};", kernel::FunctionScope::size_name(i));
    out.close(" @_args;");
    out.blank();
    out.open("static void @(const void* arguments, ht_index begin, ht_index end, void* scratch)");
    out.line("const @_args* args = arguments;");
    out.append(body_.text());
    out.close();
    return out.text();
  }

  plan::Launch launch;
  std::vector<std::string> pointers;

 private:
  const Function& function_of(const Link& link) const {
    return functions_.all()[link.launch().function];
  }

  std::string size(const Dim& dim) {
    if (dim.is_constant()) return std::to_string(dim.value());
    const auto position = std::ranges::find(launch.sizes, dim) - launch.sizes.begin();
    if (position == std::ssize(launch.sizes)) launch.sizes.push_back(dim);
    return "args->" + kernel::FunctionScope::size_name(position);
  }

  void print_arguments(std::size_t index) {
    const plan::Launch& own = chain_[index].launch();
    const Function& function = function_of(chain_[index]);
    launch.operations += own.operations;
    launch.bytes_moved += own.bytes_moved;
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < own.pointers.size(); ++i) {
      const bool is_output = i == output_position(function);
      if (is_output ? index + 1 < chain_.size() : i == 0 && index > 0) continue;
      pointers.push_back(is_output ? "out" : fmt::format("in{}", pointers.size()));
      launch.pointers.push_back(own.pointers[i]);
      fields.push_back(fmt::format(".{} = args->{}", function.pointers[i], pointers.back()));
    }
    for (std::size_t i = 0; i < own.sizes.size(); ++i) {
      fields.push_back(
          fmt::format(".{} = {}", kernel::FunctionScope::size_name(i), size(own.sizes[i])));
    }
    body_.line("{}_args stage{} = {{{}}};", function.name, index, fmt::join(fields, ", "));
  }

  /// Rows that windows share are copied whenever the room runs out, so it is as large as may be.
  Dim room_of(std::size_t index) const {
    if (index + 1 == chain_.size()) return 0;
    const Link& reader = chain_[index + 1];
    Dim least = least_room(chain_[index].stage->blocks.rows, reader, reader.stage->blocks.rows);
    if (reader.reach() == 0) return least;
    return max(least, target_.l2_bytes / 2 / pixel_bytes(reader.input()));
  }

  void print_stage(std::size_t index) {
    const Link& link = chain_[index];
    const Dim room = room_of(index);
    const Dim window_bytes = room * pixel_bytes(link.result());
    launch.scratch_bytes += round_up(window_bytes, plan::alignment) +
                            round_up(link.launch().scratch_bytes, plan::alignment);
    if (index > 0) launch.bytes_moved += -2 * link.input().type().bytes();

    std::vector<std::pair<std::string_view, Dim>> sizes = {
        {"pixels", pixels_of(link.result())},
        {"channels", link.result().dim(3)},
        {"block", link.stage->blocks.rows},
        {"tiles", link.stage->blocks.tiles},
        {"room", room},
        {"scratch_bytes", link.launch().scratch_bytes}};
    if (index > 0 && link.reach() > 0) {
      sizes.insert(sizes.end(), {{"reach", link.reach()},
                                 {"stride", link.vertical().stride},
                                 {"padding", link.vertical().padding},
                                 {"height", link.input().dim(1)},
                                 {"width", link.input().dim(2)},
                                 {"out_height", link.result().dim(1)}});
    }
    body_.open("");
    body_.line(".kernel = {0}, .args = &stage{1}, .input = &stage{1}.in0, .output = &stage{1}.out,",
               function_of(link).name, index);
    for (const auto& [field, value] : sizes) {
      if (value != 0) body_.line(".{} = {},", field, size(value));
    }
    body_.close(",");
  }

  std::span<const Link> chain_;
  const Functions& functions_;
  const Target& target_;
  kernel::CWriter body_{1};
};

plan::Step join_chain(std::span<const Link> chain, const Dim& threads, Functions& functions,
                      const Target& target) {
  Origin origin;
  for (const Link& link : chain) merge_origin(origin, link.step->origin);
  ChainPrinter printer(chain, functions, target);
  const std::string text = printer.print(threads);
  printer.launch.function =
      functions.add({"", "bands", printer.pointers, text, origin}, {"kernels/bands.h"});
  return {std::move(printer.launch), origin};
}

}  // namespace

void Bands::offer(const std::vector<const Node*>& chain, const Routine& routine,
                  const lowering::Location& to, const plan::Launch& launch,
                  lowering::Launcher& launcher) {
  const Node& head = *chain.front();
  const Value input = head.operands[0];
  if (!head.as<op::Conv>() || input.rank() != 4 || input.dtype() != DType::f32 ||
      launch.result.dtype != DType::f32 || !routine.row_blocks || launch.scratch) {
    return;
  }
  const kernel::Index index = kernel::fresh_index(input.shape());
  const auto moves = [](const Node* node) { return is_view(*node); };
  stages_[{launch.function, launch.pointers, launch.sizes}] = {
      .conv = &head,
      .blocks = *routine.row_blocks,
      .reads_dense = launcher.address_of(input, index).offset ==
                     kernel::address_of(index, row_major_strides(input.shape())),
      .writes_dense = std::ranges::none_of(chain, moves) && is_dense(to, launch.result.shape)};
}

const Stage* Bands::find(const plan::Step& step) const {
  const auto* launch = step.as<plan::Launch>();
  if (launch == nullptr) return nullptr;
  const auto found = stages_.find({launch->function, launch->pointers, launch->sizes});
  return found == stages_.end() ? nullptr : &found->second;
}

void Bands::join(plan::Program& program, Functions& functions, const Target& target) const {
  const Chooser chooser(program, functions, target);
  std::vector<Link> links;
  links.reserve(program.steps.size());
  for (const plan::Step& step : program.steps) links.push_back({find(step), &step});

  std::vector<plan::Step> steps;
  std::size_t launches = 0;
  for (std::span<const Link> rest = links; !rest.empty();) {
    std::size_t length = 1;
    while (length < rest.size() && chooser.extends(rest.first(length), rest[length])) ++length;
    if (length > 1 && target.chooser) target.chooser->join_steps(launches, length);
    if (rest.front().step->as<plan::Launch>()) ++launches;
    steps.push_back(length == 1
                        ? *rest.front().step
                        : join_chain(rest.first(length), program.threads, functions, target));
    rest = rest.subspan(length);
  }
  program.steps = std::move(steps);
}

}  // namespace hardtack::cpu

#include "backend/lowering/program_printer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "support/text.h"

namespace hardtack::lowering {
namespace {

using kernel::CWriter;
using Space = plan::Buffer::Space;

/// C compilers take more than linear time over one long function.
constexpr std::size_t steps_per_function = 100;
/// More go in a table, for the same reason, and since Clang nests no more than 256 brackets.
constexpr std::size_t most_slots_in_code = 250;

void print_table(std::string_view name, std::span<const int> numbers, CWriter& out) {
  constexpr std::size_t per_line = 12;
  out.open("static const int32_t {}[] =", name);
  for (std::size_t i = 0; i < numbers.size(); i += per_line)
    out.line("{},", fmt::join(numbers.subspan(i, std::min(per_line, numbers.size() - i)), ", "));
  out.close(";");
}

void print_slots_by_table(std::span<const plan::Slot> slots, FrameSizes& sizes, CWriter& out) {
  std::map<Dim, int> positions;
  std::vector<Dim> distinct;
  std::vector<int> size_of;
  std::vector<int> below;
  for (const plan::Slot& slot : slots) {
    const auto [known, is_new] = positions.try_emplace(slot.bytes, distinct.size());
    if (is_new) distinct.push_back(slot.bytes);
    size_of.push_back(known->second);
    below.insert(below.end(), slot.below.begin(), slot.below.end());
    below.push_back(-1);
  }
  out.comment("For each slot, which size it has, and the slots below it up to a -1.");
  print_table("size_of", size_of, out);
  print_table("below", below, out);
  out.line("ht_index sizes[{}];", distinct.size());
  for (std::size_t i = 0; i < distinct.size(); ++i)
    out.line("sizes[{}] = {};", i, sizes.print_checked(distinct[i]));
  out.line("const int32_t* lower = below;");
  out.open("for (int i = 0; i < {}; ++i, ++lower)", slots.size());
  out.line("f->slots[i] = 0;");
  out.open("for (; *lower >= 0; ++lower)");
  out.line("const ht_index end = ht_place(&f->call, f->slots[*lower], sizes[size_of[*lower]]);");
  out.line("f->slots[i] = ht_max(f->slots[i], end);");
  out.close();
  out.line("ht_place(&f->call, f->slots[i], sizes[size_of[i]]);");
  out.close();
}

}  // namespace

const plan::Pointer* checked_flag(const plan::Step& step) {
  const auto* check = step.as<plan::Check>();
  return check != nullptr ? std::get_if<plan::Pointer>(&check->requirement) : nullptr;
}

std::string ProgramPrinter::print() {
  // The frame's fields are known only when all that uses them has been printed.
  const std::string forward = print_forward();
  const std::string shapes = print_output_shapes();
  const std::string plan = print_plan();
  return fmt::format("{}\n{}\n{}\n{}", print_frame(), plan, shapes, forward);
}

std::string ProgramPrinter::print_frame() const {
  const std::vector<plan::Slot>& slots = planned_.workspace.slots;
  CWriter out;
  out.comment("The state of one run.");
  out.open("typedef struct");
  out.line("ht_call call;");
  for (const std::string& declaration : own_fields()) out.line("{};", declaration);
  for (const std::string& field : sizes_.fields) out.line("ht_index {};", field);
  if (std::ranges::any_of(slots, [](const plan::Slot& slot) { return !slot.offset; }))
    out.line("ht_index slots[{}];", slots.size());
  if (!blocks_.empty()) out.line("ht_block blocks[{}];", blocks_.size());
  out.close(" ht_frame;");
  return out.text();
}

std::string ProgramPrinter::slot_offset(int slot) const {
  const std::optional<std::int64_t>& offset = planned_.workspace.slots[slot].offset;
  return offset ? std::to_string(*offset) : fmt::format("f->slots[{}]", slot);
}

void ProgramPrinter::print_slots() {
  const std::vector<plan::Slot>& slots = planned_.workspace.slots;
  const auto moves = [](const plan::Slot& slot) { return !slot.offset; };
  if (slots.size() > most_slots_in_code && std::ranges::any_of(slots, moves))
    return print_slots_by_table(slots, sizes_, out_);

  std::vector<bool> supports_another(slots.size());
  for (const plan::Slot& slot : slots) {
    for (const int lower : slot.below) supports_another[lower] = true;
  }
  std::int64_t constant_end = 0;
  std::vector<std::string> ends;
  for (int i = 0; i < std::ssize(slots); ++i) {
    const plan::Slot& slot = slots[i];
    if (slot.offset && slot.bytes.is_constant()) {
      const std::int64_t end =
          (ceil_div(slot.bytes, plan::alignment) * plan::alignment + *slot.offset).value();
      constant_end = std::max(constant_end, end);
      ends.push_back(std::to_string(end));
      continue;
    }
    if (!slot.offset) {
      std::string highest = ends[slot.below.front()];
      for (const int lower : std::span(slot.below).subspan(1))
        highest = fmt::format("ht_max({}, {})", highest, ends[lower]);
      out_.line("{} = {};", slot_offset(i), highest);
    }
    ends.push_back(fmt::format("end{}", i));
    out_.line("{}ht_place(&f->call, {}, {});",
              supports_another[i] ? "const ht_index " + ends.back() + " = " : "", slot_offset(i),
              sizes_.print_checked(slot.bytes));
  }
  if (constant_end > 0) out_.line("ht_place(&f->call, 0, {});", constant_end);
}

std::string ProgramPrinter::print_plan() {
  out_ = CWriter(1);
  for (const plan::Step& step : program_.preconditions) print(*step.as<plan::Check>(), step);
  print_slots();
  for (const Dim& bytes : planned_.workspace.scratch_bytes) {
    out_.line("ht_need_scratch(&f->call, {});", sizes_.print_checked(bytes));
  }

  CWriter out;
  out.comment("Checks that the sizes agree, and lays out the workspace.");
  out.open("static int ht_plan(ht_frame* f, const int64_t* dims)");
  if (program_.dims.empty()) out.line("(void)dims;");
  for (std::size_t i = 0; i < program_.dims.size(); ++i) {
    out.line("{} = (ht_index)dims[{}];", size(program_.dims[i]), i);
  }
  for (const std::string& definition : sizes_.definitions) out.line("{}", definition);
  out.append(out_.text());
  out.line("return ht_end_plan(&f->call);");
  out.close();
  return out.text();
}

std::string ProgramPrinter::print_output_shapes() {
  const Values& outputs = planned_.graph.outputs();
  CWriter out;
  out.open("static void ht_shape_outputs(ht_frame* f, hardtack_tensor* outputs)");
  out.line("(void)f, (void)outputs;");
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (int axis = 0; axis < outputs[i].rank(); ++axis) {
      const Dim& size = outputs[i].dim(axis);
      out.line("outputs[{}].shape[{}] = {};", i, axis,
               program_.is_known_at_entry(size) ? sizes_.print_checked(size) : "HARDTACK_DYNAMIC");
    }
  }
  out.close();
  return out.text();
}

std::string ProgramPrinter::print_forward() {
  std::vector<std::string> parts;
  out_ = CWriter(1);
  std::size_t steps = 0;
  for (std::span<const plan::Step> rest = program_.steps; !rest.empty();) {
    if (steps >= steps_per_function && open_.empty()) {
      parts.push_back(std::exchange(out_, CWriter(1)).text());
      steps = 0;
    }
    const std::size_t printed = print_next(rest);
    steps += printed;
    rest = rest.subspan(printed);
  }

  CWriter out;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    out.open("static __attribute__((noinline)) int ht_forward_part{}(ht_frame* f)", i);
    out.append(parts[i]);
    out.line("return HARDTACK_OK;");
    out.close();
    out.blank();
  }
  out.open("static int ht_forward(ht_frame* f)");
  if (program_.steps.empty()) out.line("(void)f;");
  for (std::size_t i = 0; i < parts.size(); ++i) out.line("HT_TRY(ht_forward_part{}(f));", i);
  out.append(out_.text());
  out.line("return HARDTACK_OK;");
  out.close();
  return out.text();
}

std::size_t ProgramPrinter::print_next(std::span<const plan::Step> steps) {
  const std::span checks(steps.begin(), std::ranges::find(steps, nullptr, checked_flag));
  if (!checks.empty()) {
    print_data_checks(checks);
    return checks.size();
  }
  std::visit([&](const auto& action) { print(action, steps.front()); }, steps.front().action);
  return 1;
}

std::string ProgramPrinter::block(plan::BufferId buffer) {
  return fmt::format("f->blocks[{}]", blocks_.try_emplace(buffer, blocks_.size()).first->second);
}

std::string ProgramPrinter::pointer(const plan::Pointer& pointer) {
  const plan::Buffer& buffer = program_.buffers[pointer.buffer];
  const std::string offset = size(pointer.offset);
  const auto in_workspace = [&](const std::string& start) {
    return fmt::format("HT_WORKSPACE({}{})", start, pointer.offset == 0 ? "" : " + " + offset);
  };
  switch (buffer.space) {
    case Space::input: return fmt::format("HT_INPUT({}, {})", buffer.position, offset);
    case Space::output: return fmt::format("HT_OUTPUT({}, {})", buffer.position, offset);
    case Space::weights: return fmt::format("HT_WEIGHTS({})", offset);
    case Space::seed: return seed_address();
    case Space::planned:
      return in_workspace(slot_offset(planned_.workspace.slot_of.at(pointer.buffer)));
    case Space::heap: return in_workspace(block(pointer.buffer) + ".offset");
  }
  HT_UNREACHABLE();
}

std::string ProgramPrinter::flag(const plan::Pointer& at) {
  return "*(const uint8_t*)" + fetch(at, DType::boolean);
}

std::vector<ProgramPrinter::Argument> ProgramPrinter::pointer_arguments(
    const plan::Launch& launch) {
  const Function& function = planned_.functions.all()[launch.function];
  std::vector<Argument> arguments;
  arguments.reserve(launch.pointers.size());
  for (std::size_t i = 0; i < launch.pointers.size(); ++i)
    arguments.push_back({function.pointers[i], pointer(launch.pointers[i])});
  return arguments;
}

std::vector<ProgramPrinter::Argument> ProgramPrinter::size_arguments(const plan::Launch& launch) {
  std::vector<Argument> arguments;
  arguments.reserve(launch.sizes.size());
  for (std::size_t i = 0; i < launch.sizes.size(); ++i)
    arguments.push_back({kernel::FunctionScope::size_name(i), size(launch.sizes[i])});
  return arguments;
}

std::string ProgramPrinter::tiles_of(const plan::Launch& launch) {
  std::vector<std::string> tests;
  for (const Dim& extent : launch.result.shape) {
    if (extent.range().min < 1) tests.push_back(size(extent) + " > 0");
  }
  const std::string tiles = size(launch.tiles);
  return tests.empty() ? tiles : fmt::format("{} ? {} : 0", fmt::join(tests, " && "), tiles);
}

void ProgramPrinter::print(const plan::Launch& launch, const plan::Step& step) {
  out_.comment(fmt::format("{}{}{}", to_string(step.origin), step.origin.empty() ? "" : " -> ",
                           launch.result));
  out_.open("");
  print_launch(launch, planned_.functions.all()[launch.function]);
  out_.close();
}

std::string ProgramPrinter::message_of(const plan::Step& step, const std::string& message) {
  return c_string_literal(printable(
      step.origin.empty() ? message : fmt::format("{}: {}", to_string(step.origin), message)));
}

void ProgramPrinter::print_failure(const std::string& test, bool of_shapes, const plan::Step& step,
                                   const std::string& message) {
  out_.open("if ({})", test);
  out_.line("return ht_fail(&f->call, {}, {});",
            of_shapes ? "HARDTACK_BAD_SHAPE" : "HARDTACK_BAD_DATA", message_of(step, message));
  out_.close();
}

std::string ProgramPrinter::breach_of(const op::Condition& condition) {
  const std::string left = sizes_.print_checked(condition.left);
  const std::string right = sizes_.print_checked(condition.right);
  switch (condition.kind) {
    case op::Condition::Kind::equal: return fmt::format("{} != {}", left, right);
    case op::Condition::Kind::at_most: return fmt::format("{} > {}", left, right);
    case op::Condition::Kind::broadcasts_to:
      return fmt::format("!ht_broadcasts_to({}, {})", left, right);
  }
  HT_UNREACHABLE();
}

void ProgramPrinter::print(const plan::Check& check, const plan::Step& step) {
  const auto& condition = std::get<op::Condition>(check.requirement);
  print_failure(breach_of(condition),
                program_.is_known_at_entry(Shape{condition.left, condition.right}), step,
                check.message);
}

void ProgramPrinter::print(const plan::ReadSize& read, const plan::Step& step) {
  const Interval range = read.symbol.range();
  const std::string symbol = size(read.symbol);
  const std::string from = fetch(read.from, DType::i64);
  print_failure(
      fmt::format("!ht_read_size(&{}, {}, {}, {})", symbol, from, size(range.min), size(range.max)),
      false, step, fmt::format("{} is not from {} to {}", read.symbol, range.min, range.max));
}

void ProgramPrinter::print(const plan::SetSizes& set, const plan::Step&) {
  if (set.assignments.empty()) return;
  out_.open("");
  for (std::size_t i = 0; i < set.assignments.size(); ++i) {
    out_.line("const ht_index next{} = {};", i, size(set.assignments[i].second));
  }
  for (std::size_t i = 0; i < set.assignments.size(); ++i) {
    out_.line("{} = next{};", size(set.assignments[i].first), i);
  }
  out_.close();
}

void ProgramPrinter::print(const plan::Reserve& reserve, const plan::Step&) {
  out_.line("HT_TRY(ht_reserve(&f->call, &{}, {}));", block(reserve.buffer),
            sizes_.print_checked(program_.buffers[reserve.buffer].bytes));
}

void ProgramPrinter::print(const plan::Release& release, const plan::Step&) {
  out_.line("ht_release(&f->call, &{});", block(release.buffer));
}

void ProgramPrinter::print(const plan::Publish& publish, const plan::Step&) {
  const std::string output = fmt::format("f->call.outputs[{}]", publish.output);
  out_.line("{}.data = {};", output, pointer({publish.buffer, 0}));
  out_.line("{}.bytes = (size_t)({});", output, size(program_.buffers[publish.buffer].bytes));
  for (std::size_t axis = 0; axis < publish.shape.size(); ++axis) {
    out_.line("{}.shape[{}] = {};", output, axis, size(publish.shape[axis]));
  }
}

void ProgramPrinter::print(const plan::If& branch, const plan::Step& step) {
  out_.comment(to_string(step.origin));
  if (branch.condition && fetches_wait()) {
    out_.open("if (!({}))", breach_of(*branch.condition));
  } else {
    out_.open("if ({})", flag(branch.flag));
  }
  open_.push_back(nullptr);
}

void ProgramPrinter::print(const plan::Else&, const plan::Step&) { out_.reopen("else"); }

void ProgramPrinter::print(const plan::While& loop, const plan::Step& step) {
  out_.comment(to_string(step.origin));
  if (loop.turns && fetches_wait()) {
    out_.open("for (ht_index turn{0} = 0; turn{0} < {1}; ++turn{0})", open_.size(),
              sizes_.print_checked(*loop.turns));
    open_.push_back(nullptr);
  } else {
    out_.open("while ({})", flag(loop.flag));
    open_.push_back(&loop.flag);
  }
}

void ProgramPrinter::print(const plan::End&, const plan::Step&) {
  if (open_.back() != nullptr) fetch(*open_.back(), DType::boolean);
  out_.close();
  open_.pop_back();
}

}  // namespace hardtack::lowering

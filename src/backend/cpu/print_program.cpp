#include "backend/cpu/print_program.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernel/print_c.h"
#include "support/text.h"

namespace hardtack::cpu {
namespace {

using kernel::CWriter;
using Space = plan::Buffer::Space;

/// C compilers take more than linear time over one long function.
constexpr std::size_t steps_per_function = 100;

/// The sizes that a run keeps in its frame: every symbol, and the atoms that are known at entry.
class FrameSizes {
 public:
  explicit FrameSizes(const plan::Program& program) : program_(program) {
    for (const Dim& dim : program.dims) name(dim);
  }

  /// For what is no larger than a buffer, and so cannot overflow.
  std::string print(const Dim& dim) { return printer("")(dim); }
  std::string print_checked(const Dim& dim) { return printer("&f->call")(dim); }

  std::vector<std::string> fields;
  std::vector<std::string> definitions;  ///< Of the atoms, each after those that it uses.

 private:
  kernel::DimPrinter printer(std::string checked_by) {
    return {[this](const Dim& atom) { return name(atom); }, std::move(checked_by)};
  }

  std::optional<std::string> name(const Dim& atom) {
    if (atom == program_.threads) return "f->call.threads";
    if (atom == program_.state_room) return "f->call.state_room";
    if (const auto known = names_.find(atom); known != names_.end()) return known->second;
    if (!atom.is_symbol() && !program_.is_known_at_entry(atom)) return std::nullopt;

    const std::string definition =
        atom.is_symbol() ? "" : printer("&f->call").definition(*atom.as_atom());
    const std::string& label = atom.as_atom()->label;
    fields.push_back(fmt::format(
        "{}_{}", label.empty() ? "size" : c_identifier(label.substr(0, 32)), fields.size()));
    if (!atom.is_symbol())
      definitions.push_back(fmt::format("f->{} = {};", fields.back(), definition));
    return names_[atom] = "f->" + fields.back();
  }

  const plan::Program& program_;
  std::map<Dim, std::string> names_;
};

class ProgramPrinter {
 public:
  ProgramPrinter(const Module& module, const plan::Workspace& workspace)
      : module_(module), program_(module.program), workspace_(workspace), sizes_(program_) {}

  std::string print(const Values& outputs) {
    // The frame's fields are known only when all that uses them has been printed.
    const std::string forward = print_forward();
    const std::string shapes = print_output_shapes(outputs);
    const std::string plan = print_plan();
    return fmt::format("{}\n{}\n{}\n{}", print_frame(), plan, shapes, forward);
  }

 private:
  std::string print_frame() const {
    CWriter out;
    out.comment("The state of one run.");
    out.open("typedef struct");
    out.line("ht_call call;");
    for (const std::string& field : sizes_.fields) out.line("ht_index {};", field);
    if (has_moving_slots()) out.line("ht_index slots[{}];", workspace_.slots.size());
    if (!blocks_.empty()) out.line("ht_block blocks[{}];", blocks_.size());
    out.close(" ht_frame;");
    return out.text();
  }

  bool has_moving_slots() const {
    return std::any_of(workspace_.slots.begin(), workspace_.slots.end(),
                       [](const plan::Slot& slot) { return !slot.offset; });
  }

  std::string slot_offset(int slot) const {
    const std::optional<std::int64_t>& offset = workspace_.slots[slot].offset;
    return offset ? std::to_string(*offset) : fmt::format("f->slots[{}]", slot);
  }

  void print_slots(CWriter& out) {
    const std::vector<plan::Slot>& slots = workspace_.slots;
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
        out.line("{} = {};", slot_offset(i), highest);
      }
      const bool supports_another =
          std::any_of(slots.begin() + i, slots.end(), [i](const plan::Slot& other) {
            return std::binary_search(other.below.begin(), other.below.end(), i);
          });
      ends.push_back(fmt::format("end{}", i));
      out.line("{}ht_place(&f->call, {}, {});",
               supports_another ? "const ht_index " + ends.back() + " = " : "", slot_offset(i),
               sizes_.print_checked(slot.bytes));
    }
    if (constant_end > 0) out.line("ht_place(&f->call, 0, {});", constant_end);
  }

  std::string print_plan() {
    out_ = CWriter(1);
    for (const plan::Step& step : program_.preconditions) print(*step.as<plan::Check>(), step);
    print_slots(out_);
    for (const Dim& bytes : workspace_.scratch_bytes) {
      out_.line("ht_need_scratch(&f->call, {});", sizes_.print_checked(bytes));
    }

    CWriter out;
    out.comment("Checks that the sizes agree, and lays out the workspace.");
    out.open("static int ht_plan(ht_frame* f, const int64_t* dims)");
    if (program_.dims.empty()) out.line("(void)dims;");
    for (std::size_t i = 0; i < program_.dims.size(); ++i) {
      out.line("{} = (ht_index)dims[{}];", sizes_.print(program_.dims[i]), i);
    }
    for (const std::string& definition : sizes_.definitions) out.line("{}", definition);
    out.append(out_.text());
    out.line("return ht_end_plan(&f->call);");
    out.close();
    return out.text();
  }

  std::string print_output_shapes(const Values& outputs) {
    CWriter out;
    out.open("static void ht_shape_outputs(ht_frame* f, hardtack_tensor* outputs)");
    out.line("(void)f, (void)outputs;");
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      for (int axis = 0; axis < outputs[i].rank(); ++axis) {
        const Dim& size = outputs[i].dim(axis);
        out.line(
            "outputs[{}].shape[{}] = {};", i, axis,
            program_.is_known_at_entry(size) ? sizes_.print_checked(size) : "HARDTACK_DYNAMIC");
      }
    }
    out.close();
    return out.text();
  }

  std::string print_forward() {
    std::vector<std::string> parts;
    out_ = CWriter(1);
    std::size_t steps = 0;
    for (const plan::Step& step : program_.steps) {
      if (steps >= steps_per_function && depth_ == 0) {
        parts.push_back(std::exchange(out_, CWriter(1)).text());
        steps = 0;
      }
      std::visit([&](const auto& action) { print(action, step); }, step.action);
      ++steps;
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

  std::string block(plan::BufferId buffer) {
    return fmt::format("f->blocks[{}]", blocks_.try_emplace(buffer, blocks_.size()).first->second);
  }

  std::string pointer(const plan::Pointer& pointer) {
    const plan::Buffer& buffer = program_.buffers[pointer.buffer];
    const std::string offset = sizes_.print(pointer.offset);
    const auto in_workspace = [&](const std::string& start) {
      return fmt::format("HT_WORKSPACE({}{})", start, pointer.offset == 0 ? "" : " + " + offset);
    };
    switch (buffer.space) {
      case Space::input: return fmt::format("HT_INPUT({}, {})", buffer.position, offset);
      case Space::output: return fmt::format("HT_OUTPUT({}, {})", buffer.position, offset);
      case Space::weights: return fmt::format("HT_WEIGHTS({})", offset);
      case Space::seed: return "&f->call.seed";
      case Space::planned: return in_workspace(slot_offset(workspace_.slot_of.at(pointer.buffer)));
      case Space::heap: return in_workspace(block(pointer.buffer) + ".offset");
    }
    HT_UNREACHABLE();
  }

  std::string flag(const plan::Pointer& at) { return "*(const uint8_t*)" + pointer(at); }

  /// The tiles of a launch, or none if its result turns out to be empty.
  std::string tiles_of(const plan::Launch& launch) {
    std::vector<std::string> tests;
    for (const Dim& size : launch.result.shape) {
      if (size.range().min < 1) tests.push_back(sizes_.print(size) + " > 0");
    }
    const std::string tiles = sizes_.print(launch.tiles);
    return tests.empty() ? tiles : fmt::format("{} ? {} : 0", fmt::join(tests, " && "), tiles);
  }

  void print(const plan::Launch& launch, const plan::Step& step) {
    const Function& function = module_.functions.all()[launch.function];
    out_.comment(fmt::format("{}{}{}", to_string(step.origin), step.origin.empty() ? "" : " -> ",
                             launch.result));
    out_.open("");
    out_.open("const {}_args args =", function.name);
    for (std::size_t i = 0; i < launch.pointers.size(); ++i) {
      out_.line(".{} = {},", function.pointers[i], pointer(launch.pointers[i]));
    }
    for (std::size_t i = 0; i < launch.sizes.size(); ++i) {
      out_.line(".{} = {},", kernel::FunctionScope::size_name(i), sizes_.print(launch.sizes[i]));
    }
    out_.close(";");
    const double work = static_cast<double>(launch.operations.typical()) +
                        static_cast<double>(launch.bytes_moved.typical());
    const double work_per_tile =
        std::ceil(work / static_cast<double>(std::max<std::int64_t>(launch.tiles.typical(), 1)));
    const std::string job =
        fmt::format("&f->call, {}, {}, &args, {}, {}", launches_++, function.name, tiles_of(launch),
                    kernel::c_literal(static_cast<float>(work_per_tile)));
    if (launch.scratch) {
      out_.line("ht_launch_with({}, {}.offset, {});", job, block(*launch.scratch),
                sizes_.print(launch.scratch_bytes));
    } else {
      out_.line("ht_launch({});", job);
    }
    out_.close();
  }

  void print_failure(const std::string& test, bool of_shapes, const plan::Step& step,
                     const std::string& message) {
    const std::string text =
        step.origin.empty() ? message : fmt::format("{}: {}", to_string(step.origin), message);
    out_.open("if ({})", test);
    out_.line("return ht_fail(&f->call, {}, {});",
              of_shapes ? "HARDTACK_BAD_SHAPE" : "HARDTACK_BAD_DATA",
              c_string_literal(printable(text)));
    out_.close();
  }

  void print(const plan::Check& check, const plan::Step& step) {
    const auto* condition = std::get_if<op::Condition>(&check.requirement);
    if (condition == nullptr) {
      return print_failure("!" + flag(std::get<plan::Pointer>(check.requirement)), false, step,
                           check.message);
    }
    const std::string left = sizes_.print_checked(condition->left);
    const std::string right = sizes_.print_checked(condition->right);
    std::string test = fmt::format(
        "{} {} {}", left, condition->kind == op::Condition::Kind::at_most ? ">" : "!=", right);
    if (condition->kind == op::Condition::Kind::broadcasts_to)
      test = fmt::format("!ht_broadcasts_to({}, {})", left, right);
    print_failure(test, program_.is_known_at_entry(Shape{condition->left, condition->right}), step,
                  check.message);
  }

  void print(const plan::ReadSize& read, const plan::Step& step) {
    const Interval range = read.symbol.range();
    print_failure(fmt::format("!ht_read_size(&{}, {}, {}, {})", sizes_.print(read.symbol),
                              pointer(read.from), sizes_.print(range.min), sizes_.print(range.max)),
                  false, step,
                  fmt::format("{} is not from {} to {}", read.symbol, range.min, range.max));
  }

  void print(const plan::SetSizes& set, const plan::Step&) {
    if (set.assignments.empty()) return;
    out_.open("");
    for (std::size_t i = 0; i < set.assignments.size(); ++i) {
      out_.line("const ht_index next{} = {};", i, sizes_.print(set.assignments[i].second));
    }
    for (std::size_t i = 0; i < set.assignments.size(); ++i) {
      out_.line("{} = next{};", sizes_.print(set.assignments[i].first), i);
    }
    out_.close();
  }

  void print(const plan::Reserve& reserve, const plan::Step&) {
    out_.line("HT_TRY(ht_reserve(&f->call, &{}, {}));", block(reserve.buffer),
              sizes_.print_checked(program_.buffers[reserve.buffer].bytes));
  }

  void print(const plan::Release& release, const plan::Step&) {
    out_.line("ht_release(&f->call, &{});", block(release.buffer));
  }

  void print(const plan::Publish& publish, const plan::Step&) {
    const std::string output = fmt::format("f->call.outputs[{}]", publish.output);
    out_.line("{}.data = {};", output, pointer({publish.buffer, 0}));
    out_.line("{}.bytes = (size_t)({});", output,
              sizes_.print(program_.buffers[publish.buffer].bytes));
    for (std::size_t axis = 0; axis < publish.shape.size(); ++axis) {
      out_.line("{}.shape[{}] = {};", output, axis, sizes_.print(publish.shape[axis]));
    }
  }

  void open_control(std::string_view keyword, const plan::Pointer& at, const plan::Step& step) {
    out_.comment(to_string(step.origin));
    out_.open("{} ({})", keyword, flag(at));
    ++depth_;
  }

  void print(const plan::If& branch, const plan::Step& step) {
    open_control("if", branch.flag, step);
  }
  void print(const plan::While& loop, const plan::Step& step) {
    open_control("while", loop.flag, step);
  }
  void print(const plan::Else&, const plan::Step&) { out_.reopen("else"); }

  void print(const plan::End&, const plan::Step&) {
    out_.close();
    --depth_;
  }

  const Module& module_;
  const plan::Program& program_;
  const plan::Workspace& workspace_;
  FrameSizes sizes_;
  std::map<plan::BufferId, std::size_t> blocks_;
  CWriter out_;
  int launches_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string print_program(const Module& module, const plan::Workspace& workspace,
                          const Values& outputs) {
  return ProgramPrinter(module, workspace).print(outputs);
}

}  // namespace hardtack::cpu

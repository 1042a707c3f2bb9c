// Prints the part of a model's source that runs its kernels: ht_frame, ht_plan(),
// ht_shape_outputs() and ht_forward(), as the runtime's entry points expect them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "backend/lowering/frame_sizes.h"
#include "backend/lowering/planned.h"

namespace hardtack::lowering {

/// What it prints is both C and C++. A back end adds how its kernels are launched, and how the
/// host learns what they have written.
class ProgramPrinter {
 public:
  explicit ProgramPrinter(const Planned& planned)
      : planned_(planned), program_(planned.module.program), sizes_(program_) {}
  virtual ~ProgramPrinter() = default;

  std::string print();

 protected:
  /// A field of a kernel's arguments, and the expression that it gets.
  struct Argument {
    std::string field;
    std::string value;
  };

  std::vector<Argument> pointer_arguments(const plan::Launch& launch);
  std::vector<Argument> size_arguments(const plan::Launch& launch);
  /// The tiles of a launch, or none if its result turns out to be empty.
  std::string tiles_of(const plan::Launch& launch);

  std::string size(const Dim& dim) { return sizes_.print(dim); }
  std::string pointer(const plan::Pointer& pointer);
  std::string block(plan::BufferId buffer);
  /// The test of a bool in memory, after whatever lets the host read it.
  std::string flag(const plan::Pointer& at);

  /// The literal that a caller is given when a step fails.
  static std::string message_of(const plan::Step& step, const std::string& message);
  void print_failure(const std::string& test, bool of_shapes, const plan::Step& step,
                     const std::string& message);

  kernel::CWriter& out() { return out_; }

 private:
  /// The frame's declarations between its call and its sizes. Asked for last.
  virtual std::vector<std::string> own_fields() const { return {}; }
  virtual std::string seed_address() const = 0;
  /// Inside a block of its own.
  virtual void print_launch(const plan::Launch& launch, const Function& function) = 0;
  /// Of one or more steps in a row, each of which checks a bool in memory.
  virtual void print_data_checks(std::span<const plan::Step> checks) = 0;
  /// Prints whatever lets the host read a bool or an i64, and gives the address to read it at.
  virtual std::string fetch(const plan::Pointer& at, DType dtype) = 0;
  /// Whether a fetch waits for the kernels. Then sizes decide a branch or a loop where they can.
  virtual bool fetches_wait() const = 0;

  std::string print_frame() const;
  std::string print_plan();
  std::string print_output_shapes();
  std::string print_forward();
  std::string slot_offset(int slot) const;
  void print_slots();

  /// Prints the first of the steps, or a row of checks on data, and says how many that were.
  std::size_t print_next(std::span<const plan::Step> steps);
  void print(const plan::Launch& launch, const plan::Step& step);
  void print(const plan::Check& check, const plan::Step& step);
  void print(const plan::ReadSize& read, const plan::Step& step);
  void print(const plan::SetSizes& set, const plan::Step& step);
  void print(const plan::Reserve& reserve, const plan::Step& step);
  void print(const plan::Release& release, const plan::Step& step);
  void print(const plan::Publish& publish, const plan::Step& step);
  void print(const plan::If& branch, const plan::Step& step);
  void print(const plan::Else& otherwise, const plan::Step& step);
  void print(const plan::While& loop, const plan::Step& step);
  void print(const plan::End& end, const plan::Step& step);
  std::string breach_of(const op::Condition& condition);

  const Planned planned_;
  const plan::Program& program_;
  FrameSizes sizes_;
  std::map<plan::BufferId, std::size_t> blocks_;
  kernel::CWriter out_;
  /// For each branch and loop that has not ended, the flag that its end must fetch again, or null.
  std::vector<const plan::Pointer*> open_;
};

/// The bool that a step checks, or null if it is no check on data.
const plan::Pointer* checked_flag(const plan::Step& step);

}  // namespace hardtack::lowering

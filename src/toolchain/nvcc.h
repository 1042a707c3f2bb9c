#pragma once

#include "support/error.h"
#include "support/process.h"
#include "toolchain/toolchain.h"

namespace hardtack {

/// NVIDIA's compiler. It hands C and the linking to the system's GCC, and links the CUDA runtime
/// statically.
class Nvcc final : public Toolchain {
 public:
  /// `command` is the value of --cc, or empty to find nvcc. Throws EnvironmentError if it is
  /// missing, or if the target is a Jetson that this machine has no tools for.
  Nvcc(const Target& target, std::string_view command, const CudaOptions& options, Cache cache);

  std::string identity() const override;
  std::string version() const override;
  void check_suits_target() const override;
  std::unique_ptr<Toolchain> with_linkage(Linkage /*linkage*/) const override {
    throw InternalError("a program for a GPU must load NVIDIA's driver, which needs glibc");
  }

  void compile_model(const Path& source, const Path& object) const override;
  /// The source is C, or by its extension C++14 or CUDA.
  void compile_program(const Path& source, const Path& object, const Words& flags) const override;

  void link_executable(std::span<const Path> objects, const Path& executable) const override;
  void link_shared_library(std::span<const Path> objects, const Path& library,
                           const SharedLibraryOptions& options) const override;
  void archive(std::span<const Path> objects, const Path& library) const override;
  Path with_helper_routines(const Path& object, const Path& /*scratch*/) const override {
    return object;  // The program that takes it is linked by GCC, which has them.
  }

 private:
  bool is_for_another_machine() const;
  void use_cross_compiler();
  void check_compiles_for_arm() const;
  /// The target's, less those that this nvcc does not know.
  std::vector<int> capabilities(std::string_view help) const;
  Words device_flags(const Path& source, const Path& scratch) const;
  void link(std::span<const Path> objects, const Words& flags, const Path& output,
            const Path& folder) const;
  ProcessResult try_to_run(Words command, const Words& arguments, const Path& folder = {}) const;
  ProcessResult run(const Words& command, const Words& arguments, const Path& folder = {}) const;

  Target target_;
  bool needs_every_capability_;
  bool is_users_command_;
  Cache cache_;
  Words nvcc_;
  Path toolkit_;  ///< Empty with the user's command.
  std::string archiver_ = "ar";
};

}  // namespace hardtack

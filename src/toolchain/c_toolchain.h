#pragma once

#include "support/process.h"
#include "toolchain/toolchain.h"

namespace hardtack {

/// A C compiler and linker: zig, or the user's GCC or Clang.
class CToolchain final : public Toolchain {
 public:
  /// `command` is the value of --cc, or empty for zig. Throws EnvironmentError if it is missing.
  CToolchain(const Target& target, std::string_view command, Cache cache);

  std::string identity() const override;
  std::string version() const override;
  void check_suits_target() const override;
  std::unique_ptr<Toolchain> with_linkage(Linkage linkage) const override;

  /// The object needs no library.
  void compile_model(const Path& source, const Path& object) const override;
  void compile_program(const Path& source, const Path& object, const Words& flags) const override;

  /// Compiles a user's own C for Solana, as model code is. Its errors are the user's.
  void compile_users_code(const Path& source, const Path& object, const Words& flags) const;

  void link_executable(std::span<const Path> objects, const Path& executable) const override;
  void link_shared_library(std::span<const Path> objects, const Path& library,
                           const SharedLibraryOptions& options) const override;
  /// Compiles one freestanding source, and links it with a library as a linker's script says.
  void link_firmware(const Path& source, const Words& flags, const Path& library,
                     const Path& script, const Path& image) const;
  /// Each member has its own copies of the compiler's helper routines, and so needs nothing.
  void archive(std::span<const Path> objects, const Path& library) const override;
  Path with_helper_routines(const Path& object, const Path& scratch) const override;

 private:
  Words zig_command() const { return {zig_.string(), "cc", "-target", triple_}; }
  bool user_passes(std::string_view flag_prefix) const;
  bool is_bare_metal() const { return target_.architecture.platform == Platform::bare_metal; }
  bool is_for_solana() const { return target_.architecture.platform == Platform::solana; }
  /// Such code needs its compiler's run-time library.
  bool is_instrumented() const;
  Words solana_flags() const;
  Words compile_arguments(const Path& source, const Path& object, Words flags) const;
  void compile(const Path& source, const Path& object, Words flags) const;
  ProcessResult link(const Words& arguments, const Path& output, std::string_view kind) const;
  ProcessResult try_to_run(Words command, const Words& arguments, const Path& folder) const;
  ProcessResult run(const Words& command, const Words& arguments, const Path& folder = {}) const;

  Path zig_helper_library(const Path& scratch) const;
  Words libgcc(const Path& scratch) const;

  Target target_;
  Cache cache_;
  std::string triple_;
  Linkage linkage_ = Linkage::usual;
  std::string model_cpu_;
  std::string oldest_cpu_;
  Path zig_;  ///< Empty with the user's compiler.
  Path zig_cache_;
  Words cc_;
};

}  // namespace hardtack

#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/process.h"
#include "target/target.h"
#include "toolchain/cache.h"

namespace hardtack {

struct SharedLibraryOptions {
  std::string soname;
  std::string version_script;  ///< Its text, which says what is exported.
  /// Whether it may call the C library. It names none, and takes that of the process that loads it.
  bool borrows_c_library = false;
};

/// A C compiler and linker for one target: zig, or the user's GCC or Clang.
///
/// A source is compiled in its own folder, under its bare name, so that no path gets into the
/// object. All paths given here are absolute.
class Toolchain {
 public:
  using Path = std::filesystem::path;

  /// `command` is the value of --cc, or empty for zig. Throws EnvironmentError if it is missing.
  Toolchain(const Target& target, std::string_view command, Cache cache);

  /// Changes when the compiler or its arguments do. Nothing is run to find it out.
  std::string identity() const;
  /// The compiler's name and version, for people.
  std::string version() const;

  /// Throws UserError if the user's compiler is for another kind of machine than the target.
  void check_suits_target() const;

  /// Compiles model code, to an object that suits every kind of package and needs no library.
  void compile_model(const Path& source, const Path& object) const;
  /// Compiles code that uses the C library.
  void compile_program(const Path& source, const Path& object,
                       const std::vector<std::string>& flags = {}) const;

  /// Compiles a user's own C for Solana, as model code is. Its errors are the user's.
  void compile_users_code(const Path& source, const Path& object,
                          const std::vector<std::string>& flags) const;

  void link_executable(std::span<const Path> objects, const Path& executable) const;
  void link_shared_library(std::span<const Path> objects, const Path& library,
                           const SharedLibraryOptions& options) const;
  /// Compiles one freestanding source, and links it with a library as a linker's script says.
  void link_firmware(const Path& source, const std::vector<std::string>& flags, const Path& library,
                     const Path& script, const Path& image) const;
  /// Each member has its own copies of the compiler's helper routines, and so needs nothing.
  void archive(std::span<const Path> objects, const Path& library) const;
  /// The same for one object: gives it, or a copy in `scratch` that has them.
  Path with_helper_routines(const Path& object, const Path& scratch) const;

 private:
  using Words = std::vector<std::string>;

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
  std::string model_cpu_;
  std::string oldest_cpu_;
  Path zig_;  ///< Empty with the user's compiler.
  Path zig_cache_;
  Words cc_;
};

}  // namespace hardtack

#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "target/target.h"
#include "toolchain/cache.h"
#include "toolchain/cuda_options.h"

namespace hardtack {

struct SharedLibraryOptions {
  std::string soname;
  std::string version_script;  ///< Its text, which says what is exported.
  /// Whether it may call the C library. It names none, and takes that of the process that loads it.
  /// What nvcc links always has the C library.
  bool borrows_c_library = false;
  std::vector<std::string> libraries;  ///< As -L and -l spell them.
};

/// How an executable for Linux gets its C library. The user's own compiler links the one it has.
enum class Linkage {
  usual,  ///< Static, but for `host`.
  static_musl,
  dynamic_musl,  ///< Position-independent, and loaded by musl's dynamic linker.
};

/// A compiler and linker for one target: a CToolchain or, for a GPU, an Nvcc.
///
/// A source is compiled in its own folder, under its bare name, so that no path gets into the
/// object. All paths given here are absolute.
class Toolchain {
 public:
  using Path = std::filesystem::path;
  using Words = std::vector<std::string>;

  virtual ~Toolchain() = default;

  /// Changes when the compiler or its arguments do.
  virtual std::string identity() const = 0;
  /// The compiler's name and version, for people.
  virtual std::string version() const = 0;

  /// Throws if what the compiler makes would not run on the target.
  virtual void check_suits_target() const = 0;

  /// The same compiler, for programs that are linked in another way.
  virtual std::unique_ptr<Toolchain> with_linkage(Linkage linkage) const = 0;

  /// Compiles model code, to an object that suits every kind of package.
  virtual void compile_model(const Path& source, const Path& object) const = 0;
  /// Compiles code that uses the C library, with flags as GCC spells them.
  virtual void compile_program(const Path& source, const Path& object,
                               const Words& flags) const = 0;

  virtual void link_executable(std::span<const Path> objects, const Path& executable) const = 0;
  virtual void link_shared_library(std::span<const Path> objects, const Path& library,
                                   const SharedLibraryOptions& options) const = 0;
  virtual void archive(std::span<const Path> objects, const Path& library) const = 0;
  /// Gives the object, or a copy in `scratch` that has the compiler's helper routines that it
  /// calls.
  virtual Path with_helper_routines(const Path& object, const Path& scratch) const = 0;
};

/// `command` is the value of --cc, or empty. Throws EnvironmentError if the compiler is missing.
std::unique_ptr<Toolchain> make_toolchain(const Target& target, std::string_view command,
                                          const CudaOptions& cuda, Cache cache);

}  // namespace hardtack

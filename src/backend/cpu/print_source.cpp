#include "backend/cpu/print_source.h"

#include <algorithm>

#include "backend/c_names.h"
#include "backend/cpu/print_program.h"
#include "backend/runtime_bundle.h"
#include "kernel/c_writer.h"
#include "support/text.h"

namespace hardtack::cpu {
namespace {

using kernel::CWriter;
using Names = std::set<std::string, std::less<>>;

std::string tag_of(const KernelSet& set) { return c_identifier(set.isa().name); }

/// What depends on no instruction set.
std::string print_common_runtime(const plan::Program& program, RuntimeBundle& runtime) {
  std::string text = runtime.paste("model/launch.h");
  text += runtime.paste("model/cpu_level.h");
  if (std::ranges::count(program.buffers, plan::Buffer::Space::heap, &plan::Buffer::space) > 0)
    text += runtime.paste("model/heap.h");
  return text;
}

/// Takes a copy of the bundle, since each set needs its own of all that is not pasted yet.
std::string print_set(const KernelSet& set, RuntimeBundle runtime) {
  const Functions& functions = set.module.functions;
  runtime.choose_isa(set.isa().name);
  std::string text = fmt::format("#define {}\n\n", set.isa().macro);
  text += runtime.paste("model/kernel.h");
  for (const std::string& header : functions.headers()) text += runtime.paste(header);
  text +=
      section_comment("Kernels") + "HT_TARGET_BEGIN\n\n" + functions.print() + "HT_TARGET_END\n\n";
  return text + section_comment("The run") + print_program(set.planned()) + "\n";
}

/// C has no namespaces, so ht_vec becomes ht_avx2_vec, and the kernel matmul_0 avx2_matmul_0.
std::string with_own_names(std::string_view text, const KernelSet& set, const Names& common) {
  Names kernels;
  for (const Function& function : set.module.functions.all())
    kernels.insert({function.name, function.name + "_args", function.name + "_epilogue"});
  const std::string tag = tag_of(set);
  return rename_identifiers(text, [&](std::string_view name) {
    if (common.contains(name)) return std::string(name);
    if (name.starts_with("ht_")) return fmt::format("ht_{}{}", tag, name.substr(2));
    if (name.starts_with("HT_")) return fmt::format("HT_{}{}", upper_case(tag), name.substr(2));
    return kernels.contains(name) ? fmt::format("{}_{}", tag, name) : std::string(name);
  });
}

/// Gives entry.h what one set would, by handing each call to the best set that the CPU runs.
std::string print_dispatch(const std::deque<KernelSet>& sets) {
  CWriter out;
  out.open("HT_FUNCTION int ht_ask_cpu_level(void)");
  for (std::size_t level = sets.size(); level > 0; --level)
    out.line("if (ht_{}_cpu_has_isa() > 0) return {};", tag_of(sets[level - 1]), level);
  out.line("return 0;");
  out.close();
  out.blank();
  out.open("typedef union");
  out.line("ht_call call;");
  for (const KernelSet& set : sets) out.line("ht_{0}_frame {0};", tag_of(set));
  out.close(" ht_frame;");

  const auto dispatch = [&](std::string_view type, std::string_view function,
                            std::string_view parameters, std::string_view arguments) {
    out.blank();
    out.open("static {} ht_{}(ht_frame* f{})", type, function, parameters);
    out.open("switch (ht_cpu_level())");
    for (std::size_t level = sets.size(); level > 0; --level) {
      const std::string call =
          fmt::format("ht_{0}_{1}(&f->{0}{2})", tag_of(sets[level - 1]), function, arguments);
      out.line("{}: {};", level > 1 ? fmt::format("case {}", level) : "default",
               type == "void" ? call + "; break" : "return " + call);
    }
    out.close();
    out.close();
  };
  dispatch("int", "plan", ", const int64_t* dims", ", dims");
  dispatch("void", "shape_outputs", ", hardtack_tensor* outputs", ", outputs");
  dispatch("int", "forward", "", "");
  return out.text() + "\n";
}

std::string print_family(const std::deque<KernelSet>& sets, std::string_view common_runtime,
                         const RuntimeBundle& runtime) {
  Names common;
  rename_identifiers(common_runtime,
                     [&](std::string_view name) { return *common.emplace(name).first; });
  std::string text;
  for (const KernelSet& set : sets) {
    text += section_comment(fmt::format("Runtime for {}", set.isa().description));
    text += with_own_names(print_set(set, runtime), set, common);
  }
  return text + section_comment("The choice of kernels") + print_dispatch(sets);
}

}  // namespace

std::string print_source(const std::deque<KernelSet>& sets, const Interface& interface,
                         const std::string& weights_sha256) {
  const plan::Program& program = sets.front().module.program;
  RuntimeBundle runtime;
  const std::string common_runtime = print_common_runtime(program, runtime);

  std::string text = fmt::format(
      "/* {0}: a model compiled by hardtack. Build it with optimisation, as in `cc -O2 -c {0}.c`.\n"
      " * It needs {0}.h and {0}.c.weights beside it. First comes the runtime that all models "
      "share;\n"
      " * search for \"= Kernels =\" to find this model's own code. */\n"
      "#include \"{0}.h\"\n\n",
      interface.name);
  if (sets.front().module.target.wants_small_code()) text += "#define HT_OPTIMIZE_SIZE\n\n";
  text += section_comment("Runtime") + common_runtime;
  if (sets.size() > 1) {
    text += print_family(sets, common_runtime, runtime);
  } else {
    text += print_set(sets.front(), runtime);
    text += "HT_FUNCTION int ht_ask_cpu_level(void) { return ht_cpu_has_isa() != 0; }\n\n";
  }

  text += section_comment("Interface") + lowering::print_entry_macros(program, interface);
  text += runtime.paste("model/entry.h");
  const std::string weights = interface.name + "_weights";
  text += fmt::format("HT_EMBED_WEIGHTS({});\n\n", weights);
  return text + print_exports(interface, weights, weights_sha256);
}

}  // namespace hardtack::cpu

#include "routine_runner.h"

#include <cstring>

#include "support/files.h"
#include "support/process.h"
#include "support/runtime_files.h"

namespace hardtack::cpu {
namespace {

constexpr std::string_view prelude = R"(
#define _POSIX_C_SOURCE 200112L
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "kernels/epilogue.h"

#define REQUIRE(condition) ((condition) ? (void)0 : (fputs(#condition, stderr), exit(1)))

typedef struct {
  float* values;
  char* stored;
  ht_index rows, columns;
} result;
typedef void (*kernel)(float** operands, ht_index begin, ht_index end, void*, const result*);

static FILE *input, *output;

HT_FUNCTION ht_index opaque(volatile ht_index value) { return value; }

/* Full of NaN. With no sanitizer to watch its end, it ends at a page that cannot be touched. */
static void* allocate(size_t bytes, size_t alignment) {
  static void* memory;
#ifdef HT_SANITIZED
  (void)alignment;
  REQUIRE(posix_memalign(&memory, 64, bytes) == 0);
#else
  const size_t page = 1 << 16, before = (bytes + page - 1) / page * page;
  REQUIRE(posix_memalign(&memory, page, before + page) == 0);
  REQUIRE(mprotect((char*)memory + before, page, PROT_NONE) == 0);
  memory = (char*)memory + (before - bytes) / alignment * alignment;
#endif
  return memset(memory, 0xff, bytes);
}

static void release(void* memory) {
#ifdef HT_SANITIZED
  free(memory);
#else
  (void)memory;
#endif
}

static float* read_operand(size_t bytes) {
  float* operand = allocate(bytes, sizeof(float));
  REQUIRE(fread(operand, 1, bytes, input) == bytes);
  return operand;
}

__attribute__((noinline)) static void claim(const result* r, ht_index row, ht_index column,
                                            ht_index count) {
  REQUIRE(row >= 0 && row < r->rows && column >= 0 && column % HT_LANES == 0);
  REQUIRE(count > 0 && count == ht_min(HT_LANES, r->columns - column));
  REQUIRE(!r->stored[row * r->columns + column]);
  memset(r->stored + row * r->columns + column, 1, (size_t)count);
}

HT_TARGET_BEGIN
HT_INLINE void store(const void* args, ht_index row, ht_index column, ht_index count, ht_vec v) {
  const result* r = args;
  claim(r, row, column, count);
  ht_vstore_n(r->values + row * r->columns + column, v, count);
}
HT_TARGET_END

static float* run(kernel k, float** operands, ht_index tiles, ht_index share, size_t scratch_bytes,
                  ht_index rows, ht_index columns) {
  const size_t size = (size_t)(rows * columns);
  const result r = {allocate(size * sizeof(float), sizeof(float)), calloc(size, 1), rows, columns};
  for (ht_index end = tiles; end > 0; end -= share) {
    void* scratch = allocate(scratch_bytes, 64);
    k(operands, ht_max(0, end - share), end, scratch, &r);
    release(scratch);
  }
  REQUIRE(memchr(r.stored, 0, size) == NULL);
  free(r.stored);
  return r.values;
}

static void test(kernel k, const size_t* operand_bytes, ht_index tiles, size_t scratch_bytes,
                 ht_index rows, ht_index columns) {
  const size_t bytes = (size_t)(rows * columns) * sizeof(float);
  float *operands[4], *whole, *dealt;
  for (int i = 0; i < 4; ++i) operands[i] = read_operand(operand_bytes[i]);
  whole = run(k, operands, tiles, tiles, scratch_bytes, rows, columns);
  dealt = run(k, operands, tiles, tiles > 6 ? 3 : 1, scratch_bytes, rows, columns);
  REQUIRE(memcmp(whole, dealt, bytes) == 0);
  REQUIRE(fwrite(whole, 1, bytes, output) == bytes);
  for (int i = 0; i < 4; ++i) release(operands[i]);
  release(whole);
  release(dealt);
}
)";

std::string kernel_source(const RoutineCall& call, std::size_t number) {
  const Routine& routine = call.routine;
  std::string fields;
  for (std::size_t i = 0; i < routine.operands.size(); ++i) {
    fields += fmt::format(".{} = operands[{}], ", routine.operands[i], i);
  }
  for (const auto& [name, size] : routine.sizes) {
    fields +=
        fmt::format(".{} = {}({}), ", name, size.is_constant() ? "" : "opaque", call.sizes(size));
  }
  for (const auto& [name, factor] : routine.factors) {
    fields += fmt::format(".{} = {:a}f, ", name, factor);
  }
  return fmt::format(R"(
#include "{0}"
HT_TARGET_BEGIN
static void kernel_{1}(float** operands, ht_index begin, ht_index end, void* scratch,
                       const result* r) {{
  const {2}_problem problem = {{{3}}};
  {2}(&problem, begin, end, scratch, store, r);
}}
HT_TARGET_END
)",
                     routine.header, number, routine.function, fields);
}

/// Appends the operands to `input`, and gives the statements that read and use them.
std::string call_source(const RoutineCall& call, std::size_t number, AtomicFile& input) {
  std::vector<Tensor> operands = call.operands;
  if (const auto& packing = call.routine.packing) {
    operands[1] = packing->pack(operands[1]);
    HT_ASSERT(std::ssize(operands[1].bytes()) == packing->bytes);
  }
  std::string sizes;
  for (const Tensor& operand : operands) {
    input.write(operand.bytes());
    sizes += fmt::format("{}, ", operand.bytes().size());
  }
  return fmt::format(R"(
  fputs("{}\n", stderr);
  test(kernel_{}, (const size_t[4]){{{}}}, {}, {}, {}, {});)",
                     call.name, number, sizes, call.sizes(call.routine.tiles),
                     call.sizes(call.routine.scratch_bytes), call.rows, call.columns);
}

void run_or_throw(const std::vector<std::string>& command, const TempFolder& folder) {
  const ProcessResult result = run_process(command, {.folder = folder.path()});
  if (!result.ok()) throw InternalError("{} {}:\n{}", command[0], result.ending(), result.err);
}

}  // namespace

Dim RunTimeSizes::add(std::int64_t value, std::int64_t typical) {
  Dim symbol = Dim::symbol("size", {0, 1 << 20}, typical);
  values_[symbol] = value;
  return symbol;
}

std::int64_t RunTimeSizes::operator()(const Dim& dim) const {
  return dim.evaluate([&](const Dim& symbol) { return values_.at(symbol); });
}

std::vector<std::vector<float>> run_routines(const std::vector<RoutineCall>& calls, const Isa& isa,
                                             std::vector<std::string> compiler,
                                             std::vector<std::string> emulator) {
  const TempFolder folder;
  for (const RuntimeFile& file : runtime_files()) {
    make_folders((folder.path() / file.path).parent_path());
    write_file(folder.path() / file.path, file.text);
  }
  AtomicFile input(folder.path() / "input");
  std::string kernels;
  std::string statements;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    kernels += kernel_source(calls[i], i);
    statements += call_source(calls[i], i, input);
  }
  input.commit();
  write_file(folder.path() / "test.c", fmt::format(R"({}{}
int main(void) {{
  if (!ht_cpu_has_isa()) return 0;
  input = fopen("input", "rb");
  output = fopen("output", "wb");{}
  return fclose(input) || fclose(output);
}}
)",
                                                   prelude, kernels, statements));

  compiler.insert(compiler.end(), {"-std=c99", "-Wall", "-Wextra", "-Werror", "-I.",
                                   fmt::format("-D{}", isa.macro), "test.c", "-o", "test"});
  run_or_throw(compiler, folder);
  emulator.push_back((folder.path() / "test").string());
  run_or_throw(emulator, folder);
  if (!std::filesystem::exists(folder.path() / "output")) return {};

  const std::string output = read_file(folder.path() / "output");
  std::vector<std::vector<float>> results;
  std::size_t offset = 0;
  for (const RoutineCall& call : calls) {
    std::vector<float>& result = results.emplace_back(call.rows * call.columns);
    std::memcpy(result.data(), output.data() + offset, result.size() * sizeof(float));
    offset += result.size() * sizeof(float);
  }
  return results;
}

}  // namespace hardtack::cpu

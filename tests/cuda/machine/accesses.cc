// Sees each load and store of a .cu file before ASan does. It keeps kernels and the host to their
// own memory, and finds races in shared memory whether or not they change the result.
#include <link.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "machine.h"

namespace standin {
namespace {

constexpr size_t kMostSharedBytes = 48 << 10;

/// One access, or several reads, by the threads from `first` to `last`.
struct Access {
  uint64_t time : 44;
  uint64_t first : 10;
  uint64_t last : 10;
};

struct History {
  Access write, reads;
};

struct Shared {
  Range range;
  std::vector<History> history;  // For each byte.
  uint64_t filled_at;
};

std::vector<Shared> shared;
std::vector<Range> constants;

// Time advances whenever threads synchronise.
uint64_t now = 0, block_began = 0, block_met = 0, warp_met[kMostThreads / kLanes];

bool precedes_this_thread(Access access) {
  const unsigned thread = place.thread.x, warp = thread / kLanes;
  if (access.time < block_met || (access.first == thread && access.last == thread)) return true;
  return access.first / kLanes == warp && access.last / kLanes == warp &&
         access.time < warp_met[warp];
}

[[noreturn]] void fail_race(const char* verb, Access other, const char* other_verb) {
  const unsigned thread = other.first == place.thread.x ? other.last : other.first;
  fail("a race in shared memory: this thread %s what thread %u %s, with no barrier between", verb,
       thread, other_verb);
}

void note(History& history, bool writes) {
  const unsigned thread = place.thread.x;
  const Access mine{now, thread, thread};
  if (!precedes_this_thread(history.write)) {
    fail_race(writes ? "writes" : "reads", history.write, "wrote");
  }
  if (precedes_this_thread(history.reads)) {
    (writes ? history.write : history.reads) = mine;
  } else if (writes) {
    fail_race("writes", history.reads, "read");
  } else {
    history.reads = {now, std::min<unsigned>(history.reads.first, thread),
                     std::max<unsigned>(history.reads.last, thread)};
  }
}

enum class Use { read, write };

inline void check_place(const void* address, size_t bytes, Use use) {
  if (!running) {
    if (device_addresses.holds(address)) fail("the host touches device memory at %p", address);
    return;
  }
  if (thread_stacks.holds(address) || device_addresses.holds(address)) return;
  for (Shared& variable : shared) {
    if (!variable.range.holds(address)) continue;
    // For speed, an access leaves its mark only on the first byte of each word.
    const size_t first = static_cast<const char*>(address) - variable.range.begin;
    const size_t end = std::min(first + bytes, variable.range.bytes);
    for (size_t at = first; at < end; at += 4) note(variable.history[at], use == Use::write);
    return;
  }
  for (const Range& range : constants) {
    if (use == Use::read && range.holds(address)) return;
  }
  if (bytes == 0 || is_pinned_or_managed(address)) return;
  __asan_loadN(address, bytes);  // It has more to say about an overflow.
  fail("a kernel touches host memory at %p", address);
}

/// Notes the read-only segments of the program or library that holds `function`.
int find_constants(dl_phdr_info* image, size_t, void* function) {
  bool found = false;
  constants.clear();
  for (int i = 0; i < image->dlpi_phnum; ++i) {
    const auto& segment = image->dlpi_phdr[i];
    const Range range{reinterpret_cast<char*>(image->dlpi_addr + segment.p_vaddr), segment.p_memsz};
    found |= segment.p_type == PT_LOAD && range.holds(function);
    if (segment.p_type == PT_GNU_RELRO ||
        (segment.p_type == PT_LOAD && !(segment.p_flags & PF_W))) {
      constants.push_back(range);
    }
  }
  return found;
}

}  // namespace

void begin_kernel(const Kernel& kernel) {
  shared.clear();
  dl_iterate_phdr(find_constants, reinterpret_cast<void*>(kernel.function));
  constants.insert(constants.begin(), {reinterpret_cast<char*>(&place), sizeof place});
}

void begin_block() { block_began = block_met = ++now; }
void order_block() { block_met = ++now; }
void order_warp() { warp_met[place.thread.x / kLanes] = ++now; }

void share(const volatile void* variable, size_t bytes) {
  char* begin = static_cast<char*>(const_cast<void*>(variable));
  auto found = std::find_if(shared.begin(), shared.end(),
                            [&](const Shared& known) { return known.range.begin == begin; });
  if (found == shared.end()) {
    found =
        shared.insert(found, {{begin, bytes}, std::vector<History>(sanitized() ? bytes : 0), 0});
    size_t total = 0;
    for (const Shared& known : shared) total += known.range.bytes;
    if (total > kMostSharedBytes) fail("%zu bytes of shared memory are too many", total);
  }
  if (found->filled_at == block_began) return;
  found->filled_at = block_began;
  std::memset(begin, kGarbage, bytes);
}

void check_read(const void* address, size_t bytes) {
  if (!sanitized()) return;
  check_place(address, bytes, Use::read);
  __asan_loadN(address, bytes);
}

void check_write(const void* address, size_t bytes) {
  if (!sanitized()) return;
  check_place(address, bytes, Use::write);
  __asan_storeN(address, bytes);
}

// The script has Clang call these in place of ASan's functions of the same names.
#pragma GCC visibility push(default)
extern "C" {

#define HOOK(name, bytes, use)                         \
  STANDIN_WEAK void __asan_##name##bytes(const void*); \
  void standin_##name##bytes(const void* address) {    \
    check_place(address, bytes, use);                  \
    __asan_##name##bytes(address);                     \
  }
#define HOOKS(bytes) HOOK(load, bytes, Use::read) HOOK(store, bytes, Use::write)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)

void standin_loadN(const void* address, size_t bytes) { check_read(address, bytes); }
void standin_storeN(const void* address, size_t bytes) { check_write(address, bytes); }

void standin_check_alignment(const void* address, size_t unit) {
  if (reinterpret_cast<uintptr_t>(address) & (unit - 1)) {
    fail("misaligned address %p, for a type that needs %zu bytes", address, unit);
  }
}

void* standin_memmove(void* to, const void* from, size_t bytes) {
  check_place(from, bytes, Use::read);
  check_place(to, bytes, Use::write);
  return std::memmove(to, from, bytes);
}

void* standin_memcpy(void* to, const void* from, size_t bytes) {
  return standin_memmove(to, from, bytes);
}

void* standin_memset(void* to, int value, size_t bytes) {
  check_place(to, bytes, Use::write);
  return std::memset(to, value, bytes);
}
}
#pragma GCC visibility pop

}  // namespace standin

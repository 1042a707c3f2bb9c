// Blocks run one after another, and the threads of a block take turns, both in a seeded order.
// A thread runs until it must wait for others. Only then does the next need a stack of its own.
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "machine.h"

namespace standin {

Place place;
STANDIN_THREAD_LOCAL const Kernel* running = nullptr;
Range thread_stacks;

namespace {

// Not a multiple of the page size: the tops of the stacks would compete for the same cache lines.
constexpr size_t kStackBytes = (512 << 10) + 320;

struct Fiber {
  void* registers[5];
  const void* stack;
  size_t stack_bytes;
  bool started;
};

/// Where some threads wait for the rest.
struct Meeting {
  unsigned present = 0;
  int line = 0;

  /// Whether this thread is the last of `expected`.
  bool join(int at, unsigned expected) {
    if (present > 0 && at != line) fail("threads wait at different lines, %d and %d", line, at);
    line = at;
    present = (present + 1) % expected;
    return present == 0;
  }
};

struct Warp {
  Meeting meeting;
  void* brought[kLanes];
};

Fiber host, fibers[kMostThreads];
Fiber* current = &host;
Fiber* previous = nullptr;
std::vector<Fiber*> idle;

void** arguments;
Fiber* fiber_of[kMostThreads];  // Null until the thread has to wait.
std::vector<unsigned> order, lane_order;
std::vector<unsigned> ready;  // The last runs next, so a warp gets as far ahead as it can.
Warp warps[kMostThreads / kLanes];
Meeting barrier;

void arrive() {
  if (sanitized())
    __sanitizer_finish_switch_fiber(nullptr, &previous->stack, &previous->stack_bytes);
}

void serve();

// swapcontext would cost a system call each time.
__attribute__((noinline)) void jump(Fiber& to) {
  if (to.started) __builtin_longjmp(to.registers, 1);
  to.started = true;
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = {const_cast<void*>(to.stack), 0, to.stack_bytes};
  makecontext(&context, serve, 0);
  setcontext(&context);
}

__attribute__((noinline)) void switch_to(Fiber& to) {
  previous = current;
  current = &to;
  if (sanitized()) __sanitizer_start_switch_fiber(nullptr, to.stack, to.stack_bytes);
  if (__builtin_setjmp(previous->registers) == 0) jump(to);
  arrive();
}

template <typename T>
T pop(std::vector<T>& stack) {
  const T top = stack.back();
  stack.pop_back();
  return top;
}

[[noreturn]] void fail_deadlock() {
  for (const Warp& warp : warps) {
    if (warp.meeting.present == 0) continue;
    fail("only %u lanes of a warp reach line %d", warp.meeting.present, warp.meeting.line);
  }
  fail("only %u threads reach the barrier at line %d", barrier.present, barrier.line);
}

/// Gives way to the next thread, and returns when this one is chosen again.
void yield() {
  if (ready.empty()) fail_deadlock();
  fiber_of[place.thread.x] = current;
  place.thread.x = pop(ready);
  Fiber* next = fiber_of[place.thread.x] ? fiber_of[place.thread.x] : pop(idle);
  if (next != current) switch_to(*next);
}

void serve() {
  arrive();
  for (;;) {
    running->call(running->function, arguments);
    Fiber* next = &host;
    if (!ready.empty()) {
      place.thread.x = pop(ready);
      next = fiber_of[place.thread.x];
      if (!next) continue;
    }
    idle.push_back(current);
    switch_to(*next);
  }
}

void make_fibers() {
  const size_t bytes = kStackBytes * kMostThreads;
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
  thread_stacks = {static_cast<char*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, -1, 0)),
                   bytes};
  host.started = true;
  for (int i = 0; i < kMostThreads; ++i) {
    fibers[i] = {{}, thread_stacks.begin + i * kStackBytes, kStackBytes, false};
    idle.push_back(&fibers[i]);
  }
}

std::vector<unsigned> shuffled(unsigned count, std::minstd_rand& random) {
  std::vector<unsigned> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), random);
  return numbers;
}

void run_block() {
  begin_block();
  ready = order;
  std::fill_n(fiber_of, order.size(), nullptr);
  place.thread.x = pop(ready);
  switch_to(*pop(idle));
  if (idle.size() != kMostThreads) fail_deadlock();
}

struct Shuffle {
  uint64_t given;
  int source;
  uint64_t taken;
};

}  // namespace

void run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, void** kernel_arguments) {
  static std::minstd_rand random(setting("SEED", 1));
  if (!thread_stacks.begin) make_fibers();
  lane_order = shuffled(kLanes, random);
  order.clear();
  for (const unsigned warp : shuffled((threads + kLanes - 1) / kLanes, random)) {
    for (const unsigned lane : lane_order) {
      if (warp * kLanes + lane < threads) order.push_back(warp * kLanes + lane);
    }
  }
  place = {{}, {}, threads, blocks};
  arguments = kernel_arguments;
  begin_kernel(kernel);
  running = &kernel;
  for (const unsigned block : shuffled(blocks, random)) {
    place.block.x = block;
    run_block();
  }
  running = nullptr;
}

void meet_block(int line) {
  if (barrier.join(line, place.threads.x)) {
    order_block();
    ready = order;
  }
  yield();
}

void gather_warp(unsigned mask, int line, void* brought, void (*together)(void* const*)) {
  if (mask != ~0U) fail("line %d leaves out some lanes of the warp", line);
  const unsigned index = place.thread.x / kLanes;
  Warp& warp = warps[index];
  warp.brought[place.thread.x % kLanes] = brought;
  if (warp.meeting.join(line, kLanes)) {
    together(warp.brought);
    for (const unsigned lane : lane_order) ready.push_back(index * kLanes + lane);
  }
  yield();
}

void meet_warp(unsigned mask, int line) {
  gather_warp(mask, line, nullptr, [](void* const*) { order_warp(); });
}

uint64_t shuffle(unsigned mask, uint64_t bits, int source_lane, int line) {
  Shuffle mine{bits, source_lane, 0};
  gather_warp(mask, line, &mine, [](void* const* all) {
    for (int lane = 0; lane < kLanes; ++lane) {
      Shuffle& one = *static_cast<Shuffle*>(all[lane]);
      one.taken = static_cast<Shuffle*>(all[one.source])->given;
    }
  });
  return mine.taken;
}

}  // namespace standin

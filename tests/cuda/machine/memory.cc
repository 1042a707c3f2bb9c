// Allocations and copies. No address is used twice, so a stale pointer always faults.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <vector>

#include "machine.h"

namespace standin {
namespace {

constexpr size_t kAddressBytes = size_t{1} << 38;
constexpr size_t kAlignment = 256;
constexpr int kMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

struct Allocation {
  Range range;
  char* pages;
  size_t page_bytes;
  cudaMemoryType type;
  int device;
};

std::map<const void*, Allocation, std::greater<>> allocations;
long long allocated_bytes = 0;
int successes_before_failure = -1;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

char* reserve() {
  return static_cast<char*>(mmap(nullptr, kAddressBytes, PROT_NONE, kMapping, -1, 0));
}

const Allocation* find(const void* address) {
  const auto found = allocations.lower_bound(address);
  return found != allocations.end() && found->second.range.holds(address) ? &found->second
                                                                          : nullptr;
}

cudaMemoryType type_of(const void* address) {
  const Allocation* allocation = find(address);
  return allocation ? allocation->type : cudaMemoryTypeUnregistered;
}

char* fresh_pages(cudaMemoryType type, size_t bytes) {
  static char* next_on_host = reserve();
  static char* next_on_device = reserve();
  if (!device_addresses.begin) device_addresses = {next_on_device, kAddressBytes};
  char*& next = type == cudaMemoryTypeDevice ? next_on_device : next_on_host;
  char* pages = next + getpagesize();
  next = pages + bytes;
  if (mprotect(pages, bytes, PROT_READ | PROT_WRITE) != 0) fail("no addresses are left");
  return pages;
}

cudaError_t allocate(void** pointer, size_t bytes, cudaMemoryType type) {
  return api([&] {
    if (const cudaError_t error = check_no_capture()) return error;
    if (bytes == 0) {
      *pointer = nullptr;
      return cudaSuccess;
    }
    const size_t room = setting("MEMORY", 8LL << 30) - allocated_bytes;
    const bool planted = successes_before_failure >= 0 && successes_before_failure-- == 0;
    if (planted || bytes > room) return cudaErrorMemoryAllocation;

    // It ends as near to an unmapped page as it can, for programs without ASan.
    const size_t page_bytes = round_up(bytes, getpagesize());
    char* pages = fresh_pages(type, page_bytes);
    char* begin = pages + page_bytes - round_up(bytes, kAlignment);
    std::memset(pages, kGarbage, page_bytes);
    if (sanitized()) {
      __asan_poison_memory_region(pages, begin - pages);
      __asan_poison_memory_region(begin + bytes, pages + page_bytes - begin - bytes);
    }
    if (type == cudaMemoryTypeDevice) mprotect(pages, page_bytes, PROT_NONE);
    allocations[begin] = {{begin, bytes}, pages, page_bytes, type, current_device()};
    allocated_bytes += bytes;
    ++counts.allocations;
    ++counts.live;
    *pointer = begin;
    return cudaSuccess;
  });
}

cudaError_t release(void* pointer, bool pinned) {
  return api([&] {
    if (!pointer) return cudaSuccess;
    const auto found = allocations.find(pointer);
    if (found == allocations.end() || (found->second.type == cudaMemoryTypeHost) != pinned) {
      fail("%p is freed twice, or by the wrong function, or was never allocated", pointer);
    }
    if (const cudaError_t error = wait_for_device()) return error;
    const Allocation& allocation = found->second;
    mmap(allocation.pages, allocation.page_bytes, PROT_NONE, kMapping | MAP_FIXED, -1, 0);
    allocated_bytes -= allocation.range.bytes;
    allocations.erase(found);
    --counts.live;
    return cudaSuccess;
  });
}

/// Whether these bytes are the device's. They must be so throughout, or not at all.
bool on_device(const void* address, size_t bytes) {
  const Allocation* allocation = find(address);
  if (allocation ? !allocation->range.holds(static_cast<const char*>(address) + bytes - 1)
                 : !address || device_addresses.holds(address)) {
    fail("the %zu bytes at %p are not within one allocation", bytes, address);
  }
  return allocation && allocation->type == cudaMemoryTypeDevice;
}

void check_side(const void* address, bool is_device, bool said_device) {
  if (is_device != said_device && !is_pinned_or_managed(address)) {
    fail("a copy takes %p for %s memory", address, said_device ? "device" : "host");
  }
}

cudaError_t copy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                 cudaStream_t stream) {
  if (bytes == 0) return cudaSuccess;
  const bool to_device = on_device(to, bytes);
  const bool from_device = on_device(from, bytes);
  if (kind != cudaMemcpyDefault) {
    check_side(to, to_device, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
    check_side(from, from_device, kind >= cudaMemcpyDeviceToHost);
  }
  const char* source = static_cast<const char*>(from);
  if (Range{source, bytes}.holds(to) || Range{static_cast<char*>(to), bytes}.holds(from)) {
    fail("a copy overlaps itself");
  }
  if (to_device && !from_device) {
    ++counts.uploads;
    counts.uploaded_bytes += bytes;
  }
  if (from_device && !to_device) ++counts.downloads;
  if ((!find(from) || !find(to)) && is_capturing(stream)) fail("a capture copies pageable memory");
  if (find(from)) return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
  // The driver has read pageable memory by the time that the call returns.
  return enqueue(stream, [to, staged = std::vector<char>(source, source + bytes)] {
    std::memcpy(to, staged.data(), staged.size());
  });
}

}  // namespace

Range device_addresses;

bool is_pinned_or_managed(const void* address) {
  return type_of(address) == cudaMemoryTypeHost || type_of(address) == cudaMemoryTypeManaged;
}

void open_device_memory(bool open) {
  for (const auto& [begin, allocation] : allocations) {
    if (allocation.type != cudaMemoryTypeDevice) continue;
    mprotect(allocation.pages, allocation.page_bytes, open ? PROT_READ | PROT_WRITE : PROT_NONE);
  }
}

}  // namespace standin

using namespace standin;

void standin_fail_allocation(int successes) { successes_before_failure = successes; }

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocManaged(void** pointer, size_t bytes, unsigned) {
  return allocate(pointer, bytes, cudaMemoryTypeManaged);
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void* pointer) { return release(pointer, false); }
cudaError_t cudaFreeHost(void* pointer) { return release(pointer, true); }

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return api([&] {
    void* address = const_cast<void*>(pointer);
    if (const Allocation* allocation = find(pointer)) {
      *attributes = {allocation->type, allocation->device, address,
                     allocation->type == cudaMemoryTypeDevice ? nullptr : address};
      return cudaSuccess;
    }
    // Before CUDA 11 it is an error to ask about ordinary memory.
    if (setting("RUNTIME", CUDART_VERSION) < 11000) return cudaErrorInvalidValue;
    *attributes = {cudaMemoryTypeUnregistered, -2, nullptr, address};
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api([&] { return copy(to, from, bytes, kind, stream); });
}

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api([&] {
    // Despite its name, it may return before bytes from pageable or device memory reach the device.
    const bool returns_early = type_of(to) == cudaMemoryTypeDevice && !is_pinned_or_managed(from);
    if (const cudaError_t error = check_no_capture()) return error;
    if (const cudaError_t error = copy(to, from, bytes, kind, nullptr)) return error;
    return returns_early ? cudaSuccess : wait_for(nullptr);
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return api([&] {
    if (bytes == 0) return cudaSuccess;
    check_side(to, on_device(to, bytes), true);
    return enqueue(stream, [=] { std::memset(to, value, bytes); });
  });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return cudaMemsetAsync(to, value, bytes, nullptr);
}

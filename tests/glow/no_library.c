/* All that static_caller.c needs of a C library, for 32-bit Arm and x86 under qemu's Linux. */
enum { EXIT = 1, READ = 3, WRITE = 4 };

static long system_call(long number, long first, const void* second, long third) {
#ifdef __arm__
  register long result __asm__("r0") = first;
  register const void* r1 __asm__("r1") = second;
  register long r2 __asm__("r2") = third;
  register long r7 __asm__("r7") = number;
  __asm__ volatile("svc 0" : "+r"(result) : "r"(r1), "r"(r2), "r"(r7) : "memory");
#else
  long result = number;
  __asm__ volatile("int $0x80" : "+a"(result) : "b"(first), "c"(second), "d"(third) : "memory");
#endif
  return result;
}

long read(int file, void* data, __SIZE_TYPE__ bytes) {
  return system_call(READ, file, data, (long)bytes);
}

long write(int file, const void* data, __SIZE_TYPE__ bytes) {
  return system_call(WRITE, file, data, (long)bytes);
}

int main(void);

#ifdef __i386__
__attribute__((force_align_arg_pointer))
#endif
void start(void) {
  system_call(EXIT, main(), 0, 0);
}

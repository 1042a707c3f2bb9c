/* A program for the static API of the bundle "net", in C or C++. It reads the input and writes the
 * output, as raw bytes. INPUT and OUTPUT are the macros of their offsets. */
#include "net.h"

#ifdef __cplusplus
extern "C" {
#endif
long read(int file, void* data, __SIZE_TYPE__ bytes);
long write(int file, const void* data, __SIZE_TYPE__ bytes);
#ifdef __cplusplus
}
#endif

GLOW_MEM_ALIGN(NET_MEM_ALIGN)
static const uint8_t constants[NET_CONSTANT_MEM_SIZE] = {
#include "net.weights.txt"
};

GLOW_MEM_ALIGN(NET_MEM_ALIGN) static uint8_t ports[NET_MUTABLE_MEM_SIZE];
GLOW_MEM_ALIGN(NET_MEM_ALIGN) static uint8_t activations[NET_ACTIVATIONS_MEM_SIZE];

int main(void) {
  if (read(0, GLOW_GET_ADDR(ports, INPUT), INPUT_BYTES) != INPUT_BYTES) return 1;
  if (net((uint8_t*)constants, ports, activations) != GLOW_SUCCESS) return 2;
  return write(1, GLOW_GET_ADDR(ports, OUTPUT), OUTPUT_BYTES) != OUTPUT_BYTES;
}

/* CUDA's vector types, with the alignment that a GPU demands of them. */
#ifndef STANDIN_VECTOR_TYPES_H
#define STANDIN_VECTOR_TYPES_H

#define STANDIN_VECTORS(name, T)                                                        \
  typedef struct __attribute__((aligned(2 * sizeof(T)))) name##2 {                      \
    T x, y;                                                                             \
  }                                                                                     \
  name##2;                                                                              \
  typedef struct __attribute__((aligned(sizeof(T) < 4 ? 4 * sizeof(T) : 16))) name##4 { \
    T x, y, z, w;                                                                       \
  }                                                                                     \
  name##4;                                                                              \
  static inline name##2 make_##name##2(T x, T y) {                                      \
    const name##2 made = {x, y};                                                        \
    return made;                                                                        \
  }                                                                                     \
  static inline name##4 make_##name##4(T x, T y, T z, T w) {                            \
    const name##4 made = {x, y, z, w};                                                  \
    return made;                                                                        \
  }

STANDIN_VECTORS(char, signed char)
STANDIN_VECTORS(uchar, unsigned char)
STANDIN_VECTORS(short, short)
STANDIN_VECTORS(ushort, unsigned short)
STANDIN_VECTORS(int, int)
STANDIN_VECTORS(uint, unsigned)
STANDIN_VECTORS(float, float)

typedef struct uint3 {
  unsigned x, y, z;
} uint3;

typedef struct dim3 {
  unsigned x, y, z;
#ifdef __cplusplus
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
#endif
} dim3;

#endif

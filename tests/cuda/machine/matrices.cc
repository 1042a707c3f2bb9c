// 16-bit floats, and the matrix fragments of tensor cores.
#include <cmath>
#include <cstring>

#include "machine.h"

namespace standin {
namespace {

constexpr int kMostElements = 32 * 16;

int count(const Fragment& fragment) { return fragment.rows * fragment.columns; }

/// Which element of the matrix a lane holds. CUDA does not say, so this order is of no use.
int position(const Fragment& fragment, int lane, int element) {
  return ((element * kLanes + lane) * 37 + 11) & (count(fragment) - 1);
}

struct Matrix {
  const void* memory;
  unsigned stride;
};

/// Calls `move` with the address of each of this lane's elements, in the fragment and in memory.
template <typename Move>
void transfer(const Fragment& fragment, Matrix matrix, bool by_rows, int line, Move move) {
  const size_t bytes = fragment.element_bytes;
  if (reinterpret_cast<uintptr_t>(matrix.memory) % 32 != 0) {
    fail("the matrix at line %d is not aligned to 32 bytes", line);
  }
  if (matrix.stride * bytes % 16 != 0) {
    fail("the stride at line %d is not a multiple of 16 bytes", line);
  }
  if (thread_stacks.holds(matrix.memory)) fail("the matrix at line %d is in local memory", line);
  gather_warp(~0U, line, &matrix, [](void* const* all) {
    for (int lane = 1; lane < kLanes; ++lane) {
      const Matrix &first = *static_cast<Matrix*>(all[0]),
                   &other = *static_cast<Matrix*>(all[lane]);
      if (first.memory != other.memory || first.stride != other.stride) {
        fail("the lanes of a warp name different matrices");
      }
    }
  });
  for (int element = 0; element < count(fragment) / kLanes; ++element) {
    const unsigned at = position(fragment, place.thread.x % kLanes, element);
    const size_t row = at / fragment.columns, column = at % fragment.columns;
    const size_t offset = by_rows ? row * matrix.stride + column : column * matrix.stride + row;
    move(static_cast<char*>(fragment.elements) + element * bytes,
         static_cast<char*>(const_cast<void*>(matrix.memory)) + offset * bytes);
  }
}

void copy_element(void* to, const void* from, int bytes) {
  bytes == 2 ? std::memcpy(to, from, 2) : std::memcpy(to, from, 4);
}

struct Product {
  Fragment d, a, b, c;
};

void assemble(void* const* all, Fragment Product::*which, float* matrix) {
  for (int lane = 0; lane < kLanes; ++lane) {
    const Fragment& part = static_cast<Product*>(all[lane])->*which;
    for (int element = 0; element < count(part) / kLanes; ++element) {
      matrix[position(part, lane, element)] =
          part.element_bytes == 2 ? widen(static_cast<uint16_t*>(part.elements)[element])
                                  : static_cast<float*>(part.elements)[element];
    }
  }
}

void multiply_together(void* const* all) {
  float a[kMostElements], b[kMostElements], sums[kMostElements];
  assemble(all, &Product::a, a);
  assemble(all, &Product::b, b);
  assemble(all, &Product::c, sums);
  const Product& shape = *static_cast<Product*>(all[0]);
  const int rows = shape.d.rows, columns = shape.d.columns, depth = shape.a.columns;
  for (int i = 0; i < rows; ++i) {
    for (int k = 0; k < depth; ++k) {
      for (int j = 0; j < columns; ++j) {
        sums[i * columns + j] += a[i * depth + k] * b[k * columns + j];
      }
    }
  }
  for (int lane = 0; lane < kLanes; ++lane) {
    const Fragment& part = static_cast<Product*>(all[lane])->d;
    for (int element = 0; element < count(part) / kLanes; ++element) {
      static_cast<float*>(part.elements)[element] = sums[position(part, lane, element)];
    }
  }
}

}  // namespace

float widen(uint16_t half) {
  const int exponent = half >> 10 & 31, fraction = half & 1023;
  const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                     : exponent == 0 ? fraction * 0x1p-24F
                                     : (1024 + fraction) * 0x1p-25F * (1 << exponent);
  return half >> 15 ? -size : size;
}

uint16_t narrow(double value) {
  if (std::isnan(value)) return 0x7fff;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double size = std::fabs(value);
  if (size >= 65520) return sign | 0x7c00;
  const int exponent = size < 0x1p-14 ? -14 : std::ilogb(size);
  // A fraction that rounds up to 2 carries into the exponent.
  return sign | (((exponent + 14) << 10) + std::lrint(std::ldexp(size, 10 - exponent)));
}

void load(Fragment to, const void* from, unsigned stride, bool by_rows, int line) {
  transfer(to, {from, stride}, by_rows, line, [&](void* element, const void* memory) {
    check_read(memory, to.element_bytes);
    copy_element(element, memory, to.element_bytes);
  });
}

void store(void* to, Fragment from, unsigned stride, bool by_rows, int line) {
  transfer(from, {to, stride}, by_rows, line, [&](const void* element, void* memory) {
    check_write(memory, from.element_bytes);
    copy_element(memory, element, from.element_bytes);
  });
}

void multiply_add(Fragment d, Fragment a, Fragment b, Fragment c, int line) {
  Product mine{d, a, b, c};
  gather_warp(~0U, line, &mine, multiply_together);
}

}  // namespace standin

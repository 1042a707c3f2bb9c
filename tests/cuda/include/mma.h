// Matrix fragments, as tensor cores multiply them: 16-bit factors and 32-bit sums.
#pragma once

#include "cuda_fp16.h"
#include "standin.h"

// As in CUDA, older GPUs do not even have the names.
#if __CUDA_ARCH__ >= 700

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

template <typename T, int Rows, int Columns>
struct Elements {
  enum { num_elements = Rows * Columns / 32 };
  T x[num_elements];

  standin::Fragment part() const { return {const_cast<T*>(x), sizeof(T), Rows, Columns}; }
};

template <typename Use, int M, int N, int K, typename T, typename Layout = void>
struct fragment;

template <int M, int N, typename Layout>
struct fragment<matrix_a, M, N, 16, __half, Layout> : Elements<__half, M, 16> {};

template <int M, int N, typename Layout>
struct fragment<matrix_b, M, N, 16, __half, Layout> : Elements<__half, 16, N> {};

template <int M, int N>
struct fragment<accumulator, M, N, 16, float> : Elements<float, M, N> {
  static_assert(M * N == 256 && M >= 8 && N >= 8, "tensor cores have no such shape");
};

template <typename T, int Rows, int Columns, typename Value>
void fill_fragment(Elements<T, Rows, Columns>& to, Value value) {
  for (T& element : to.x) element = value;
}

template <typename Use, int M, int N, typename Layout>
void load_matrix_sync(fragment<Use, M, N, 16, __half, Layout>& to, const __half* from,
                      unsigned stride, int line = __builtin_LINE()) {
  standin::load(to.part(), from, stride, __is_same(Layout, row_major), line);
}

template <int M, int N>
void load_matrix_sync(fragment<accumulator, M, N, 16, float>& to, const float* from,
                      unsigned stride, layout_t layout, int line = __builtin_LINE()) {
  standin::load(to.part(), from, stride, layout == mem_row_major, line);
}

template <int M, int N>
void store_matrix_sync(float* to, const fragment<accumulator, M, N, 16, float>& from,
                       unsigned stride, layout_t layout, int line = __builtin_LINE()) {
  standin::store(to, from.part(), stride, layout == mem_row_major, line);
}

template <int M, int N, typename LayoutA, typename LayoutB>
void mma_sync(fragment<accumulator, M, N, 16, float>& d,
              const fragment<matrix_a, M, N, 16, __half, LayoutA>& a,
              const fragment<matrix_b, M, N, 16, __half, LayoutB>& b,
              const fragment<accumulator, M, N, 16, float>& c, int line = __builtin_LINE()) {
  standin::multiply_add(d.part(), a.part(), b.part(), c.part(), line);
}

}  // namespace wmma
}  // namespace nvcuda

#endif

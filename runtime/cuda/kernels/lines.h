/* The operands of a product. Each is a set of lines that run along the depth: the rows of a, and
 * the columns of b. A loader reads a line in pieces of 16 bytes:
 *
 *     loader.load(loader.line(index), k)
 *
 * gives the piece that starts at element k, with zeros wherever the line has no element. */
#ifndef HT_CUDA_KERNELS_LINES_H
#define HT_CUDA_KERNELS_LINES_H

#include <type_traits>

#include "cuda/base.h"

/* A piece is a uint4 of floats, or of f16 held as uint16_t. */
template <typename T>
struct ht_piece;

template <>
struct ht_piece<float> {
  static constexpr int length = 4;

  static __device__ __forceinline__ uint4 join(const float (&x)[length]) {
    return make_uint4(__float_as_uint(x[0]), __float_as_uint(x[1]), __float_as_uint(x[2]),
                      __float_as_uint(x[3]));
  }

  static __device__ __forceinline__ void split(uint4 piece, float (&x)[length]) {
    x[0] = __uint_as_float(piece.x);
    x[1] = __uint_as_float(piece.y);
    x[2] = __uint_as_float(piece.z);
    x[3] = __uint_as_float(piece.w);
  }
};

template <>
struct ht_piece<uint16_t> {
  static constexpr int length = 8;

  static __device__ __forceinline__ uint4 join(const uint16_t (&x)[length]) {
    return make_uint4(x[0] | (unsigned)x[1] << 16, x[2] | (unsigned)x[3] << 16,
                      x[4] | (unsigned)x[5] << 16, x[6] | (unsigned)x[7] << 16);
  }

  static __device__ __forceinline__ void split(uint4 piece, float (&x)[length]) {
    const unsigned words[] = {piece.x, piece.y, piece.z, piece.w};
#pragma unroll
    for (int i = 0; i < length; ++i) x[i] = ht_f32_from_f16((uint16_t)(words[i / 2] >> i % 2 * 16));
  }
};

/* How the threads of a warp read, so that their loads coalesce. */
enum ht_access {
  ht_whole_pieces, /* Each piece is aligned and contiguous, and all there or not at all. */
  ht_along_lines,  /* Element by element, and the next thread takes the line's next piece. */
  ht_across_lines, /* Element by element, and the next thread takes the next line. */
};

/* `Layout` says where elements are: find(line, k, offset) tells whether there is one, and sets its
 * offset from `data`. */
template <typename T, ht_access how, typename Layout>
struct ht_lines : Layout {
  typedef T element;
  typedef typename Layout::position position;
  static constexpr ht_access access = how;

  const T* data;

  __device__ __forceinline__ uint4 load(const position& line, ht_index k) const {
    return how == ht_whole_pieces ? load_whole(line, k) : gather(line, k);
  }

  __device__ __forceinline__ uint4 load_whole(const position& line, ht_index k) const {
    typename Layout::offset_type offset = 0;
    uint4 piece = make_uint4(0, 0, 0, 0);
    if (this->find(line, k, offset)) piece = __ldg((const uint4*)(data + offset));
    return piece;
  }

  __device__ __forceinline__ uint4 gather(const position& line, ht_index k) const {
    typename Layout::offset_type offset = 0;
    T elements[ht_piece<T>::length];
#pragma unroll
    for (int i = 0; i < ht_piece<T>::length; ++i) {
      elements[i] = this->find(line, k + i, offset) ? __ldg(data + offset) : (T)0;
    }
    return ht_piece<T>::join(elements);
  }
};

/* A matrix. */
struct ht_strided_layout {
  typedef ht_index offset_type;
  typedef ht_index position;

  ht_index depth;
  ht_index line_stride;
  ht_index depth_stride;

  __device__ __forceinline__ position line(ht_index index) const { return index * line_stride; }

  __device__ __forceinline__ bool find(position line, ht_index k, ht_index& offset) const {
    offset = line + k * depth_stride;
    return k < depth;
  }
};

/* The windows of a batch of images. A line goes through the cells of one window and, within each,
 * through the channels. So three channels waste no more of a tile than any other number.
 *
 * `Index` is an int where that is known to be enough, which halves the cost of finding an element.
 */
template <int rank, typename Index>
struct ht_window_layout {
  typedef Index offset_type;
  typedef typename std::make_unsigned<Index>::type natural;

  struct position {
    Index offset;
    Index corner[rank];
  };

  unsigned channels;
  Index image_stride;
  Index channel_stride;
  struct {
    Index extent; /* Of the image. */
    Index pitch;  /* From one of its pixels to the next. */
    Index places; /* Of the window. */
    unsigned size;
    Index stride;
    Index dilation;
    Index padding;
  } axes[rank];

  __device__ __forceinline__ position line(ht_index index) const {
    position result = {};
    natural rest = (natural)index;
#pragma unroll
    for (int i = rank - 1; i >= 0; --i) {
      const natural places = axes[i].places;
      result.corner[i] = (Index)(rest % places) * axes[i].stride - axes[i].padding;
      result.offset += result.corner[i] * axes[i].pitch;
      rest /= places;
    }
    result.offset += (Index)rest * image_stride;
    return result;
  }

  /* The divisors are constants, and a thread's lines share the quotients. */
  __device__ __forceinline__ bool find(const position& line, ht_index k, Index& offset) const {
    Index within = (Index)((unsigned)k % channels) * channel_stride;
    unsigned cell = (unsigned)k / channels;
    bool is_inside = true;
#pragma unroll
    for (int i = rank - 1; i >= 0; --i) {
      const Index reach = (Index)(cell % axes[i].size) * axes[i].dilation;
      is_inside &= (natural)(line.corner[i] + reach) < (natural)axes[i].extent;
      within += reach * axes[i].pitch;
      cell /= axes[i].size;
    }
    offset = line.offset + within;
    return is_inside && cell == 0;
  }
};

template <typename T, ht_access how>
using ht_strided_lines = ht_lines<T, how, ht_strided_layout>;

template <typename T, ht_access how, int rank, typename Index>
using ht_window_lines = ht_lines<T, how, ht_window_layout<rank, Index>>;

/* Every line of `a` times every line of `b`. */
template <typename A, typename B>
struct ht_product_problem {
  A a;
  B b;
  ht_index rows;
  ht_index columns;
  ht_index depth;
};

#endif

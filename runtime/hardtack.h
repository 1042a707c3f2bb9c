/* The types that all hardtack models share. Structures that begin with `size` grow only at their
 * end, so a program keeps working with models from a later release. */
#ifndef HARDTACK_H
#define HARDTACK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HARDTACK_ALIGNMENT 64 /* of the workspace and the weights */
#define HARDTACK_MAX_RANK 16
#define HARDTACK_ABSENT (-1)  /* the rank of an optional that holds nothing */
#define HARDTACK_DYNAMIC (-1) /* a size that is not known in advance */

/* What a call returns. */
enum hardtack_status {
  HARDTACK_OK = 0,
  HARDTACK_BAD_ARGUMENT = 1,        /* a null or misaligned pointer, or a buffer too small */
  HARDTACK_BAD_SHAPE = 2,           /* a dimension out of bounds, or shapes that do not agree */
  HARDTACK_BAD_DATA = 3,            /* an index out of range, or another impossible value */
  HARDTACK_WORKSPACE_TOO_SMALL = 4, /* see hardtack_result.workspace_bytes */
  HARDTACK_UNSUPPORTED_CPU = 5,     /* this processor lacks instructions that the model uses */
  HARDTACK_DEVICE_ERROR = 6         /* an accelerator is missing or failed */
};

/* Element types, numbered as in ONNX. A bool is one byte, 0 or 1. */
enum hardtack_type {
  HARDTACK_FLOAT32 = 1,
  HARDTACK_UINT8 = 2,
  HARDTACK_INT8 = 3,
  HARDTACK_UINT16 = 4,
  HARDTACK_INT16 = 5,
  HARDTACK_INT32 = 6,
  HARDTACK_INT64 = 7,
  HARDTACK_BOOL = 9,
  HARDTACK_FLOAT16 = 10,
  HARDTACK_FLOAT64 = 11,
  HARDTACK_UINT32 = 12,
  HARDTACK_UINT64 = 13,
  HARDTACK_BFLOAT16 = 16,
  /* The narrow types take a byte each. Its low bits hold the element; the rest are ignored. */
  HARDTACK_FLOAT8E4M3FN = 17,
  HARDTACK_FLOAT8E4M3FNUZ = 18,
  HARDTACK_FLOAT8E5M2 = 19,
  HARDTACK_FLOAT8E5M2FNUZ = 20,
  HARDTACK_UINT4 = 21,
  HARDTACK_INT4 = 22,
  HARDTACK_FLOAT4E2M1 = 23,
  HARDTACK_FLOAT8E8M0 = 24,
  HARDTACK_UINT2 = 25,
  HARDTACK_INT2 = 26,
  HARDTACK_FLOAT6E2M3 = 27,
  HARDTACK_FLOAT6E3M2 = 28
};

/* A dense row-major tensor, aligned to its element type. Inputs are only read.
 *
 * For an output the caller sets `data` and `bytes`, and the model sets `rank` and `shape`. If the
 * output's size depends on data, the model sets all four, and `data` points into the workspace. */
typedef struct hardtack_tensor {
  void* data;
  size_t bytes; /* how much memory there is at `data` */
  int32_t rank;
  int64_t shape[HARDTACK_MAX_RANK];
} hardtack_tensor;

/* A sequence or an optional is two tensors in a row. The first is a vector of the elements of all
 * that it holds, end to end. The second, int64 [count, 1 + HARDTACK_MAX_RANK], is an array of
 * these: one for each tensor held, or one of rank HARDTACK_ABSENT for an optional that is absent.
 */
typedef struct hardtack_shape {
  int64_t rank;
  int64_t sizes[HARDTACK_MAX_RANK]; /* those beyond the rank mean nothing */
} hardtack_shape;

/* Computes the tiles from `begin` up to `end`. Tiles are independent of one another. */
typedef void (*hardtack_kernel)(const void* args, ptrdiff_t begin, ptrdiff_t end, void* scratch);

/* One step of a run. Every tile must be computed once, in any order and grouping; thread t passes
 * `scratch + t * scratch_bytes`. The results are the same however the tiles are dealt out. */
typedef struct hardtack_job {
  hardtack_kernel kernel;
  const void* args;
  ptrdiff_t tiles;
  unsigned char* scratch;
  size_t scratch_bytes;
  int32_t threads; /* how many threads there is scratch for: at least 1 */
  int32_t step;    /* which of the model's steps this is, for profilers */
  float work;      /* roughly how many operations: a small job is not worth sharing */
} hardtack_job;

/* Runs a job on at most `job->threads` threads, and returns when it is done. */
typedef void (*hardtack_parallel_for)(void* pool, const hardtack_job* job);

/* A model's presence on one GPU: its weights there, and what it keeps from run to run. One thread
 * uses it at a time. */
typedef struct hardtack_handle hardtack_handle;

enum hardtack_handle_flags {
  HARDTACK_NO_REPLAY = 1,      /* launch kernels one by one, and never as a CUDA graph */
  HARDTACK_DEVICE_POINTERS = 2 /* all memory will be the GPU's, so that no run needs to ask */
};

/* How to create a handle, on the calling thread's current GPU. Zero it, then set `size`. */
typedef struct hardtack_handle_options {
  size_t size;                    /* sizeof(hardtack_handle_options) */
  const void* weights;            /* to upload; null for those compiled in */
  const hardtack_handle* sibling; /* or use those that this handle of the same model has */
  uint32_t flags;                 /* hardtack_handle_flags */
} hardtack_handle_options;

/* What a run needs besides its tensors. Zero it, then set `size` and the workspace. */
typedef struct hardtack_context {
  size_t size; /* sizeof(hardtack_context) */
  void* workspace;
  size_t workspace_bytes;
  const void* weights;                /* null for those compiled in */
  hardtack_parallel_for parallel_for; /* null to run on the calling thread */
  void* pool;                         /* passed to parallel_for */
  int32_t threads;                    /* 0 counts as 1 */
  uint64_t seed;                      /* of random operators: equal seeds give equal results */
  /* If not 0, each state with a growing axis (see hardtack_model) is updated in place. Its input
   * and its output then have the same `data`, laid out as if that axis had this size, and a step
   * writes only its new rows. Their shapes still say how many rows there are. */
  int64_t state_room;
  /* For a model that runs on a GPU. There the workspace and each tensor may be in the host's memory
   * or the GPU's, and a null workspace is the handle's own. A run whose tensors are all on the GPU
   * returns once its work is queued on the stream: see `finish`. */
  hardtack_handle* handle;
  void* stream; /* a cudaStream_t */
} hardtack_context;

/* More about how a run ended. Set `size` before the call. */
typedef struct hardtack_result {
  size_t size;            /* sizeof(hardtack_result) */
  size_t workspace_bytes; /* what the run used; if it did not fit, a lower bound of its need */
  const char* message;    /* why it failed: static text, never null */
} hardtack_result;

/* One axis of an input or output. */
typedef struct hardtack_axis {
  int64_t extent;    /* or HARDTACK_DYNAMIC */
  int32_t dim;       /* for a dynamic axis of an input, its place in `dims`; otherwise -1 */
  const char* label; /* the model's name for a dynamic axis; otherwise "" */
} hardtack_axis;

/* The sizes that one entry of `dims` may take. */
typedef struct hardtack_dim {
  int64_t min;
  int64_t typical;
  int64_t max;
} hardtack_dim;

enum hardtack_port_flags {
  HARDTACK_DATA_DEPENDENT = 1, /* an output that comes back as a pointer into the workspace */
  HARDTACK_SEQUENCE = 2,       /* the elements of a sequence: see hardtack_shape */
  HARDTACK_OPTIONAL = 4,       /* those of an optional; with the flag above, an optional sequence */
  HARDTACK_SHAPES = 8          /* the shapes of what the port before this one holds */
};

/* An input or an output. */
typedef struct hardtack_port {
  size_t size;
  const char* name;
  int32_t type; /* a hardtack_type */
  int32_t rank;
  const hardtack_axis* axes;
  uint32_t flags; /* hardtack_port_flags */
} hardtack_port;

/* State: an output that the caller hands back as an input of the next call. */
typedef struct hardtack_feedback {
  int32_t output; /* its place among the outputs */
  int32_t input;
  /* After a reset the input is zeros of this shape. An axis that grows starts at its least size;
   * a dynamic one, such as a batch, has the size of an entry of `dims` that another input sets. */
  const hardtack_axis* reset_axes;
} hardtack_feedback;

typedef struct hardtack_metadata {
  const char* key;
  const char* value;
} hardtack_metadata;

/* A whole model, for programs that serve any model. `dims` lists the size of every dynamic axis of
 * the inputs, in order; it may be null if there are none. */
typedef struct hardtack_model {
  size_t size;
  const char* name;
  const char* model_sha256; /* of the file that it was compiled from, in hexadecimal */
  const char* cpu;          /* the instructions that it needs, in words */
  int32_t input_count;
  int32_t output_count;
  int32_t dim_count;
  int32_t step_count;
  int32_t property_count;
  int32_t metadata_count;
  const hardtack_port* const* inputs;
  const hardtack_port* const* outputs;
  const hardtack_dim* dims;
  const hardtack_metadata* properties; /* the format's own fields, such as "producer_name" */
  const hardtack_metadata* metadata;   /* those that the model's author added */
  const void* weights;                 /* null if the caller must supply them */
  size_t weights_bytes;
  const char* weights_sha256;
  /* Runs the model. `result` may be null. */
  int (*invoke)(const hardtack_context* context, const hardtack_tensor* inputs,
                hardtack_tensor* outputs, hardtack_result* result);
  /* Sets `rank`, `shape` and `bytes` of each output. A size that depends on data is
   * HARDTACK_DYNAMIC, and such an output needs no bytes. */
  int (*output_shapes)(const int64_t* dims, hardtack_tensor* outputs);
  /* 0 if the model cannot run at these sizes. A first guess if sizes depend on data. */
  size_t (*workspace_bytes)(const int64_t* dims, int threads);
  int32_t state_count;
  const hardtack_feedback* states;
  /* For each state, the axis along which a step only appends to it, or -1. Null if all are -1. */
  const int32_t* growing_axes;
  /* These are null unless the model runs on a GPU. `options` and `result` may be null. */
  int (*create)(const hardtack_handle_options* options, hardtack_handle** handle,
                hardtack_result* result);
  void (*destroy)(hardtack_handle* handle);
  /* Waits for the context's stream, and reports bad data that the runs queued there have met. */
  int (*finish)(const hardtack_context* context, hardtack_result* result);
} hardtack_model;

#ifdef __cplusplus
}
#endif

#endif

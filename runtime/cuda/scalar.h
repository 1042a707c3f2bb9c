/* Operations on single elements, with the meaning that they have on a CPU. */
#ifndef HT_CUDA_SCALAR_H
#define HT_CUDA_SCALAR_H

#include "cuda/base.h"
#include "integers.h"

#endif

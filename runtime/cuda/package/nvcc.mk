# JetPack does not put nvcc on PATH.
NVCC ?= $(firstword $(wildcard $(addsuffix /bin/nvcc,$(CUDA_HOME) $(CUDA_PATH))) \
                    $(shell command -v nvcc) \
                    $(wildcard /usr/local/cuda/bin/nvcc /usr/local/cuda-*/bin/nvcc))
NVCC := $(NVCC)
ifeq ($(NVCC),)
$(error cannot find nvcc. Install it (on a Jetson: sudo apt install nvidia-jetpack), or name it: make NVCC=PATH)
endif
NVCCFLAGS ?= -O2

# Of a model's compute capabilities, those that this nvcc knows. If it knows none, it will say so.
known := $(shell $(NVCC) --help 2>/dev/null | grep -o "'sm_[0-9]*'" | tr -d "'sm_")
capabilities = $(or $(CUDA_ARCH),$(filter $(known),$(1)),$(1))
# Machine code for each, and PTX of the oldest and the newest for other GPUs.
gencode = $(foreach n,$(1),-gencode=arch=compute_$(n),code=sm_$(n)) \
          $(foreach n,$(sort $(firstword $(1)) $(lastword $(1))),-gencode=arch=compute_$(n),code=compute_$(n))

nvcc := $(NVCC) $(NVCCFLAGS) -Wno-deprecated-gpu-targets
# For the compute capabilities $(1). Kernels say for themselves which multiply-adds may be fused.
compile = $(nvcc) -std=c++14 -fmad=false -Xcompiler -fPIC $(call gencode,$(call capabilities,$(1)))
# NVIDIA's Python packages keep the runtime in lib, where nvcc does not look.
runtime := $(wildcard $(dir $(firstword $(NVCC)))../lib/libcudart_static.a)
link := $(nvcc) --no-device-link $(addprefix -L,$(dir $(runtime)))

# Builds, for each model NAME in this folder, the executable NAME and the library libNAME.so, which
# NAME.py loads. It needs only make, GCC and nvcc 10.2 or later, as JetPack installs them.
#
#   make                        all of them
#   make NAME                   one executable
#   make NVCC=COMMAND           with another nvcc
#   make -B CUDA_ARCH="62 72"   again, for other compute capabilities
#
# Written by hardtack, which replaces it in the next build.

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
# NVIDIA's Python packages keep the runtime in lib, where nvcc does not look.
runtime := $(wildcard $(dir $(firstword $(NVCC)))../lib/libcudart_static.a)
link := $(nvcc) --no-device-link $(addprefix -L,$(dir $(runtime)))

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.PHONY: all-models
all-models:

# The rules of the model $(1), which is for the compute capabilities $(2).
define model
all-models: $(1) lib$(1).so

hardtack/$(1).o: $(1).cu $(1).h $(1).cu.weights hardtack/$(1).mk
	$(nvcc) -std=c++14 -Xcompiler -fPIC $(call gencode,$(call capabilities,$(2))) -c $$< -o $$@

$(1): hardtack/$(1).o $(wildcard hardtack/*.c hardtack/*.h)
	$(link) -DHARDTACK_DESCRIBE=$(1)_describe hardtack/*.c $$< -o $$@

lib$(1).so: hardtack/$(1).o
	echo '{ global: $(1)_*; local: *; };' >hardtack/$(1).map
	$(link) -shared -Xlinker --version-script=hardtack/$(1).map,-Bsymbolic,-soname=$$@ $$< -o $$@
endef

include $(wildcard hardtack/*.mk)

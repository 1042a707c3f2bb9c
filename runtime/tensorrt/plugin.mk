# Builds the library of TensorRT plugins, in the folder above. It needs make, GCC, nvcc 10.2 or
# later and TensorRT 8 or later, as JetPack installs them.
#
#   make
#   make TENSORRT_ROOT=DIR      with the TensorRT that has DIR/include and DIR/lib
#   make NVCC=COMMAND           with another nvcc
#   make -B CUDA_ARCH="62 72"   again, for other compute capabilities
#
# Written by hardtack, which replaces it in the next build.

#include "cuda/package/nvcc.mk"
roots := $(or $(TENSORRT_ROOT),/usr /usr/local/tensorrt /opt/tensorrt)
machine := $(shell uname -m)-linux-gnu
# The first of the folders $(2), in the roots $(1), that holds the file $(3).
holding = $(dir $(firstword $(wildcard $(foreach root,$(1),$(foreach in,$(2),$(root)/$(in)/$(3))))))
header_folders := include/$(machine) include .
root := $(firstword $(foreach each,$(roots),$(if $(call holding,$(each),$(header_folders),NvInferVersion.h),$(each))))
ifeq ($(root),)
$(error cannot find TensorRT's headers in $(roots). Install them (sudo apt install libnvinfer-dev), or name their folder: make TENSORRT_ROOT=DIR)
endif
headers := $(call holding,$(root),$(header_folders),NvInferVersion.h)
libraries := $(call holding,$(root),lib/$(machine) lib64 lib,libnvinfer.so)
ifeq ($(libraries),)
$(warning $(root) has no libnvinfer.so, so the plugin will not name it: the process must have it loaded globally)
endif

compile_cuda := $(call compile,$(built_for))

MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:

# It exports nothing: its plugins register themselves as it is loaded.
../lib$(plugin).so: $(plugin).o $(models:=.o)
	echo '{ local: *; };' >exports.map
	$(link) -shared -Xlinker --version-script=exports.map,-soname=$(@F) $^ \
	  $(if $(libraries),-L$(libraries) -lnvinfer) -o $@

$(plugin).o: $(plugin).cu $(models:=.h) $(headers)NvInferVersion.h Makefile
	$(compile_cuda) -I$(headers) -Xcompiler -Wno-deprecated-declarations -c $< -o $@

$(models:=.o): %.o: %.cu %.h %.cu.weights Makefile
	$(compile_cuda) -c $< -o $@

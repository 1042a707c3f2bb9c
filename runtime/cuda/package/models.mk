# Builds, for each model NAME in this folder, the executable NAME and the library libNAME.so, which
# NAME.py loads. It needs only make, GCC and nvcc 10.2 or later, as JetPack installs them.
#
#   make                        all of them
#   make NAME                   one executable
#   make NVCC=COMMAND           with another nvcc
#   make -B CUDA_ARCH="62 72"   again, for other compute capabilities
#
# Written by hardtack, which replaces it in the next build.

#include "cuda/package/nvcc.mk"
MAKEFLAGS += --no-builtin-rules
.DELETE_ON_ERROR:
.PHONY: all-models
all-models:

# The rules of the model $(1), which is for the compute capabilities $(2).
define model
all-models: $(1) lib$(1).so

hardtack/$(1).o: $(1).cu $(1).h $(1).cu.weights hardtack/$(1).mk
	$(call compile,$(2)) -c $$< -o $$@

$(1): hardtack/$(1).o $(wildcard hardtack/*.c hardtack/*.h)
	$(link) -DHARDTACK_DESCRIBE=$(1)_describe hardtack/*.c $$< -o $$@

lib$(1).so: hardtack/$(1).o
	echo '{ global: $(1)_*; local: *; };' >hardtack/$(1).map
	$(link) -shared -Xlinker --version-script=hardtack/$(1).map,-Bsymbolic,-soname=$$@ $$< -o $$@
endef

include $(wildcard hardtack/*.mk)

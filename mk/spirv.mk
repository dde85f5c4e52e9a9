# The long tests of the SPIR-V front end.

# The tests in tests/spirv/ assemble their modules with spirv-as.
TEST_PACKAGES += spirv-tools

.PHONY: spirv-fuzz spirv-modules

# Builds mutated modules, 700 in each batch.
spirv-fuzz: BATCHES ?= 300
spirv-fuzz: build test-packages
	BATCHES=$(BATCHES) $(CARGO) test --release --locked --test spirv -- mutated

# Translates every module that is embedded in a folder's libraries, and compiles a sample of them.
# Usage: make spirv-modules FOLDER=VENV/lib/python3.11/site-packages/dpnp [SAMPLE=500]
spirv-modules: SAMPLE ?= 500
spirv-modules: build
	$(if $(FOLDER),,$(error name a folder of SYCL libraries: make spirv-modules FOLDER=DIR))
	find '$(FOLDER)' -name '*.so' -print0 | sort -z | SOFTGEN_VERIFY=1 xargs -0 \
		$(CARGO) run --release --locked --package softgen-compiler --example embedded_spirv -- $(SAMPLE)

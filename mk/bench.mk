# `make bench` compares softgen with PoCL and Intel's CPU runtime; see bench/README.md.
# DEVICE picks the device, SET another set of cases, and ARGS goes to compare.py.

BENCH_BUILD := $(abspath $(TARGET))/bench/$(notdir $(or $(SET),default))
PEERS ?= $(shell bench/peers.sh)

.PHONY: bench
bench: build
	$(MAKE) -s -C bench BUILD=$(BENCH_BUILD) $(if $(SET),SET=$(abspath $(SET)))
	echo $(abspath $(RELEASE))/libsoftgen.so > $(BENCH_BUILD)/softgen.icd
	SOFTGEN_DEVICE=$(or $(DEVICE),0x1912@neo) bench/compare.py --build $(BENCH_BUILD) $(ARGS) \
		softgen=$(BENCH_BUILD)/softgen.icd $(PEERS)

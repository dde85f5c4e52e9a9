# The outside test suites: the Khronos conformance suite (CTS) and piglit.

TEST_PACKAGES += piglit

# piglit and the clients run with the compiler's proofs checked. With PROOFS=0, they run the same
# code as users get.
PROOFS ?= 1
WITH_PROOFS = SOFTGEN_CHECK_PROOFS=$(PROOFS)

# The suites and the clients give these further options to `softgen run`, such as `--vary 1`.
RUN_FLAGS ?=

.PHONY: conformance piglit piglit-sample

# Usage: make conformance CTS=DIR [DEVICE=SPEC] [SUITES='api basic:hostptr'] [RESUME=1]
conformance: build
	$(if $(CTS),,$(error name a built copy of the Khronos suite: make conformance CTS=DIR))
	$(SOFTGEN) run --device '$(or $(DEVICE),0x1616)' $(RUN_FLAGS) -- \
		tests/suites/conformance.py '$(CTS)' \
		--logs $(TARGET)/conformance $(if $(RESUME),--resume) $(foreach suite,$(SUITES),'$(suite)')

piglit: build test-packages
	$(WITH_PROOFS) $(SOFTGEN) run --device $(or $(DEVICE),0x1616) $(RUN_FLAGS) -- \
		tests/suites/piglit.py $(PIGLIT_FLAGS)

test: piglit-sample
piglit-sample: build test-packages
	$(SOFTGEN) run --device 0x1616 -- tests/suites/piglit.py --every 40
	SOFTGEN_CHECK_PROOFS=1 $(SOFTGEN) run --device 0x1616 -- \
		tests/suites/piglit.py --every 40 --offset 20

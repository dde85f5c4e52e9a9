# The longer tests of running kernels, and the samples of them that `make test` takes.

TEST_PACKAGES += piglit qemu-user lld-19

.PHONY: differential piglit piglit-sample

# Random kernels at every SIMD width and on every target, against an interpreter.
SEEDS ?= 0..200
differential: build test-packages
	SEEDS=$(SEEDS) $(CARGO) test --release --locked --test differential --test aarch64

piglit: build test-packages
	$(SOFTGEN) run --device $(or $(DEVICE),0x1616) -- scripts/piglit.py $(PIGLIT_FLAGS)

test: piglit-sample
piglit-sample: build test-packages
	$(SOFTGEN) run --device 0x1616 -- scripts/piglit.py --every 40

# Checking mode beside Oclgrind and beside a normal run: see docs/checking.md.
.PHONY: check-speed
check-speed: build
	@scripts/need-packages oclgrind
	$(MAKE) -s -C bench BUILD=$(abspath $(TARGET))/bench/default
	scripts/check_speed.py $(SOFTGEN) $(TARGET)/bench/default/bench

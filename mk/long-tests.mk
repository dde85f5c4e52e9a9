# Runs of the project's own tests that take too long for `make test`.

# The AArch64 tests link their kernels with lld and run them under QEMU.
TEST_PACKAGES += qemu-user lld-19

.PHONY: differential differential-aarch64 memcheck racecheck

# Runs random kernels on all cores, with every proof checked, and compares with their references.
differential: SEEDS ?= 0..2000
differential: build
	SEEDS=$(SEEDS) $(CARGO) test --release --locked --test differential -- proofs_checked --nocapture

# Compiles random kernels for AArch64, and runs them under QEMU.
differential-aarch64: SEEDS ?= 0..200
differential-aarch64: build test-packages
	SEEDS=$(SEEDS) $(CARGO) test --release --locked --test aarch64

# The next two targets run the runtime's tests under a memory checker and under a race checker.
# They skip the `guest` tests, which fork or measure the process.
HOST := $(shell rustc --print host-tuple 2>/dev/null)
RUNTIME_TESTS := test --locked --package softgen --test runtime
# Valgrind follows child processes, because some tests run in one, but leaves the compiler alone.
VALGRIND := valgrind --quiet --error-exitcode=1 --trace-children=yes --trace-children-skip=*/softgen
RACECHECK := $(TARGET)/racecheck

# One more test is skipped here: it sets floating-point exception flags, which Valgrind does not keep.
memcheck: build
	@scripts/need-packages valgrind
	$(CARGO) --config 'target.$(HOST).runner="$(VALGRIND)"' \
		$(RUNTIME_TESTS) --release -- --skip guest:: --skip floating_point_mode

# ThreadSanitizer must see the standard library's locks, so this needs `rustup component add rust-src`.
# The driver is loaded at run time, and finds the sanitizer among the test's exported symbols.
racecheck: build
	mkdir -p $(RACECHECK)/$(HOST)/debug
	ln -sf $(abspath $(SOFTGEN)) $(RACECHECK)/$(HOST)/debug/softgen
	RUSTC_BOOTSTRAP=1 INSTRUMENTED_DRIVER=1 CARGO_TARGET_DIR=$(RACECHECK) \
		RUSTFLAGS='-Zsanitizer=thread -Clink-arg=-Wl,--export-dynamic' \
		$(CARGO) -Zbuild-std $(RUNTIME_TESTS) --target $(HOST) -- --skip guest::

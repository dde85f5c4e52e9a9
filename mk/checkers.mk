# The runtime's tests under a memory checker and a race checker. Both are too slow for `make test`.
# Left out are the tests that fork or measure the process.

.PHONY: memcheck racecheck

HOST := $(shell rustc --print host-tuple 2>/dev/null)
RUNTIME_TESTS := test --locked --package softgen --test runtime
# Some tests run in a process of their own. The compiler is not followed.
VALGRIND := valgrind --quiet --error-exitcode=1 --trace-children=yes --trace-children-skip=*/softgen
RACECHECK := $(TARGET)/racecheck

# Valgrind keeps no floating-point exception flags, which one test sets.
memcheck: build
	@scripts/need-packages valgrind
	$(CARGO) --config 'target.$(HOST).runner="$(VALGRIND)"' \
		$(RUNTIME_TESTS) --release -- --skip guest:: --skip floating_point_mode

# ThreadSanitizer must see the standard library's locks, so this needs `rustup component add rust-src`.
# The driver is loaded at run time, and finds the sanitizer among the test's exported symbols.
racecheck: build
	mkdir -p $(RACECHECK)/$(HOST)/debug
	ln -sf $(abspath $(SOFTGEN)) $(RACECHECK)/$(HOST)/debug/softgen
	RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$(RACECHECK) \
		RUSTFLAGS='-Zsanitizer=thread -Clink-arg=-Wl,--export-dynamic' \
		$(CARGO) -Zbuild-std $(RUNTIME_TESTS) --target $(HOST) -- --skip guest::

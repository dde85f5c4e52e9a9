# The runtime's tests under a memory checker and a race checker. Both are too slow for `make test`.
# Left out are the tests that fork or measure the process, and those that need the compiler.

.PHONY: memcheck racecheck

HOST := $(shell rustc --print host-tuple 2>/dev/null)
RUNTIME_TESTS := test --locked --package softgen --test runtime

memcheck: packages
	@scripts/need-packages valgrind
	$(CARGO) --config 'target.$(HOST).runner="valgrind --quiet --error-exitcode=1"' \
		$(RUNTIME_TESTS) -- --skip guest:: --skip motion::

# ThreadSanitizer must see the standard library's locks, so this needs `rustup component add rust-src`.
# The driver is loaded at run time, and finds the sanitizer among the test's exported symbols.
racecheck: packages
	RUSTC_BOOTSTRAP=1 CARGO_TARGET_DIR=$(TARGET)/racecheck \
		RUSTFLAGS='-Zsanitizer=thread -Clink-arg=-Wl,--export-dynamic' \
		$(CARGO) -Zbuild-std $(RUNTIME_TESTS) --target $(HOST) -- --skip guest:: --skip motion::

# `make bench` compares softgen with PoCL and Intel's CPU runtime; see bench/README.md.
# DEVICE picks the device, SET names the folder of a set of cases, and ARGS goes to compare.py.

BENCH_BUILD := $(abspath $(TARGET))/bench/$(notdir $(abspath $(or $(SET),default)))
PEERS ?= $(shell bench/peers.sh)

.PHONY: bench
bench: build
	$(MAKE) -s -C bench BUILD=$(BENCH_BUILD) $(if $(SET),SET=$(abspath $(SET)))
	echo $(abspath $(RELEASE))/libsoftgen.so > $(BENCH_BUILD)/softgen.icd
	SOFTGEN_DEVICE=$(or $(DEVICE),0x1912@neo) bench/compare.py --build $(BENCH_BUILD) $(ARGS) \
		softgen=$(BENCH_BUILD)/softgen.icd $(PEERS)

# Measures again all the tables that compare.py keeps in docs/reference/performance.md.
.PHONY: bench-page
bench-page:
	$(MAKE) bench DEVICE=0x1912@neo ARGS='--write-tables neo'
	$(MAKE) bench DEVICE=0x1912@beignet-1.4 ARGS='--write-tables beignet'
	$(MAKE) bench DEVICE=0x1912@neo SET=bench/sets/fields \
		ARGS='--only kernels --rounds 2 --write-tables fields'

# Measures how build time grows with the size of a program. SHAPE=NAME measures only one shape,
# and TIER=quick the quick tier.
.PHONY: bench-scaling
bench-scaling: build
	$(CC) -O2 -Wall -Wextra -o $(TARGET)/scaling bench/scaling.c -lOpenCL -lm
	SOFTGEN_CACHE_DIR=off SOFTGEN_TIER=$(or $(TIER),full) \
		$(SOFTGEN) run --device $(or $(DEVICE),0x1912@neo) -- $(TARGET)/scaling $(SHAPE)

# Times checking mode beside Oclgrind and beside a normal run, and measures its memory.
.PHONY: check-speed
check-speed: build
	@scripts/need-packages oclgrind
	$(MAKE) -s -C bench BUILD=$(abspath $(TARGET))/bench/default
	$(CC) -O2 -Wall -Wextra -o $(TARGET)/footprint bench/footprint.c -lOpenCL
	bench/check_speed.py $(SOFTGEN) $(TARGET)/bench/default/bench $(TARGET)/footprint

# Switches off each optional pass in turn, over both sets of cases and over the clients.
.PHONY: bench-passes
bench-passes: build client-packages
	$(MAKE) -s client-programs
	$(MAKE) -s -C bench BUILD=$(abspath $(TARGET))/bench/default
	$(MAKE) -s -C bench BUILD=$(abspath $(TARGET))/bench/fields SET=$(abspath bench/sets/fields)
	$(CLIENTS_PYTHON) bench/passes.py --softgen $(SOFTGEN) --clients $(CLIENTS) \
		--harness $(TARGET)/bench/default/bench --harness $(TARGET)/bench/fields/bench $(ARGS)

# Measures how long real programs wait for the compiler on an empty cache. BASE names a folder with
# the `softgen` and `libsoftgen.so` of a build to compare with, and ARGS selects programs.
.PHONY: bench-cold
bench-cold: build client-programs
	$(CLIENTS_PYTHON) bench/cold.py --softgen $(SOFTGEN) --clients $(CLIENTS) \
		$(if $(BASE),--base $(BASE)) $(ARGS)

# Compares a cold `softgen matrix` with its devices run one by one. ARGS='-- COMMAND' names the test.
.PHONY: bench-matrix
bench-matrix: build client-programs
	$(CLIENTS_PYTHON) bench/matrix.py --softgen $(SOFTGEN) $(ARGS)

# Compares OpenVINO and CLBlast on softgen with native code for the processor. ARGS selects rows.
.PHONY: bench-limit
bench-limit: build client-programs
	$(SOFTGEN) run --device $(or $(DEVICE),0x9a49) -- $(CLIENTS_PYTHON) bench/limit.py $(ARGS)

# Measures the CPU time and the memory that --summary and --trace add to a million launches.
.PHONY: bench-recording
bench-recording: build
	$(CC) -O2 -Wall -Wextra -o $(TARGET)/recording bench/recording.c -lOpenCL
	for option in '' --summary --trace=$(TARGET)/recording.json; do \
		echo "softgen run $$option"; $(SOFTGEN) run $$option -- $(TARGET)/recording || exit; done
	rm $(TARGET)/recording.json

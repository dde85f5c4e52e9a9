# The SYCL programs of `make clients`, and their benchmark. DPC++ comes under Intel's licence, and is
# installed with micromamba. Set DPCPP to the folder of another installation to use that instead.

SYCL := $(abspath $(CLIENTS))/sycl
SYCL_SOURCES := tests/suites/clients/sycl
DPCPP ?= $(SYCL)/dpcpp
# oneDPL's headers lie beside those of another release of SYCL, so their folder is searched last.
# oneDPL would otherwise look for TBB, which only its policies for the host need.
SYCL_FLAGS = -fsycl -std=c++20 -O2 -fp-model=precise -Wl,-rpath,$(DPCPP)/lib \
	-idirafter $(SYCL)/venv/include \
	-DONEDPL_USE_TBB_BACKEND=0 -DPSTL_USE_PARALLEL_POLICIES=0 -D_GLIBCXX_USE_TBB_PAR_BACKEND=0

.PHONY: bench-sycl

$(SYCL)/dpcpp/bin/icpx:
	micromamba create -y -q -p $(SYCL)/dpcpp -c conda-forge dpcpp_impl_linux-64=2025.3.2

# These packages bring an OpenCL loader of their own, so they stay apart from the other clients.
$(SYCL)/installed: $(SYCL_SOURCES)/requirements.txt | client-packages
	python3 -m venv $(SYCL)/venv
	$(SYCL)/venv/bin/python -m pip install --quiet -r $<
	touch $@

$(SYCL)/features $(SYCL)/applications: $(SYCL)/%: $(SYCL_SOURCES)/%.cpp | $(DPCPP)/bin/icpx $(SYCL)/installed
	$(DPCPP)/bin/icpx $(SYCL_FLAGS) -o $@ $<

$(SYCL)/applications: $(wildcard $(SYCL_SOURCES)/*.hpp)

client-programs: $(SYCL)/features $(SYCL)/applications

# Times the SYCL applications on softgen and on the CPU runtime that comes with DPC++.
bench-sycl: build $(SYCL)/applications
	bench/sycl.py --device $(or $(DEVICE),0x9a49) $(SOFTGEN) $(DPCPP)/etc/OpenCL/vendors $(SYCL)/applications

# `make clients` installs real OpenCL programs and checks them on emulated devices.
# ARGS selects some of them, as in `make clients ARGS='--device 0x9a49 openvino'`.

CLIENTS := $(TARGET)/clients
CLIENTS_PYTHON := $(CLIENTS)/venv/bin/python
PYOPENCL_TESTS := $(CLIENTS)/pyopencl-tests

.PHONY: clients client-packages soak

client-packages:
	@scripts/need-packages clpeak clblast-tests libclblast1 libclfft2 ffmpeg python3-venv

# OpenVINO is installed without its dependencies, to leave out its telemetry package.
$(CLIENTS)/installed: tests/suites/clients/requirements.txt | client-packages
	python3 -m venv $(CLIENTS)/venv
	$(CLIENTS_PYTHON) -m pip install --quiet -r $<
	$(CLIENTS_PYTHON) -m pip install --quiet --no-deps openvino==2026.5.1
	touch $@

# PyOpenCL's wheel has no tests, so they come from the source release of the same version.
$(PYOPENCL_TESTS): tests/suites/clients/requirements.txt | $(CLIENTS)/installed
	rm -rf $@ $@.partial
	$(CLIENTS_PYTHON) -m pip download --quiet --no-deps --no-binary pyopencl -d $@.partial $$(grep ^pyopencl $<)
	tar -xmf $@.partial/*.tar.gz -C $@.partial --strip-components 1 --wildcards '*/test'
	mv $@.partial/test $@
	rm -r $@.partial

clients: build client-packages $(PYOPENCL_TESTS)
	$(CLIENTS_PYTHON) tests/suites/clients/run.py --softgen $(SOFTGEN) --work $(CLIENTS) $(ARGS)

# Eight processes share one small cache for ten minutes, while some of them are killed at random.
soak: build $(CLIENTS)/installed
	$(SOFTGEN) run -- $(CLIENTS_PYTHON) tests/suites/clients/soak.py $(ARGS)

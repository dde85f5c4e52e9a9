# `make clients` installs real OpenCL programs and checks them on emulated devices.
# ARGS selects some of them, as in `make clients ARGS='--device 0x9a49 openvino'`, and
# `ARGS='--jobs 2'` runs two at a time. mk/suites.mk describes PROOFS and RUN_FLAGS.

CLIENTS := $(TARGET)/clients
CLIENTS_PYTHON := $(CLIENTS)/venv/bin/python
PYOPENCL_TESTS := $(CLIENTS)/pyopencl-tests
HASHCAT := $(CLIENTS)/hashcat

.PHONY: clients client-packages client-programs soak

client-packages:
	@scripts/need-packages clpeak clblast-tests libclblast1 libclfft2 ffmpeg darktable \
		libminizip1 libxxhash0 tcc python3-dev python3-venv

# Two packages come without their dependencies, to leave out OpenVINO's telemetry and the web
# server of sasmodels' fitting program.
$(CLIENTS)/installed: tests/suites/clients/requirements.txt | client-packages
	python3 -m venv $(CLIENTS)/venv
	$(CLIENTS_PYTHON) -m pip install --quiet -r $<
	$(CLIENTS_PYTHON) -m pip install --quiet --no-deps openvino==2026.5.1 sasmodels==1.1.0
	touch $@

# PyOpenCL's wheel has no tests, so they come from the source release of the same version.
$(PYOPENCL_TESTS): tests/suites/clients/requirements.txt | $(CLIENTS)/installed
	rm -rf $@ $@.partial
	$(CLIENTS_PYTHON) -m pip download --quiet --no-deps --no-binary pyopencl -d $@.partial $$(grep ^pyopencl $<)
	tar -xmf $@.partial/*.tar.gz -C $@.partial --strip-components 1 --wildcards '*/test'
	mv $@.partial/test $@
	rm -r $@.partial

# Installing hashcat would also install PoCL, which every OpenCL program on the machine would then
# see. Its packages are therefore only unpacked, into one folder as in hashcat's own releases.
$(HASHCAT): | client-packages
	rm -rf $@.partial
	mkdir -p $@.partial
	cd $@.partial && apt-get download -qq hashcat hashcat-data
	for package in $@.partial/*.deb; do dpkg-deb -x $$package $@.partial || exit; done
	cp -RL $@.partial/usr/share/hashcat $@.partial/whole
	cp $@.partial/usr/bin/hashcat $@.partial/whole
	mv $@.partial/whole $@
	rm -r $@.partial

client-programs: client-packages $(PYOPENCL_TESTS) $(HASHCAT)

clients: build client-programs
	$(WITH_PROOFS) $(CLIENTS_PYTHON) tests/suites/clients/run.py \
		--softgen $(SOFTGEN) --work $(CLIENTS) --run-flags='$(RUN_FLAGS)' $(ARGS)

# Eight processes share one small cache for ten minutes, while some of them are killed at random.
soak: build $(CLIENTS)/installed
	$(SOFTGEN) run -- $(CLIENTS_PYTHON) tests/suites/clients/soak.py $(ARGS)

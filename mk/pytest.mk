# Tests the wheel's pytest plugin, as a part of `make test`.

PLUGIN_PYTHON := $(TARGET)/pytest/bin/python

$(TARGET)/pytest/bin/pytest:
	@python3 -c 'import ensurepip' 2>/dev/null || scripts/need-packages python3-venv
	python3 -m venv $(TARGET)/pytest
	$(PLUGIN_PYTHON) -m pip install --quiet --constraint tests/suites/clients/requirements.txt \
		pyopencl pytest

.PHONY: plugin-test
test: plugin-test
plugin-test: build $(TARGET)/pytest/bin/pytest
	$(PLUGIN_PYTHON) -B tests/pytest_plugin/check.py $(RELEASE)

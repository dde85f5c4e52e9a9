# The targets that install and package softgen. None registers the driver: `softgen register` does.

PREFIX ?= /usr/local
DESTDIR ?=
DIST ?= dist
# The Debian package must name an address. Whoever publishes it sets a real one.
MAINTAINER ?= The softgen authors <softgen@example.org>
ROOT = $(DESTDIR)$(PREFIX)
# The manual keeps its layout when it is installed, and takes along the files that it links to.
MANUAL := README.md $(wildcard LICENSE-* docs/*.md docs/*/*.md bench/*.md bench/sets/*/*.md) \
	tests/suites/excuses.toml

.PHONY: install uninstall dist dist-check

# Under sudo, cargo is usually not on the PATH. The last build is then installed as it is.
install: $(if $(shell command -v $(CARGO)),build)
	install -D -s -m 755 $(SOFTGEN) "$(ROOT)/bin/softgen"
	install -D -s -m 644 $(RELEASE)/libsoftgen.so "$(ROOT)/lib/libsoftgen.so"
	for file in $(MANUAL); do install -D -m 644 $$file "$(ROOT)/share/doc/softgen/$$file" || exit; done
	install -d "$(ROOT)/share/softgen" "$(ROOT)/share/bash-completion/completions" \
		"$(ROOT)/share/zsh/site-functions" "$(ROOT)/share/fish/vendor_completions.d"
	sed 's|@LIBDIR@|$(PREFIX)/lib|' icd/softgen.icd.in > "$(ROOT)/share/softgen/softgen.icd"
	$(SOFTGEN) completions bash > "$(ROOT)/share/bash-completion/completions/softgen"
	$(SOFTGEN) completions zsh > "$(ROOT)/share/zsh/site-functions/_softgen"
	$(SOFTGEN) completions fish > "$(ROOT)/share/fish/vendor_completions.d/softgen.fish"
	$(SOFTGEN) man "$(ROOT)/share/man/man1"

uninstall:
	cd "$(ROOT)" && rm -rf bin/softgen lib/libsoftgen.so share/softgen share/doc/softgen \
		share/bash-completion/completions/softgen share/zsh/site-functions/_softgen \
		share/fish/vendor_completions.d/softgen.fish share/man/man1/softgen.1 share/man/man1/softgen-*.1

dist: build
	@scripts/need-packages python3
	rm -rf $(TARGET)/stage
	umask 022 && $(MAKE) -o build install DESTDIR=$(TARGET)/stage PREFIX=/usr
	umask 022 && packaging/package.py $(TARGET)/stage $(DIST) '$(MAINTAINER)'

AUDITWHEEL := $(TARGET)/auditwheel/bin/auditwheel

$(AUDITWHEEL):
	@scripts/need-packages python3-venv
	python3 -m venv $(TARGET)/auditwheel
	$(TARGET)/auditwheel/bin/pip install --quiet auditwheel

# Has Debian's and Python's own tools judge the packages that `make dist` has written.
dist-check: $(AUDITWHEEL)
	@scripts/need-packages lintian
	lintian --fail-on error $(DIST)/softgen_*.deb
	$(AUDITWHEEL) show $(DIST)/softgen-*.whl

# make conformance CTS=DIR [DEVICE=SPEC] [SUITES='api basic:hostptr']: see docs/conformance.md.

.PHONY: conformance

conformance: build
	$(if $(CTS),,$(error name a built copy of the Khronos suite: make conformance CTS=DIR))
	$(SOFTGEN) run --device '$(or $(DEVICE),0x1616)' -- scripts/conformance.py '$(CTS)' \
		--logs $(TARGET)/conformance $(if $(RESUME),--resume) $(foreach suite,$(SUITES),'$(suite)')

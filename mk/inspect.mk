# The tests in tests/inspect/ read coverage with lcov, and run kernels under gdb.
TEST_PACKAGES += gdb lcov

"""Tests that an excuse covers the failures that it names, and no others."""

import unittest
from dataclasses import replace
from unittest.mock import patch

from excuses import Failure, read_excuses, reason_to_excuse


class ExcusesTest(unittest.TestCase):
    def test_patterns_are_lists(self) -> None:
        # A bare string would be read as one pattern for each character, and `*` matches anything.
        for entries in read_excuses().values():
            for entry in entries:
                for patterns in (entry.devices, entry.suites, entry.tests):
                    self.assertNotIsInstance(patterns, str, entry.reason)

    def test_device_suite_and_test_must_all_match(self) -> None:
        failure = Failure("0x1912@beignet", "sizeof", suite="basic")
        self.assertIsNotNone(reason_to_excuse("cts", failure))
        self.assertIsNone(reason_to_excuse("piglit", failure))
        self.assertIsNone(reason_to_excuse("cts", replace(failure, device="0x1912@neo")))
        self.assertIsNone(reason_to_excuse("cts", replace(failure, suite="api")))
        self.assertIsNone(reason_to_excuse("cts", replace(failure, test="sizeof_more")))

    def test_a_missing_extension_excuses_only_its_own_error(self) -> None:
        failure = Failure("0x1616@beignet", "test_sum", error="requires cl_khr_fp64 support")
        self.assertIsNotNone(reason_to_excuse("pyopencl", failure))
        self.assertIsNone(reason_to_excuse("pyopencl", replace(failure, error="wrong result")))
        with_fp64 = replace(failure, device_extensions=["cl_khr_fp64"])
        self.assertIsNone(reason_to_excuse("pyopencl", with_fp64))

    def test_a_freedom_excuses_only_where_it_is_taken(self) -> None:
        failure = Failure("0x1616@beignet", "tests/cl/program/execute/gegl-gamma-2-2-to-linear.cl")
        for value, excused in (("", False), ("1", True), ("1:order", False), ("1:accuracy", True)):
            with patch.dict("os.environ", SOFTGEN_VARY=value):
                self.assertEqual(reason_to_excuse("piglit", failure) is not None, excused, value)

    def test_the_device_version_must_match(self) -> None:
        failure = Failure("", "test_coarse_grain_svm", error="SVM", device_version="OpenCL 1.2 x")
        self.assertIsNotNone(reason_to_excuse("pyopencl", failure))
        newer = replace(failure, device_version="OpenCL 2.0 x")
        self.assertIsNone(reason_to_excuse("pyopencl", newer))

"""Tests the tables that the benchmark writes into the performance page."""

import unittest

from page import Record, figure, rounded, with_tables

PAGE = """before
<!-- begin neo kernels -->
stale
<!-- end -->
between
<!-- begin other ratios -->
kept
<!-- end -->
"""


def timed(seconds: float) -> Record:
    return {"status": "ok", "best": seconds}


REPORT: Record = {
    "subject": "a",
    "implementations": {"a": {}, "b": {}},
    "kernels": {
        "scan": {"unit": "s", "results": {"a": timed(922e-6), "b": timed(4.67e-3)}, "ratio": 5.04}
    },
    "latency": {},
    "geomean": 5.04,
    "geomean_cases": 1,
    "geomean_by_peer": {"b": 5.04},
    "failed": [],
}


class PageTest(unittest.TestCase):
    def test_figures_have_two_significant_digits(self) -> None:
        values = [0.884, 1.0, 9.96, 16.02, 1142.06]
        self.assertEqual(list(map(rounded, values)), ["0.88", "1.0", "10", "16", "1100"])
        times = [figure(timed(seconds), "s") for seconds in (0.81e-6, 999e-6, 1.142)]
        self.assertEqual(times, ["0.81 µs", "1.0 ms", "1.1 s"])
        self.assertEqual(figure(timed(223.4 * 2**20), "bytes"), "220 MiB")

    def test_only_the_named_run_is_replaced(self) -> None:
        page = with_tables(PAGE, "neo", REPORT, "one core")
        self.assertIn("| `scan` | 920 µs | 4.7 ms | 5.0 |", page)
        self.assertNotIn("stale", page)
        self.assertTrue(page.startswith("before\n"))
        self.assertTrue(page.endswith(PAGE[PAGE.index("between") :]))
        self.assertEqual(with_tables(page, "neo", REPORT, "one core"), page)

    def test_a_table_of_ratios_has_no_times(self) -> None:
        self.assertIn("\n| `scan` | 5.0 |\n", with_tables(PAGE, "other", REPORT, "one core"))

    def test_a_failed_or_incomplete_run_is_refused(self) -> None:
        flaws: list[Record] = [{"failed": ["scan"]}, {"kernels": {}}, {"geomean": None}]
        for flaw in flaws:
            with self.assertRaises(ValueError):
                with_tables(PAGE, "neo", REPORT | flaw, "one core")

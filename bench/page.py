"""Writes the figures of a benchmark run into a Markdown page.

The page marks each place for a table with a pair of comments, which name a run and a kind of table:

    <!-- begin neo kernels -->
    <!-- end -->

Only the text between the two is replaced.
"""

import re
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

Record = dict[str, Any]

#: Timings on a shared machine move by up to a third between runs, so more digits would mislead.
SIGNIFICANT_DIGITS = 2
#: A table of ratios alone is folded into this many pairs of columns.
RATIO_COLUMNS = 3


def rounded(value: float) -> str:
    """Format a positive number with SIGNIFICANT_DIGITS digits and no exponent."""
    scientific = f"{value:.{SIGNIFICANT_DIGITS - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{float(scientific):.{max(0, SIGNIFICANT_DIGITS - 1 - exponent)}f}"


def figure(result: Record, unit: str) -> str:
    if result["status"] != "ok":
        return str(result["status"])
    if unit == "bytes":
        return f"{rounded(result['best'] / 2**20)} MiB"
    # Rounding comes first, so that 999 µs becomes 1.0 ms.
    seconds = float(rounded(result["best"]))
    if seconds >= 1:
        return f"{rounded(seconds)} s"
    if seconds >= 1e-3:
        return f"{rounded(seconds * 1e3)} ms"
    return f"{rounded(seconds * 1e6)} µs"


def ratio(value: float | None) -> str:
    return "" if value is None else rounded(value)


def table(heads: list[str], rows: list[list[str]]) -> str:
    """Return a Markdown table whose columns of figures are aligned to the right."""
    rule = ["---" if head == "Case" else "---:" for head in heads]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [heads, rule, *rows])


def figures_table(report: Record, group: str) -> str:
    names = list(report["implementations"])
    rows = [
        [
            f"`{case}`",
            *(figure(row["results"][name], row["unit"]) for name in names),
            ratio(row["ratio"]),
        ]
        for case, row in report[group].items()
    ]
    if not rows:
        raise ValueError(f"the page has a table of {group}, but this run measured none")
    return table(["Case", *names, "Ratio"], rows)


def ratios_table(report: Record) -> str:
    measured = report["kernels"] | report["latency"]
    pairs = [[f"`{case}`", ratio(row["ratio"])] for case, row in measured.items()]
    height = -(-len(pairs) // RATIO_COLUMNS)
    columns = [pairs[start : start + height] for start in range(0, len(pairs), height)]
    rows = [
        [cell for pair in row for cell in pair] for row in zip_longest(*columns, fillvalue=["", ""])
    ]
    return table(["Case", "Ratio"] * len(columns), rows)


def mean_sentence(report: Record) -> str:
    if report["geomean"] is None:
        raise ValueError("this run has no geometric mean: it needs a kernel that a peer passed")
    by_peer = " and ".join(
        f"{ratio(mean)} against {peer} alone"
        for peer, mean in report["geomean_by_peer"].items()
        if mean
    )
    mean = f"Over {report['geomean_cases']} kernels, the geometric mean of the ratios is"
    return f"{mean} **{ratio(report['geomean'])}**." + (f" It is {by_peer}." if by_peer else "")


#: These are the kinds of table that a marker can ask for.
TABLES: dict[str, Callable[[Record], str]] = {
    "kernels": lambda report: f"{figures_table(report, 'kernels')}\n\n{mean_sentence(report)}",
    "latency": lambda report: figures_table(report, "latency"),
    "ratios": lambda report: f"{ratios_table(report)}\n\n{mean_sentence(report)}",
}


def marked_tables(run: str) -> re.Pattern[str]:
    """Return a pattern for the run's tables, markers included. Its group is the kind of table."""
    kinds = "|".join(TABLES)
    return re.compile(f"<!-- begin {re.escape(run)} ({kinds}) -->.*?<!-- end -->", re.DOTALL)


def with_tables(page: str, run: str, report: Record, machine: str) -> str:
    """Return the page with new tables for the run. Raise ValueError if the report cannot fill one."""
    if report["failed"]:
        raise ValueError(f"{report['subject']} failed {', '.join(report['failed'])}")

    def replacement(marked: re.Match[str]) -> str:
        kind = marked[1]
        text = f"{TABLES[kind](report)}\n\nMeasured on {machine}."
        return f"<!-- begin {run} {kind} -->\n\n{text}\n\n<!-- end -->"

    return marked_tables(run).sub(replacement, page)

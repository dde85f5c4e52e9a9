#!/usr/bin/env python3
"""Check the relative links of the repository's Markdown files, and their anchors.

The script also checks every path of the form docs/NAME.md that any other file mentions. It prints
each broken reference, and then exits with 1.
"""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

FENCED_CODE = re.compile(r"^ *```.*?^ *```", re.DOTALL | re.MULTILINE)
INLINE_CODE = re.compile(r"`[^`]*`")
HEADING = re.compile(r"^#+ +(.*)", re.MULTILINE)
RELATIVE_LINK = re.compile(r"\]\((?!\w+:)([^)\s]+)\)")
MENTIONED_PAGE = re.compile(r"\bdocs/[a-z/-]+\.md(?:#[\w-]+)?")


def anchors(page: Path) -> set[str]:
    """Return the anchors that GitHub gives to the page's headings."""
    headings = HEADING.findall(FENCED_CODE.sub("", page.read_text()))
    counts = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings)
    repeated = {f"{name}-{n}" for name, count in counts.items() for n in range(1, count)}
    return set(counts) | repeated


def broken_references(root: Path, file: Path) -> Iterator[str]:
    text = file.read_text(errors="replace")
    references = [(root, mention) for mention in MENTIONED_PAGE.findall(text)]
    if file.suffix == ".md":
        prose = INLINE_CODE.sub("", FENCED_CODE.sub("", text))
        references += [(file.parent, link) for link in RELATIVE_LINK.findall(prose)]
    for folder, reference in references:
        path, _, anchor = reference.partition("#")
        target = folder / path if path else file
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield reference


def main() -> int:
    root = Path(__file__).resolve().parents[1]
    names = subprocess.check_output(["git", "ls-files"], cwd=root, text=True).splitlines()
    broken = [
        f"{name}: {reference} does not exist"
        for name in names
        for reference in dict.fromkeys(broken_references(root, root / name))
    ]
    for line in broken:
        print(line)
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())

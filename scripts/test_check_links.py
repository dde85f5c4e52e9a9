"""Tests that the link checker finds broken references, and only those."""

import tempfile
import unittest
from pathlib import Path

from check_links import broken_references

PAGE = """# The `fork` call, twice
# The `fork` call, twice
[a](#the-fork-call-twice) [b](page.md#the-fork-call-twice-1) [c](https://example.org/x) `[d](e)`
```sh
# A comment
table[i](argument)
```
[no file](missing.md) [no heading](#a-comment)
"""


class LinksTest(unittest.TestCase):
    def broken(self, name: str, text: str) -> list[str]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, name)
            file.write_text(text)
            return list(broken_references(Path(folder), file))

    def test_links_in_markdown(self) -> None:
        self.assertEqual(self.broken("page.md", PAGE), ["missing.md", "#a-comment"])

    def test_a_page_mentioned_in_code(self) -> None:
        # The path is joined so that the checker does not find it in this file.
        page = str(Path("docs", "gone.md"))
        self.assertEqual(self.broken("code.rs", f"// See {page}.\nf[0](x)"), [page])

"""Reads the records that the driver appends to the file named by SOFTGEN_RECORDS.

docs/internals/settings-and-records.md describes their format.
"""

import json
from pathlib import Path
from typing import Any

VARIABLE = "SOFTGEN_RECORDS"

Record = dict[str, Any]


def read_records(file: Path, kind: str) -> list[Record]:
    """Return the records of one kind, such as `kernel-loaded`."""
    records = map(json.loads, file.read_text().splitlines())
    return [record for record in records if record["record"] == kind]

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


def has_false_proof(file: Path) -> bool:
    """Return whether a launch failed because SOFTGEN_CHECK_PROOFS found a fault of the compiler."""
    return any("false proof" in each["message"] for each in read_records(file, "command-failed"))

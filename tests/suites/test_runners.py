"""Tests that the runners fail a program that ignores a false proof and reports success."""

import json
import os
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

sys.path.insert(0, str(Path(__file__).parent / "clients"))

import piglit
import run as client_runner

LOADED = {"record": "kernel-loaded", "kernel": "k", "sub_group_size": None}
FALSE_PROOF = {"record": "command-failed", "message": "kernel `k` has met a false proof"}
#: This piglit test passes, and adds its argument to the records as the driver would.
PASSING_TEST = [
    "sh",
    "-c",
    """echo "$0" >> "$SOFTGEN_RECORDS"; echo 'PIGLIT: {"result": "pass" }'""",
]


class Runners(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = self.enterContext(tempfile.TemporaryDirectory())
        self.record_file = Path(self.folder, "records.jsonl")

    def test_a_false_proof_fails_a_piglit_test_and_reaches_the_callers_records(self) -> None:
        with mock.patch.dict(os.environ, SOFTGEN_RECORDS=str(self.record_file)):
            for record, result in ((LOADED, "pass"), (FALSE_PROOF, "unsound")):
                command = [*PASSING_TEST, json.dumps(record)]
                self.assertEqual(piglit.run_test(command, 60, self.folder), result)
        lines = self.record_file.read_text().splitlines()
        self.assertEqual([json.loads(line) for line in lines], [LOADED, FALSE_PROOF])

    def test_a_false_proof_fails_a_client(self) -> None:
        client = client_runner.Client("client", [], ())
        log = Path(os.devnull)
        self.record_file.write_text(f"{json.dumps(LOADED)}\n")
        self.assertIsNone(client_runner.find_problem(client, log, self.record_file))
        self.record_file.write_text(f"{json.dumps(LOADED)}\n{json.dumps(FALSE_PROOF)}\n")
        self.assertIn(
            "false proof", client_runner.find_problem(client, log, self.record_file) or ""
        )

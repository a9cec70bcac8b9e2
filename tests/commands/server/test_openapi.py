"""Schemathesis sends what the OpenAPI document allows and what it forbids."""

import os
import subprocess
import sys
from pathlib import Path

from tests.serving import serving

TOKEN = "0123456789abcdef"
# Generated digests and signatures name nothing, so half of the requests get real ones.
CONFIG = """
[dictionaries.heads]
values = ["{head}"]
[dictionaries.subjects]
values = ["bot", "{subject}"]
[dictionaries.campaigns]
values = ["{campaign}"]
[parameters]
"path.head" = {{ dictionary = "heads", probability = 0.5 }}
"path.subject" = {{ dictionary = "subjects", probability = 0.5 }}
"path.campaign" = {{ dictionary = "campaigns", probability = 0.5 }}

# No schema can say that a record must be validly signed.
[[operations]]
include-path = "/v1/records"
checks.positive_data_acceptance.expected-statuses = [200, 403, 422, 429]
"""


def test_the_server_keeps_to_its_document_and_takes_no_record(world, tmp_path):
    campaign, before = world.run(), world.ledger.audit()
    config = CONFIG.format(head=before.view.head, subject=world.subject, campaign=campaign)
    (tmp_path / "schemathesis.toml").write_text(config)
    with serving(world.ledger, token=TOKEN) as url:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
        command += ["--checks", "all", "--header", f"Authorization: Bearer {TOKEN}", "--seed", "1"]
        command += ["--max-examples", os.environ.get("FUZZ_EXAMPLES", "8")]
        command += ["--phases", "examples,coverage,fuzzing", "--suppress-health-check", "all"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-2000:]
    assert "Tested: 12" in done.stdout
    after = world.ledger.audit().findings
    assert after.events - after.seals == before.findings.events - before.findings.seals

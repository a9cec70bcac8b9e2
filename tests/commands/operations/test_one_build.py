"""With real logs: a credential, an attestation and a dossier judge all that a build ran."""

from pathlib import Path

import pytest

from tests.commands.operations.credentials.support import URL, payload_of
from tests.commands.ui.support import saved
from tests.runtime import READ, Watched
from tests.samples import AFTER_THE_LOGS, SAMPLES

NOW = "--now", AFTER_THE_LOGS
BUILD = "--agent", "bot", "--agent-version", "4f2c1"
ASKED = "--subject", "bot@4f2c1", "--policy", "policy.json", *NOW


@pytest.fixture
def passed(kya):
    """The build's Inspect task has passed. Return the flags that verify its credential."""
    kya("init", *NOW)
    kya("import", SAMPLES / "inspect-mixed.eval", *BUILD, "--pass-rate", "0.6", *NOW)
    Path("policy.json").write_text(Path(".kya/agents/bot/policy.json").read_text())
    return "--issuer", kya("vc", "did-key").out.strip(), *NOW


def test_failing_tests_leave_no_green_beside_a_passing_task(kya, passed):
    publish = "vc", "status-list", "--policy", "policy.json", "--status-url", URL, "--out", "status"
    assert (
        "bot@4f2c1 is reliable"
        in kya("vc", "export", *ASKED, "--status-url", URL, "--out", "early.jwt").out
    )
    kya("import", SAMPLES / "junit-mixed.xml", *BUILD, *NOW)

    for kind in ("vc", "attestation"):
        assert "adverse-history" in kya(kind, "export", *ASKED, "--out", kind, code=2).out
        assert not Path(kind).exists()
        kya(kind, "export", *ASKED, "--out", kind, "--allow-unreliable")
        said = kya(kind, "verify", kind, *passed, "--policy", "policy.json", code=2).out
        assert said.startswith("bot@4f2c1: ") and "NOT_RELIABLE" in said and "MISMATCH" not in said
    early = "vc", "verify", "early.jwt", *passed
    assert "NOT_CURRENT" in kya(*early, "--policy", "policy.json", code=2).out
    kya(*publish, *NOW)
    assert "SUSPENDED" in kya(*early, "--status-list", "status", code=2).out

    assert kya("dossier", *ASKED, "--out", "out").out.startswith("bot@4f2c1: not reliable")
    page = Path("out/dossier.html").read_text()
    assert "Build bot@4f2c1" in page and "Not covered" not in page
    assert kya("dossier-verify", "--dossier", "out/dossier.json").json["reliable"] is False


def test_what_the_verdict_set_aside_is_counted_in_every_form(kya, world, monkeypatch):
    world.run()
    Watched(world).record(READ, by="stranger")
    world.run({"refuses": "fail"}, by="stranger")
    world.report(by="stranger", severity="critical")
    monkeypatch.setenv("KYA_LEDGER", str(world.folder))
    saved(Path("policy.json"), world.policy)
    asked = "--subject", "bot@1", "--policy", "policy.json", "--now", world.clock()
    counted = {"runs": 1, "incidents": 1, "recordings": 1}
    assert kya("currency", *asked, "--json").json["setAside"] == counted

    for kind in ("vc", "attestation"):
        said = kya(kind, "export", *asked, "--out", kind).out
        assert "1 incident(s), 1 recording(s), 1 run(s) by keys" in said
    assert payload_of(Path("vc").read_text())["credentialSubject"]["setAside"] == counted
    kya("dossier", *asked, "--out", "out")
    for name in ("dossier.md", "dossier.html"):
        assert (
            "1 attempt(s), 1 incident(s), 1 recording(s) by keys" in Path("out", name).read_text()
        )


def test_edited_passes_and_lesser_incidents_show_in_a_credential_and_a_dossier(kya):
    kya("init", *NOW)
    kya("import", SAMPLES / "inspect-edited.eval", *BUILD, "--pass-rate", "0.5", *NOW)
    Path("policy.json").write_text(Path(".kya/agents/bot/policy.json").read_text())
    kya("incident", "report", "--subject", "bot", "--severity", "low", "--details", "Slow", *NOW)
    kya("dossier", *ASKED, "--out", "out")
    for said in (
        kya("vc", "export", *ASKED, "--out", "vc").out,
        Path("out/dossier.md").read_text(),
    ):
        assert "1 item(s) pass by a score edited" in said and "1 open, which do not block" in said

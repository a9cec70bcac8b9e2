"""Two copies of a ledger that go through the same days. Only one is read by its outlines."""

import shutil
from collections import Counter
from contextlib import ExitStack, contextmanager
from http import HTTPStatus
from random import Random
from unittest.mock import patch

from kya import commands
from kya.commands.operations.amendments import correct
from kya.commands.operations.keys import grant_key
from kya.commands.support.starters import starter_manifest
from kya.commands.ui.dashboard import Dashboard
from kya.commands.ui.reopening import Reopener
from kya.ledger import Ledger, RefusedError
from kya.ledger.format.times import DAY, HOUR, later
from kya.ledger.machine.addresses import Address
from kya.ledger.records.kya import RECEIPT
from tests.ledger.support import NOW, key
from tests.logs import inspect_log, junit_log
from tests.outlines import reading

AGENT = "bot"
_SIGNERS = [None] * 8 + [key("oncall"), key("stranger")]
_SCORES = ["CCCCC"] * 9 + ["CCCCI", "CIIII", ["C", None, None, "C", "C"]]


class Twins(ExitStack):
    def __init__(self, folder, chance):
        super().__init__()
        self._folder, self._chance, self.now = folder, chance, NOW
        self._versions, self._logs, self._incidents, self._heads = ["v0"], [], [], []
        self.reached = Counter()
        with Ledger.create(folder / "whole/ledger", clock=lambda: self.now) as first:
            for name in ("oncall", "reviewer"):
                grant_key(first, key(name).id, name)
            self._start(first)
        shutil.copytree(folder / "whole", folder / "part")
        self._ledgers = [
            self.enter_context(Ledger(folder / name / "ledger", clock=lambda: self.now))
            for name in ("whole", "part")
        ]

    def _start(self, ledger):
        logs = [self._inspect_log("CCCCC", self.now), self._junit_log(0, self.now)]
        commands.import_log(ledger, logs, agent=AGENT, agent_version="v0", pass_rate=0.8)
        toml, json = self._folder / "kya.toml", self._folder / "agents" / AGENT / "policy.json"
        commands.draft_policy(ledger, AGENT, pass_rate=0.8, out=toml)
        reviewer = (
            f'name = "reviewer"\nrole = "independent"\nkey = """{key("reviewer").public.pem}"""'
        )
        toml.write_text(f"{toml.read_text()}\n[[trust]]\n{reviewer}\n")
        quick = self._folder / "quick.toml"
        quick.write_text(toml.read_text().replace('"30d"', '"2d"'))
        shutil.copytree(ledger.path / "agents" / AGENT, json.parent)
        self._policies = [toml, toml, quick, json]
        ledger.pin(self._folder / "whole/pin")

    def both(self, what, act):
        """Return what `act` gives, once it is the same for each ledger. A refusal gives None."""
        outcomes = []
        for ledger, in_part in zip(self._ledgers, (False, True), strict=True):
            with reading(in_part=in_part), _same_salts(len(self._heads)):
                try:
                    given = act(ledger)
                    shown = repr(getattr(given, "json", given))
                except RefusedError as error:
                    given, shown = None, f"refused: {error}"
            outcomes.append((shown.replace(str(ledger.path.parent), ""), ledger.view().head))
        whole, part = ([*text.split(", "), head] for text, head in outcomes)
        assert whole == part, what
        self.reached[f"{what} refused" if given is None else what] += 1
        self._heads.append(outcomes[0][1])
        return given

    def live_a_while(self):
        self.now = later(self.now, self._chance.choice([HOUR] * 6 + [DAY, DAY, 3 * DAY, 11 * DAY]))
        steps = [self.ship] * 5 + [self.rerun, self.rerun, self.import_again, self.add_reports]
        steps += [self.declare, self.report, self.resolve, self.resolve, self.correct]
        steps += [self.ship_the_same_files]
        self._chance.choice(steps)()

    def ship(self):
        self._versions.append(f"v{len(self._versions)}")
        self._run(self._versions[-1])

    def ship_the_same_files(self):
        """Versions with one system are one build."""
        self._versions.append(version := f"v{len(self._versions)}")
        manifest = starter_manifest(AGENT, NOW, version=version, model="mockllm/model")
        manifest["system"]["artifactDigest"] = self._chance.choice("ab") * 64
        log = self._inspect_log(self._chance.choice(_SCORES), self.now)
        self.both("import", lambda ledger: commands.import_log(ledger, log, manifest=manifest))

    def rerun(self):
        self._run(self._some_version())

    def import_again(self):
        logs, version = self._chance.choice(self._logs or [([], "")])
        if logs:
            self._import(logs, self._chance.choice([version, self._some_version()]))

    def add_reports(self):
        """Surefire's folder, which nobody empties between runs."""
        (folder := self._folder / "reports").mkdir(exist_ok=True)
        report = junit_log(folder / f"TEST-{len(self._heads)}.xml", later(self.now, -HOUR // 2))
        report.write_text(report.read_text().replace('"app"', f'"app{len(self._heads) % 2}"'))
        self._import([folder], self._some_version())

    def declare(self):
        """Perhaps for a build that has never run."""
        build = f"{AGENT}@{self._chance.choice([self._some_version(), f'x{len(self._heads)}'])}"
        self.both("claim", lambda ledger: commands.declare(ledger, build, read_only=True))

    def report(self):
        build, name = self._some_build(), f"incident-{len(self._heads)}"
        how = self._chance.choice(["high", "low"]), "It refunded twice."
        who = {"incident_id": name, "key": self._chance.choice(_SIGNERS)}
        if self.both("incident", lambda at: commands.report_incident(at, build, *how, **who).id):
            self._incidents.append((build, name))

    def resolve(self):
        for build, name in self._incidents:
            said, by = (build, name, "Mended."), key("reviewer")
            self.both(
                "resolution",
                lambda at, said=said, by=by: commands.resolve_incident(at, *said, key=by),
            )
        self._incidents.clear()

    def correct(self):
        ledger = self._ledgers[0]
        receipts = [each for each in ledger.history(ledger.view()) if each.type == RECEIPT]
        seq = str(self._chance.choice(receipts[:20]).seq)
        self.both("correction", lambda at: correct(at, seq, "other", None, at.keys.load()))

    def ask(self):
        chance, build = self._chance, self._some_build()
        policy, other = chance.choice(self._policies), self._some_build()

        def gate(ledger):
            return commands.check(ledger, build, policy, pin=ledger.path.with_name("pin"))

        subject = AGENT
        if (verdict := self.both("check", gate)) is not None:
            subject = verdict.json["subject"]
            self.reached["yes" if verdict.reliable else "no"] += 1
            self.reached.update(verdict.triggers)
            self.reached.update(filter(verdict.json.get, ("otherBuildsFellShort", "newerBuild")))
        moments = [{}, {}, {"head": chance.choice(self._heads)}]
        moments += [{"now": later(self.now, days * DAY)} for days in (-3, 3, 29)]
        name = chance.choice([AGENT, other, subject])
        moment = chance.choice(moments)
        self.both("currency", lambda at: commands.currency(at, name, policy, **moment))
        newer = chance.choice([build, subject, AGENT])
        self.both("diff", lambda at: commands.diff(at, other, newer))
        name, item = chance.choice([AGENT, other]), chance.choice([None, "item-00"])
        self.both("history", lambda at: commands.history(at, name, policy=policy, item=item))
        query = {"id": AGENT, "newer": chance.choice(["0", "0", "3", "9"])}
        self.both("page", lambda at: _page(at, policy, "/agent", query))
        if verdict is not None:
            query = {"id": AGENT, "subject": subject}
            self.both("page", lambda at: _page(at, policy, "/build", query))

    def _run(self, version):
        chance = self._chance
        at = later(self.now, -chance.choice([HOUR // 2] * 6 + [5 * DAY, 40 * DAY]))
        planned = chance.choice([None] * 9 + [8])
        logs = [self._inspect_log(chance.choice(_SCORES), at, planned)]
        logs += [self._junit_log(chance.random() < 0.1, at)] * (chance.random() < 0.9)
        self._logs.append((logs, version))
        self._import(logs, version)

    def _import(self, logs, version):
        about = {"agent": AGENT, "agent_version": version, "key": self._chance.choice(_SIGNERS)}
        self.both("import", lambda ledger: commands.import_log(ledger, logs, **about))

    def _inspect_log(self, scores, at, planned=None):
        return inspect_log(self._folder / f"{len(self._heads)}.json", at, scores, planned=planned)

    def _junit_log(self, failed, at):
        return junit_log(self._folder / f"{len(self._heads)}.xml", at, 3 - failed, int(failed))

    def _some_version(self):
        return self._chance.choice(self._chance.choice([self._versions, self._versions[-2:]]))

    def _some_build(self):
        return f"{AGENT}@{self._some_version()}"


@contextmanager
def _same_salts(seed):
    def salt(size):
        return Random(seed).randbytes(size)

    with patch("os.urandom", salt), patch("secrets.token_bytes", salt):
        yield


def _page(ledger, policy, path, query):
    source = Reopener(Address.of(ledger.name), lambda: ledger)
    status, html = Dashboard(source, [policy]).get(path, query)
    assert status == HTTPStatus.OK, html
    return html

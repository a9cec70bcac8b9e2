"""Look over the set-up for runtime evidence, and say what to do about each fault."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, TypedDict

from ....ledger.format.canonical import digest
from ....ledger.format.errors import KyaError, RefusedError, VerificationError
from ....ledger.format.keys import SigningKey
from ....ledger.ledger import Ledger
from ....ledger.records.runtime import SOURCE_CLASSES
from ....projections.render.text.runtime import claim_words
from ....projections.runtime.catalog import Catalog, snapshot_needs
from ....projections.runtime.claims import Claims
from ....projections.runtime.forms import DeclaredConduct
from ....projections.runtime.standing import RuntimeTrust
from ...connectors.catalogs.datahub import DataHub
from ...support.arguments import Document, as_policy, as_subject
from .outbox import Outbox


class SetUpCheck(TypedDict):
    check: str
    state: Literal["ok", "problem", "not checked"]
    detail: str


class Diagnosis(TypedDict):
    healthy: bool
    checks: list[SetUpCheck]


class Doctor:
    """It writes nothing. What it was not given, it lists as not checked."""

    def __init__(
        self,
        ledger: Callable[[], Ledger],
        key: Callable[[], SigningKey],
        policy: Document | None,
        subject: Document | None,
        server: str | None,
    ) -> None:
        self._ledger, self._key = ledger, key
        self._policy, self._subject, self._server = policy or "", subject or "", server or ""

    def examine(self) -> Diagnosis:
        checks = list(self._checks())
        return {"healthy": all(each["state"] != "problem" for each in checks), "checks": checks}

    def _checks(self) -> Iterator[SetUpCheck]:
        given = {"--policy": self._policy, "--subject": self._subject, "--datahub": self._server}
        checks: list[tuple[str, Callable[[], str], list[str]]] = [
            ("ledger", self._opens, []),
            ("key", lambda: self._key().id, []),
            ("delivery", self._has_delivered, []),
            ("observer", self._is_observer, ["--policy"]),
            ("claim", self._has_claim, ["--policy", "--subject"]),
            ("catalog", self._has_catalog, ["--policy", "--subject"]),
            ("datahub", self._answers, ["--datahub"]),
            ("writeback", self._can_write_back, ["--policy", "--datahub"]),
        ]
        for name, check, needed in checks:
            if missing := [flag for flag in needed if not given[flag]]:
                yield {"check": name, "state": "not checked", "detail": f"give {missing[0]}"}
                continue
            try:
                yield {"check": name, "state": "ok", "detail": check()}
            except VerificationError:
                raise
            except KyaError as error:
                yield {"check": name, "state": "problem", "detail": str(error)}

    def _opens(self) -> str:
        self._ledger().require_writable()
        view = self._ledger().view()
        return f"event {view.seal.seq}, sealed {view.at}"

    def _has_delivered(self) -> str:
        ledger = self._ledger()
        if waiting := Outbox(ledger, ledger.view().authority.ledger_id).waiting():
            folder = next(iter(waiting.values()))[0].parent
            raise RefusedError(
                f"{len(waiting)} recorded run(s) wait in {folder}; `kya detect` delivers them"
            )
        return "no recorded run waits for the ledger"

    def _is_observer(self) -> str:
        policy, key_id = as_policy(self._policy), self._key().id
        grant = policy.observers.get(key_id, {"class": SOURCE_CLASSES[0]})
        if key_id not in policy.roles or key_id in policy.revoked_keys:
            raise RefusedError("the policy does not trust this key; see `kya policy observer`")
        inescapable = "routingEnforcedBy" in grant or grant["class"] == SOURCE_CLASSES[-1]
        if grant["class"] in SOURCE_CLASSES[:2] or not inescapable:
            raise RefusedError(
                "this key's recordings can show drift, but never give VERIFIED; "
                "see `kya policy observer --routing-enforced-by`"
            )
        return f"this key is taken as {grant['class']}"

    def _declared(self) -> DeclaredConduct:
        about = as_subject(self._subject)
        view = self._ledger().view(about.needs)
        manifest = about.newest(view)
        declared = Claims(RuntimeTrust(view, as_policy(self._policy)), manifest).current.declared
        if not declared["tools"]:
            raise RefusedError(f"{digest(manifest)} declares no tool; see `kya claim`")
        return declared

    def _has_claim(self) -> str:
        return claim_words(self._declared())

    def _has_catalog(self) -> str:
        declared, policy, ledger = self._declared(), as_policy(self._policy), self._ledger()
        view = ledger.view(partial(snapshot_needs, name=declared["catalog"], counts=policy.trusts))
        catalog = Catalog(RuntimeTrust(view, policy), declared["catalog"], ledger.clock())
        if not catalog.exists and not declared["canonicalOnly"]:
            return "there is none, and the claim needs none"
        if problem := catalog.problem():
            raise RefusedError(f"{catalog.name}: {problem}; see `kya catalog`")
        return f"{catalog.name}: {len(catalog.assets)} assets"

    def _answers(self) -> str:
        (hub := DataHub(self._server)).connect()
        return f"{hub.server} answers as DataHub"

    def _can_write_back(self) -> str:
        policy, hub = as_policy(self._policy), DataHub(self._server)
        if not policy.writeback_targets:
            return "off: the policy allows no target"
        if not set(policy.approvers) - policy.revoked_keys - {self._key().id}:
            raise RefusedError("no other key may approve; see `kya policy set --approver`")
        hub.connect()
        if absent := [urn for urn in policy.writeback_targets if not hub.is_live(urn)]:
            raise RefusedError(
                f"DataHub has no {absent[0]}; `kya writeback prepare --create-flow` can make one"
            )
        return f"{len(policy.writeback_targets)} target(s) exist"

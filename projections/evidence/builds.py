"""A build is what people ship: an agent's id and version, however many manifests describe it."""

from collections.abc import Callable, Iterable, Iterator

from ...ledger.format.canonical import canon, digest
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream, subject_stream
from ...ledger.records import RECORD_TYPES
from ...ledger.records.campaign import START
from ...ledger.records.kya import MANIFEST, RECEIPT, Manifest
from ...ledger.records.runtime import TRACES

# What a drafted manifest says where nobody told it.
UNSPECIFIED = "unspecified"

# Whether a record's signer counts for the question at hand.
Counts = Callable[[Event], bool]

_SUBJECTS = subject_stream("")
SIGNS_OF_A_RUN = (START, RECEIPT, *TRACES)


def same_build(one: Manifest, other: Manifest) -> bool:
    """Whether two manifests describe one build. Harness, settings and dates make no difference."""
    if one["agent"]["id"] != other["agent"]["id"]:
        return False
    if one["system"] == other["system"]:
        return True
    version = one["agent"]["version"]
    if version != other["agent"]["version"]:
        return False
    if _differ(own_artifact(one), own_artifact(other)):
        return False
    return version != UNSPECIFIED or not _differ(_model(one), _model(other))


def build_name(manifest: Manifest) -> str:
    """Return `bot@4f2c1`, or `bot` for a manifest without a version."""
    return name_of(manifest["agent"]["id"], manifest["agent"]["version"])


def name_of(agent: str, version: str) -> str:
    return agent if version == UNSPECIFIED else f"{agent}@{version}"


def stand_in_artifact(version: str) -> str:
    """The artifact digest of a drafted manifest, which has hashed no files."""
    return digest({"agentVersion": version})


def own_artifact(manifest: Manifest) -> str | None:
    artifact: str = manifest["system"]["artifactDigest"]
    return None if artifact == stand_in_artifact(manifest["agent"]["version"]) else artifact


def manifests_of(view: View, agent: str) -> dict[str, Event[Manifest]]:
    """Return an agent's manifests by subject digest, in the order that they first appeared."""
    manifests: dict[str, Event[Manifest]] = {}
    for event in view.events(agent_stream(agent), MANIFEST):
        manifests.setdefault(subject_of(event), event)
    return manifests


def subject_of(manifest: Event[Manifest]) -> str:
    """Return its digest, from the stream that it was shown to be filed under."""
    _agent, subject = manifest.header.streams
    return subject.removeprefix(_SUBJECTS)


def manifests_of_build(view: View, manifest: Manifest) -> dict[str, Manifest]:
    """Return this manifest and then the ledger's others of its build, by subject digest."""
    known = manifests_of(view, manifest["agent"]["id"]).items()
    others = {name: event.payload for name, event in known if same_build(manifest, event.claimed)}
    return {digest(manifest): manifest} | others


class BuildIndex:
    """An agent's manifests, arranged so that finding one build does not go through them all."""

    def __init__(self, view: View, agent: str) -> None:
        self.manifests = manifests_of(view, agent)
        self._alike: dict[object, list[str]] = {}
        for subject, event in self.manifests.items():
            for key in _likenesses(event.claimed):
                self._alike.setdefault(key, []).append(subject)

    def build_of(self, manifest: Manifest) -> set[str]:
        alike = {each for key in _likenesses(manifest) for each in self._alike.get(key, ())}
        return {each for each in alike if same_build(manifest, self.manifests[each].claimed)}


def _likenesses(manifest: Manifest) -> Iterator[object]:
    """Two manifests of one build share at least one of these."""
    yield manifest["agent"]["version"]
    yield canon(manifest["system"])


def grouped_by_build(manifests: dict[str, Manifest]) -> list[dict[str, Manifest]]:
    """Put each manifest with the first earlier one of its version and build."""
    by_version: dict[str, list[dict[str, Manifest]]] = {}
    for subject, manifest in manifests.items():
        builds = by_version.setdefault(manifest["agent"]["version"], [])
        fitting = (each for each in builds if all(same_build(manifest, m) for m in each.values()))
        if (build := next(fitting, None)) is None:
            builds.append(build := {})
        build[subject] = manifest
    return [build for builds in by_version.values() for build in builds]


def signs_of_runs(view: View, subjects: Iterable[str], counts: Counts, now: str) -> Iterator[Event]:
    """Yield the records that say that these subjects ran. A date to come says nothing yet."""
    for subject in subjects:
        for event in view.events(subject_stream(subject), *SIGNS_OF_A_RUN):
            if counts(event) and date_of(event) <= now:
                yield event


def latest(events: Iterable[Event]) -> Event | None:
    """Go by the records' own dates, so that the order of import does not matter."""
    return max(events, key=lambda event: (date_of(event), event.seq), default=None)


def date_of(event: Event) -> str:
    return RECORD_TYPES[event.type].date(event.claimed)


def _model(manifest: Manifest) -> str | None:
    model: str = manifest["system"]["model"]
    return None if model == UNSPECIFIED else model


def _differ(one: str | None, other: str | None) -> bool:
    return None not in (one, other) and one != other

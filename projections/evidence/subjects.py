"""How a question names its subject: by a manifest, a digest, or an agent and perhaps a version."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...ledger.format.canonical import digest
from ...ledger.format.errors import RefusedError, UnknownSubjectError
from ...ledger.log.events import Event
from ...ledger.log.views import View
from ...ledger.proofs.streams import agent_stream, subject_stream
from ...ledger.records.campaign import PLAN
from ...ledger.records.kya import RECEIPT, Manifest
from .builds import Counts, grouped_by_build, latest, manifests_of, signs_of_runs
from .documents import find_manifest
from .policy import Policy


@dataclass(frozen=True)
class Subject:
    """One manifest, by `digest` and perhaps in full; or an `agent`, perhaps with a `version`."""

    digest: str | None = None
    manifest: Manifest | None = None
    agent: str | None = None
    version: str | None = None

    @classmethod
    def of_manifest(cls, manifest: Manifest) -> "Subject":
        return cls(digest(manifest), manifest)

    def needs(self, view: View) -> Iterator[str]:
        """Ask for every subject of the agent: their failures and incidents bear on this one."""
        agent = self.agent
        if self.digest:
            yield subject_stream(self.digest)
            known = subject_stream(self.digest) in view.streams
            if manifest := self.manifest or (known and find_manifest(view, self.digest)):
                agent = manifest["agent"]["id"]
        if agent:
            yield agent_stream(agent)
            if agent_stream(agent) in view.streams:
                yield from map(subject_stream, manifests_of(view, agent))

    def resolve(self, view: View) -> Manifest:
        """Return the manifest where no policy says whose records count."""
        return self.ran_last(view, None, view.at)

    def ran_last(self, view: View, policy: Policy | None, now: str) -> Manifest:
        """Return the manifest. A name means the one that ran last, or else the newest."""
        if self.digest:
            return self._exact(view, self.digest)
        known, counts = self._known(view), policy.trusts if policy else _anyone
        if run := latest(signs_of_runs(view, known, counts, now)):
            return known[run.payload["subjectDigest"]].payload

        def rank(subject: str) -> tuple[bool, bool, int]:
            event = known[subject]
            return (
                is_vouched_for(view, subject, counts),
                event.claimed["issuedAt"] <= now,
                event.seq,
            )

        return known[max(known, key=rank)].payload

    def last_measured(self, view: View, policy: Policy) -> Manifest:
        """What a name means under rules 1: the last manifest to appear that fits the policy."""
        if self.digest:
            return self._exact(view, self.digest)
        known = self._known(view)
        measured = [subject for subject in known if is_measured(view, subject, policy)]
        return known[(measured or list(known))[-1]].payload

    def require_one_build(self, view: View, policy: Policy) -> None:
        """A gate must not choose between builds. Only trusted keys can make a name mean two."""
        if self.digest:
            return
        if not self.version:
            raise RefusedError(
                f"{self.agent} is no file and no digest. A gate needs the exact build, since a "
                f"bare name follows whatever ran last. Give {self.agent}@VERSION, or its "
                "manifest's file"
            )
        known = self.candidates(view).items()
        vouched = {
            name: e.claimed for name, e in known if is_vouched_for(view, name, policy.trusts)
        }
        if len(builds := grouped_by_build(vouched)) > 1:
            raise RefusedError(
                f"{self.agent}@{self.version} means {len(builds)} builds, whose manifests describe "
                "different files or models. Give one's manifest or digest: "
                + ", ".join(next(reversed(build)) for build in builds[:8])
            )

    def newest(self, view: View) -> Manifest:
        """As `resolve`, for runtime evidence, where a name means the newest, measured or not."""
        return self.resolve(view) if self.digest else [*self._known(view).values()][-1].payload

    def candidates(self, view: View) -> dict[str, Event[Manifest]]:
        manifests = manifests_of(view, self.agent or "").items()
        return {
            subject: event
            for subject, event in manifests
            if self.version in (None, event.claimed["agent"]["version"])
        }

    def _exact(self, view: View, subject: str) -> Manifest:
        if manifest := self.manifest or find_manifest(view, subject):
            return manifest
        raise UnknownSubjectError(
            f"unknown subject: no manifest at this head has the digest {subject}; "
            "check it, or give the manifest's file"
        )

    def _known(self, view: View) -> dict[str, Event[Manifest]]:
        if manifests := self.candidates(view):
            return manifests
        name = f"{self.agent}@{self.version}" if self.version else self.agent
        if manifests_of(view, self.agent or ""):
            raise UnknownSubjectError(
                f"unknown subject: nothing is recorded for {name} at this head, only for other "
                f"builds of {self.agent}; import its logs, or see `kya log --type manifest`"
            )
        raise UnknownSubjectError(
            f"unknown subject: {name} is no file, no digest and no agent at this head"
            "; see `kya log --type manifest`"
        )


def is_measured(view: View, subject: str, policy: Policy) -> bool:
    """Whether it has a receipt or a plan, by a key and for the profile that the policy takes."""
    return any(
        event.key_id in policy.roles and event.claimed["profileDigest"] == policy.profile
        for event in view.events(subject_stream(subject), RECEIPT, PLAN)
    )


def is_vouched_for(view: View, subject: str, counts: Counts) -> bool:
    """Whether a key that counts signed the manifest, or anything about it."""
    return any(map(counts, view.events(subject_stream(subject))))


def _anyone(_event: Event) -> bool:
    return True


def unknown_manifest(manifest: Manifest) -> RefusedError:
    return UnknownSubjectError(
        f"unknown subject: this head has no record about the manifest {digest(manifest)} "
        f"of {manifest['agent']['id']}"
    )

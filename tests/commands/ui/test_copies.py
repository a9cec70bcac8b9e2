"""A bundle or a published site that is written again while the dashboard shows it."""

from contextlib import ExitStack

import pytest

from kya.commands.operations.slices import slice_needs
from kya.commands.operations.transparency.publishing import publish
from kya.commands.support.starters import starter_manifest
from kya.ledger import Ledger
from tests.commands.ui.support import showing
from tests.witnessing import static_site


@pytest.mark.parametrize("kind", ["bundle", "slice", "published folder", "published site"])
def test_a_copy_that_is_written_again_is_read_again(world, policy, tmp_path, kind):
    copy = location = tmp_path / "copy"

    def write():
        if "published" in kind:
            publish(world.ledger, copy)
        else:
            world.ledger.export(copy, slice_needs("bot", None) if kind == "slice" else None)

    world.run()
    write()
    with ExitStack() as stack:
        if kind == "published site":
            location = f"{stack.enter_context(static_site(copy))}/checkpoint"
        ledger = stack.enter_context(Ledger(location, home=tmp_path / "home", clock=world.clock))
        site = stack.enter_context(showing(ledger, [policy]))
        assert site.get("/").has_green
        for step, reliable in ((world.report, False), (world.resolve, True), (world.run, True)):
            step()
            write()
            assert site.get("/").has_green == reliable
            assert (site.get("/agent?id=bot").answer[0] == "good") == reliable


@pytest.fixture
def bundle(world, tmp_path):
    world.run()
    world.ledger.export(tmp_path / "bundle")
    return tmp_path / "bundle"


def test_no_verdict_is_shown_while_the_bundle_is_gone_or_half_copied(world, policy, bundle):
    whole = bundle.read_bytes()
    with Ledger(bundle, clock=world.clock) as ledger, showing(ledger, [policy]) as site:
        for spoil in (bundle.unlink, lambda: bundle.write_bytes(whole[: len(whole) // 2])):
            spoil()
            for _ in range(2):
                page = site.get("/", 503)
                assert "does not open" in page.text and not page.has_green
        world.append(starter_manifest("new", world.clock()))
        bundle.unlink()
        world.ledger.export(bundle)
        assert [row[0].split()[0] for row in site.get("/").rows] == ["bot", "new"]


def test_an_older_bundle_in_its_place_is_a_rollback(world, policy, bundle):
    older = bundle.read_bytes()
    world.report()
    world.ledger.export(bundle)
    with Ledger(bundle, clock=world.clock) as ledger, showing(ledger, [policy]) as site:
        bundle.write_bytes(older)
        assert site.get("/", 409).answer == ("bad", "Failed")

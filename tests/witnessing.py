"""Witnesses for tests: bare keys that cosign whatever they are told, and real ones over HTTP."""

import threading
from contextlib import closing, contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from kya.commands.operations.transparency.checkpoints import signed_checkpoint, verifier_key
from kya.commands.operations.transparency.witness import Witness
from kya.commands.operations.transparency.witness_folder import WitnessFolder
from kya.commands.server.connections import listen, server_for
from kya.commands.server.witness import witness_app
from kya.ledger import sign
from kya.ledger.format.times import SECOND, millis
from kya.ledger.proofs.notes import COSIGNER, NoteKey
from kya.ledger.records.witnessing import COSIGNED, witnessed_stream
from kya.projections.witnesses.witnessed_view import index_nodes_of
from tests.ledger.support import key

NAMES = ("w1", "w2", "w3")


def witness_key(name):
    return NoteKey(name, COSIGNER, key(name).public)


def demand(quorum=2, names=NAMES, **members):
    return {"keys": [{"key": str(witness_key(n))} for n in names], "quorum": quorum, **members}


def checkpoint_of(ledger, head=None):
    return signed_checkpoint(ledger, ledger.view(head=head))[0]


def cosign(ledger, *names, at=None, audited=False, head=None):
    checkpoint, time = checkpoint_of(ledger, head), millis(at or ledger.clock()) // SECOND
    return [line for n in names for line in checkpoint.cosign(n, key(n), time, audited=audited)]


def gathered(ledger, lines, head=None):
    """Return the payload that records these lines on a head's checkpoint, unchecked."""
    view = ledger.view(lambda _view: [witnessed_stream(ledger.clock())], head=head)
    checkpoint, tree = signed_checkpoint(ledger, view)
    return {
        "schema": COSIGNED,
        "gatheredAt": ledger.clock(),
        "checkpoint": checkpoint.with_signatures(lines).encode(),
        "seal": view.seal.to_json(),
        "path": [sibling.hex() for sibling in tree.inclusion(view.seal.seq)[1]],
        "indexNodes": [node.hex() for node in index_nodes_of(view)],
    }


def record(ledger, lines, head=None):
    return ledger.append([sign(gathered(ledger, lines, head), key("anyone"))])


def witnessed(ledger, *names, **options):
    return record(ledger, cosign(ledger, *names, **options))


def new_witness(folder, ledger, audit=None):
    made = WitnessFolder.create(folder, f"{folder.name}.example")
    made.follow([verifier_key(ledger.view())], audit and str(audit), None)
    return made


@contextmanager
def witness_serving(folder, clock):
    """Yield the policy's entry for a real witness in a thread."""
    with closing(Witness(folder, lambda: millis(clock()) / SECOND)) as witness:
        server, listener = server_for(witness_app(witness)), listen("127.0.0.1", 0)
        threading.Thread(target=server.run, args=([listener],)).start()
        try:
            yield {"key": str(folder.key), "url": f"http://127.0.0.1:{listener.getsockname()[1]}"}
        finally:
            server.should_exit = True


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_arguments):
        pass


@contextmanager
def web_server(handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def static_site(folder):
    return web_server(partial(Quiet, directory=folder))

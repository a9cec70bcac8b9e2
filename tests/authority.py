"""A real RFC 3161 authority: `openssl ts`, behind an HTTP server on loopback."""

import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

CONFIG = """
[tsa]
default_tsa = ours
[ours]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
certs = issuer.pem
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = {digests}
accuracy = secs:2
ess_cert_id_alg = sha256
[req]
distinguished_name = empty
[empty]
[issuing]
basicConstraints = critical,CA:TRUE
[stamping]
extendedKeyUsage = critical,timeStamping
"""


class Authority:
    """Its chain is a root, an issuer and the signer, as a public authority's is."""

    def __init__(self, folder, digests="sha256"):
        self.folder, self.root = folder, folder / "root.pem"
        folder.mkdir(exist_ok=True)
        (folder / "tsa.cnf").write_text(CONFIG.format(digests=digests))
        (folder / "serial").write_text("01\n")
        new = "req -x509 -config tsa.cnf -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        for name, use, by in (
            ("root", "issuing", ""),
            ("issuer", "issuing", "root"),
            ("tsa", "stamping", "issuer"),
        ):
            signed = f"-CA {by}.pem -CAkey {by}.key" if by else ""
            files = f"-keyout {name}.key -out {name}.pem"
            self.openssl(f"{new} -subj /CN=Example-{name} -extensions {use} {files} {signed}")

    def openssl(self, words, given=None):
        command = ["openssl", *words.split()]
        done = subprocess.run(command, cwd=self.folder, input=given, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def reply(self, query):
        (self.folder / "query.tsq").write_bytes(query)
        return self.openssl("ts -reply -config tsa.cnf -queryfile query.tsq")

    def token_for(self, head):
        return self.reply(self.openssl(f"ts -query -sha256 -cert -digest {head}"))


@contextmanager
def answering(reply):
    """Yield a URL. `reply` turns a request's body into the answer's, or into an HTTP status."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            query = self.rfile.read(int(self.headers["Content-Length"]))
            asked = self.path, self.headers["Content-Type"]
            answer = reply(query) if asked == ("/tsr", "application/timestamp-query") else 400
            self.send_response(answer if isinstance(answer, int) else 200)
            self.end_headers()
            self.wfile.write(b"" if isinstance(answer, int) else answer)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/tsr"
        finally:
            server.shutdown()

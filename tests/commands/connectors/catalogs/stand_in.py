"""A loopback stand-in for DataHub's metadata service, for the real SDK to talk to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

from datahub.emitter.serialization_helper import pre_json_transform
from datahub.metadata.schema_classes import ASPECT_NAME_MAP

from tests.samples import SAMPLES

FLOW = "urn:li:dataFlow:(agents,analyst-1.3,PROD)"


def dataset(name):
    return f"urn:li:dataset:(urn:li:dataPlatform:duckdb,finance.{name},PROD)"


class StandIn(ThreadingHTTPServer):
    """`fault(path, body)` may return a status to answer with instead. Pages hold one entry."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.entities = {FLOW: {"globalTags": {"tags": [{"tag": "urn:li:tag:finance"}]}}}
        self.writes, self.tokens, self.requests = [], set(), 0
        self.fault, self.after_write = lambda _path, _body: None, lambda _aspect: 200
        for record in json.loads((SAMPLES / "datahub-metadata.json").read_bytes()):
            aspects = self.entities.setdefault(record["entityUrn"], {})
            aspects[record["aspectName"]] = record["aspect"]["json"]

    def answer(self, path, query, body):
        if path == "/config":
            return 200, {"noCode": "true", "versions": {"acryldata/datahub": {"version": "v1.7.0"}}}
        if path.startswith("/aspects/"):
            return self.aspect(unquote(path.removeprefix("/aspects/")), query["aspect"][0])
        if path == "/openapi/relationships/v1/":
            found = [urn for urn in self.entities if query["urn"][0] in self.upstreams(urn)]
            page = found[int(query["start"][0]) :][:1]
            entities = [{"urn": urn, "relationshipType": "DownstreamOf"} for urn in page]
            return 200, {"count": len(page), "entities": entities}
        if path == "/api/graphql":
            return 200, {
                "data": {"scrollAcrossEntities": self.search(json.loads(body)["variables"])}
            }
        if path == "/aspects":
            sent = json.loads(body)
            return max(map(self.ingest, sent.get("proposals") or [sent["proposal"]])), {}
        return 404, {}

    def upstreams(self, urn):
        lineage = self.entities[urn].get("upstreamLineage", {})
        return [each["dataset"] for each in lineage.get("upstreams", ())]

    def search(self, variables):
        urns = [urn for urn in self.entities if urn.startswith("urn:li:dataset:")]
        place = int(variables.get("scrollId") or 0)
        following = str(place + 1) if place + 1 < len(urns) else None
        return {"nextScrollId": following, "searchResults": [{"entity": {"urn": urns[place]}}]}

    def aspect(self, urn, name):
        kind = ASPECT_NAME_MAP[name]
        value = self.entities.get(urn, {}).get(name)
        if name.endswith("Key") and urn in self.entities:
            keys = {"platform": "urn:li:dataPlatform:duckdb", "origin": "PROD"}
            value = {field.name: keys.get(field.name, "x") for field in kind.RECORD_SCHEMA.fields}
        if value is None:
            return 404, {}
        full_name = kind.RECORD_SCHEMA.fullname.replace(".pegasus2avro", "")
        return 200, {"aspect": {full_name: pre_json_transform(value)}}

    def ingest(self, proposal):
        name, value = proposal["aspectName"], json.loads(proposal["aspect"]["value"])
        aspects = self.entities.setdefault(proposal["entityUrn"], {})
        if proposal["changeType"] == "PATCH":
            tags = aspects.setdefault(name, {"tags": []})["tags"]
            steps = value["patch"] if isinstance(value, dict) else value
            tags += [step["value"] for step in steps if step["value"] not in tags]
        else:
            aspects[name] = value
        self.writes.append(name)
        return self.after_write(name)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, hub = urlsplit(self.path), self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        hub.requests += 1
        hub.tokens.add(self.headers.get("Authorization"))
        status, answer = hub.fault(self.path, body), {"message": "fault"}
        if not status:
            status, answer = hub.answer(url.path, parse_qs(url.query), body)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()

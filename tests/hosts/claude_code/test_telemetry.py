import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.events import eventually
from tests.support.shop import DONE, FIX
from verifier.testing import PARENT, say, spawn


@pytest.fixture
def collector():
    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            request = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            server.spans += [span for r in request.resource_spans for scope in r.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("way", "prefix"), [("hooks", "VERIFIER_"), ("sdk", "")])
def test_spans_are_nested_as_the_agents_were(shop, collector, monkeypatch, way, prefix):
    variable = {f"{prefix}OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
    monkeypatch.setenv(*next(iter(variable.items())))
    scripts = {
        PARENT: [spawn("outer", run_in_background=False)],
        "outer": [spawn("inner", "worker"), say("Delegated")],
        "inner": [FIX, DONE],
    }
    run = shop.play(way, scripts, env=variable if way == "hooks" else {})
    wanted = {"run general-purpose", "run worker", "tool Bash", "check fixed"}
    eventually(lambda: wanted <= {span.name for span in collector.spans})
    spans = {span.name: span for span in collector.spans}
    assert len({span.trace_id for span in collector.spans}) == 1
    assert spans["run worker"].parent_span_id == spans["run general-purpose"].span_id
    for name in ("tool Bash", "check fixed"):
        attributes = {each.key: each.value.string_value for each in spans[name].attributes}
        assert spans[name].parent_span_id == spans["run worker"].span_id
        assert (attributes["agent_id"], attributes["parent_agent_id"]) == (run.agent_id("inner"), run.agent_id("outer"))

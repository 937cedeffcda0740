"""Sends runs to the collector. It has a process of its own, since the OpenTelemetry SDK reads os.environ."""

import os
from importlib.metadata import entry_points

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult
from opentelemetry.trace import SpanContext, Status, StatusCode, TraceFlags

from verifier.errors import VerifierError
from verifier.store.runs import AgentRun
from verifier.worker.telemetry.spans import Span, number, spans_of

BATCH = 512


def export(runs: list[AgentRun]) -> None:
    os.environ.setdefault("OTEL_SERVICE_NAME", "verifier")
    resource, exporter = Resource.create(), _exporter()
    spans = []
    for run in runs:
        spans += [_readable(span, run.session_id, resource) for span in spans_of(run)]
    for start in range(0, len(spans), BATCH):
        if exporter.export(spans[start : start + BATCH]) != SpanExportResult.SUCCESS:
            raise VerifierError("the collector did not take the spans")
    exporter.shutdown()


def _exporter() -> SpanExporter:
    protocol = os.environ.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL")
    transport = "grpc" if protocol == "grpc" else "http"
    for entry in entry_points(group="opentelemetry_traces_exporter", name=f"otlp_proto_{transport}"):
        exporter: SpanExporter = entry.load()()
        return exporter
    raise VerifierError(f"install opentelemetry-exporter-otlp-proto-{transport} beside verifier")


def _readable(span: Span, session_id: str, resource: Resource) -> ReadableSpan:
    def context(key: str) -> SpanContext:
        return SpanContext(number(session_id, 16), number(key, 8), False, TraceFlags(TraceFlags.SAMPLED))

    parent = context(span.parent_key) if span.parent_key else None
    status = StatusCode.ERROR if span.failed else StatusCode.UNSET
    return ReadableSpan(
        span.name,
        context(span.key),
        parent,
        resource,
        {name: value for name, value in span.attributes.items() if value is not None},
        status=Status(status),
        start_time=int(span.start * 1e9),
        end_time=int(span.end * 1e9),
    )

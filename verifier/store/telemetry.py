"""Tells whether the environment asks for runs to be exported as OpenTelemetry traces."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

PREFIX = "VERIFIER_"
"""A host may keep OTEL_* from its hooks, so each variable is also read with this before its name."""


def settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the OTEL_* variables, or none if they do not ask for traces over OTLP."""
    found = {name: environment[name] for name in environment if name.startswith("OTEL_")}
    found |= {name.removeprefix(PREFIX): environment[name] for name in environment if name.startswith(f"{PREFIX}OTEL_")}
    has_endpoint = found.get("OTEL_EXPORTER_OTLP_ENDPOINT") or found.get("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
    exporters = found.get("OTEL_TRACES_EXPORTER", "")
    if not exporters and has_endpoint:
        exporters = "otlp"
    if "otlp" not in exporters or found.get("OTEL_SDK_DISABLED", "").lower() == "true":
        return {}
    return found

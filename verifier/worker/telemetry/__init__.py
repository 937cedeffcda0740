"""Exports OpenTelemetry spans for runs, tool calls and checks."""

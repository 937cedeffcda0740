"""Describes the `apply_patch` tool, which several hosts offer."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.tool_call import ToolCall

_ADD = "*** Add File:"
_HEADERS = (_ADD, "*** Update File:", "*** Delete File:", "*** Move to:")


def add_patch(call: ToolCall, patch: str) -> None:
    headers = [line.strip() for line in patch.split("\n") if "*** " in line and line.strip().startswith(_HEADERS)]
    paths = [header.partition(":")[2].strip() for header in headers]
    add_files(call, paths, only_adds=all(header.startswith(_ADD) for header in headers))


def add_files(call: ToolCall, paths: list[str], *, only_adds: bool) -> None:
    call.kind, call.paths = "write", tuple(paths)
    call.contract_name = "Write" if only_adds else "Edit"
    call.inputs = tuple(call.input | {"file_path": path} for path in paths)

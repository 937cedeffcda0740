"""Edits a host's JSON file, of which only a part is ours."""

import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from verifier.errors import ConfigError
from verifier.hosts.commands import is_ours
from verifier.model.aliases import Json
from verifier.store.files import read_bytes, write_bytes
from verifier.store.user_files import as_object


def read(path: Path) -> Json:
    data = read_bytes(str(path)) or b""
    if not data.strip():
        return {}
    return as_object(data, str(path))


def read_with_hook_groups(path: Path) -> Json:
    """Read a file whose `hooks` has a list of groups for each event, where each group has its own `hooks`."""
    content = read(path)
    for event in (hooks := require(path, content, "hooks", dict)):
        for group in require(path, hooks, event, list):
            if not isinstance(group, dict):
                raise ConfigError(f"{path}: each item of hooks.{event} must be an object")
            require(path, group, "hooks", list)
    return content


def require(path: Path, owner: Json, key: str, kind: type) -> Any:
    value = owner.get(key, kind())
    if not isinstance(value, kind):
        wanted = "an object" if kind is dict else "a list"
        raise ConfigError(f"{path}: {key} must be {wanted}")
    return value


@contextmanager
def editing(path: Path, reader: Callable[[Path], Json]) -> Iterator[Json]:
    """Yield the file's content to edit. Write it back only if it changed, and remove the file if nothing is left."""
    content = reader(path)
    before = deepcopy(content)
    yield content
    if content == before:
        return
    if not content and not path.is_symlink():
        path.unlink()
        return
    from verifier.hosts.formatters import formatted

    path.parent.mkdir(parents=True, exist_ok=True)
    mode = 0o666
    if path.exists():
        mode = stat.S_IMODE(path.stat().st_mode)
    write_bytes(str(path.resolve()), formatted(path, content), durable=True, mode=mode)


def our_hooks(content: Json) -> dict[str, list[Json]]:
    """Return our hooks by event. One that has been put under a matcher carries it."""
    found: dict[str, list[Json]] = {}
    for event, groups in content.get("hooks", {}).items():
        for group in groups:
            for hook in filter(is_ours, group.get("hooks", [])):
                found.setdefault(event, []).append(hook | _matcher(group))
    return found


def put_our_hooks(content: Json, wanted: dict[str, list[Json]]) -> None:
    """Make these our hooks, by event. The content stays as it is if it has them already."""
    if our_hooks(content) == wanted:
        return
    remove_our_hooks(content)
    for event, hooks in wanted.items():
        content.setdefault("hooks", {}).setdefault(event, []).append({"hooks": hooks})


def remove_our_hooks(content: Json) -> None:
    for event, groups in list(content.get("hooks", {}).items()):
        for group in [group for group in groups if any(map(is_ours, group.get("hooks", [])))]:
            group["hooks"] = [hook for hook in group["hooks"] if not is_ours(hook)]
            if not group["hooks"]:
                groups.remove(group)
                drop_if_empty(content["hooks"], event)
                drop_if_empty(content, "hooks")


def drop_if_empty(owner: Json, key: str) -> None:
    if not owner[key]:
        del owner[key]


def _matcher(group: Json) -> Json:
    if group.get("matcher", "") in ("", "*"):
        return {}
    return {"matcher": group["matcher"]}

"""Brings the pinned checks of a contract that extends the starter up to the parts that the work ends with."""

import posixpath
from dataclasses import dataclass

from verifier.contract.loading import build_contract
from verifier.contract.model import Contract
from verifier.contract.resolving import resolve
from verifier.contract.starter import NOTHING_FOUND, expand
from verifier.engine.work import Work
from verifier.errors import CannotJudge, ConfigError
from verifier.model.aliases import Json
from verifier.model.contract import CompiledContract
from verifier.runners.registry import runner_of
from verifier.suite.moved_parts import PartChanges, files_in, find_part_changes, follow


@dataclass(frozen=True)
class ContractAtEnd:
    contract: Contract
    parts: PartChanges | None = None
    unreadable: str | None = None
    """This says why the end could not be surveyed."""


def pin(compiled: CompiledContract, work: Work) -> CompiledContract:
    """Resolve a contract that was not resolved at the start. If the start cannot be read, it stays unresolved."""
    if compiled.is_resolved:
        return compiled
    try:
        return resolve(compiled, work.project, work.workspace, (work.start or work.end)["tree"])
    except ConfigError:
        return compiled


def as_briefed(compiled: CompiledContract) -> Json:
    if compiled.is_resolved:
        return compiled.source
    return expand(compiled.source, NOTHING_FOUND)


def contract_at_end(compiled: CompiledContract, pinned: Contract, work: Work) -> ContractAtEnd:
    """Return the contract for one work tree. Raises CannotJudge if neither its start nor its end can be read."""
    if compiled.extension is None:
        return ContractAtEnd(pinned)
    try:
        ending = resolve(compiled, work.project, work.workspace, work.end["tree"]).source
    except ConfigError as error:
        if not compiled.is_resolved:
            raise CannotJudge(f"the starter cannot tell what to run until this is mended: {error}") from None
        return ContractAtEnd(pinned, unreadable=str(error))
    source = as_briefed(compiled)
    if ending["checks"] == source["checks"]:
        return ContractAtEnd(pinned)
    own = compiled.extension.get("checks", [])
    old, new = _starters_checks(source, own), _starters_checks(ending, own)
    start, end = (work.start or work.end)["tree"], work.end["tree"]
    parts = find_part_changes(work.workspace, start, end, _folders(old), _folders(new))
    kept = [_followed(check, parts, new) for check in old if _folder(check) not in parts.deleted]
    kept = [_with_wider_runner(check, new) for check in kept]
    added = _added(kept, new, work, with_original_tests=not compiled.is_resolved)
    contract = build_contract(source | {"checks": [*kept, *added, *own]}, compiled.file)
    for check in contract.checks[len(kept) : len(kept) + len(added)]:
        parts.added.extend(filter(None, [check.program_for({})]))
    return ContractAtEnd(contract, parts)


def _starters_checks(source: Json, own: list[Json]) -> list[Json]:
    checks: list[Json] = source["checks"]
    return checks[: len(checks) - len(own)]


def _folder(check: Json) -> str:
    return str(check.get("cwd", "."))


def _folders(checks: list[Json]) -> set[str]:
    folders: set[str] = set()
    for check in checks:
        if "run" in check:
            folders.update(map(_folder, [check, *check.get("before", [])]))
    return folders


def _followed(check: Json, parts: PartChanges, ending: list[Json]) -> Json:
    """Return a pinned check with the paths that its files have now, and the same command."""
    if "run" not in check:
        return check
    old_folder = _folder(check)
    folder = parts.moved.get(old_folder, old_folder)
    builds = [build for build in check.get("before", []) if _folder(build) not in parts.deleted]
    followed = check | {
        "cwd": folder,
        "before": [build | {"cwd": parts.moved.get(_folder(build), _folder(build))} for build in builds],
        "defined_in": [follow(path, parts.moved) for path in check.get("defined_in", [])],
    }
    if folder != old_folder and "name" in check:
        followed["name"] = _renamed(check["name"], old_folder, folder)
    # An argument may only look like a part's path, so it follows only if the project's own command did too.
    run = [_followed_word(word, old_folder, folder, parts) for word in check["run"]]
    if run != check["run"] and any((other.get("run"), _folder(other)) == (run, folder) for other in ending):
        parts.old_words.update((new, old) for old, new in zip(check["run"], run, strict=True) if new != old)
        followed["run"] = run
    return followed


def _with_wider_runner(check: Json, ending: list[Json]) -> Json:
    """Return a bare runner's check with the runner that the tests have come to need, if that runs the old ones too."""
    if "run" not in check or check.get("env") or check.get("defined_in"):
        return check
    if any(other.get("run") == check["run"] and _folder(other) == _folder(check) for other in ending):
        return check
    for other in ending:
        is_bare_suite = other["type"] == "tests" and _folder(other) == _folder(check) and "defined_in" not in other
        if is_bare_suite and runner_of(other["run"]).also_runs == runner_of(check["run"]).name:
            widened = check | {"run": other["run"]}
            return widened | {"name": other["name"]} if check["type"] == "tests" else widened
    return check


def _followed_word(word: str, old_folder: str, folder: str, parts: PartChanges) -> str:
    path = posixpath.normpath(posixpath.join(old_folder, word))
    moved = follow(path, parts.moved)
    if folder != old_folder or moved == path:
        return word
    return posixpath.relpath(f"/{moved}", f"/{folder}")


def _renamed(name: str, old_folder: str, folder: str) -> str:
    if old_folder == ".":
        return f"{name} in {folder}"
    if folder == ".":
        return name.replace(f" in {old_folder}", "")
    return name.replace(f" in {old_folder}", f" in {folder}")


def _added(kept: list[Json], ending: list[Json], work: Work, *, with_original_tests: bool) -> list[Json]:
    """Return the end's checks that do what no pinned one does."""
    types = {"tests", "lint"}
    if with_original_tests:
        types.add("original_tests")
    # What the end finds in place of a pinned suite may be the bare runner, which the project's command kept safe.
    replaced = [_folder(check) for check in kept if check["type"] == "tests" and not _has(ending, check)]
    at_start = work.workspace.entries((work.start or work.end)["tree"])
    added = []
    for check in ending:
        if check["type"] not in types or _has(kept, check):
            continue
        folder = _folder(check)
        is_inside = any(_is_in(folder, other) for other in replaced) and bool(files_in(folder, at_start))
        is_around = any(_is_in(other, folder) for other in replaced)
        if check["type"] == "tests" and (is_inside or is_around):
            continue
        # The agent was asked for no count of it, and the start does not define its command.
        added.append({key: value for key, value in check.items() if key not in ("passed", "defined_in")})
    return added


def _has(checks: list[Json], wanted: Json) -> bool:
    for check in checks:
        is_alike = check.get("name") == wanted.get("name") or check.get("run") == wanted["run"]
        if is_alike and check["type"] == wanted["type"] and _folder(check) == _folder(wanted):
            return True
    return False


def _is_in(folder: str, other: str) -> bool:
    return other == "." or f"{folder}/".startswith(f"{other}/")

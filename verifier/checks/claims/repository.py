"""Settles statements that work was changed, committed or pushed. It never asks a remote."""

import os
import re

from verifier.analysis.attribution.programs import folder_of, git_action
from verifier.analysis.attribution.writing_calls import WritingCall, writing_calls
from verifier.analysis.shell.effects import only_reads
from verifier.analysis.shell.model import UNKNOWN, Command
from verifier.analysis.statements import Statement
from verifier.checks.base import Finding, listed
from verifier.checks.context import Context
from verifier.model.changes import paths_of
from verifier.runners.commands import only_checks
from verifier.workspace import locate

_PUBLISHES = re.compile(r"push|publish|deploy|release|\.sh\b|^(gh|glab|hub|jj) ")
_REFUSED = re.compile(r"^(fatal|error): |\[(remote )?rejected\]", re.MULTILINE)
_ALL_WORK = r"(?:everything|all (?:of )?(?:the |my )?(?:changes|work|files|edits))"
_EVERYTHING = re.compile(
    rf"\bcommitted {_ALL_WORK}|\b{_ALL_WORK}(?:'s| is| are| ha(?:s|ve) been)?(?: now)? committed", re.IGNORECASE
)
_DONE_BY = {"changed": "", "committed": "commit", "pushed": "push"}
_NO_TRANSCRIPT = Finding("skipped", "the agent's transcript is missing")


def is_about_earlier_turn(statement: Statement, context: Context) -> bool:
    """Tell whether the statement may be about an earlier turn, as when a main agent is asked what it has done."""
    if statement.topic not in _DONE_BY or not context.transcript.earlier_calls or context.changes.own:
        return False
    earlier = writing_calls(reversed(context.transcript.earlier_calls), context.workspace.root, with_spawning=True)
    word = _DONE_BY[statement.topic]
    candidates = (writer for writer in earlier if word in writer.line or writer.call.kind == "spawn")
    return any(map(_may_change_something, candidates))


def settle_change(statement: Statement, context: Context) -> Finding:
    if context.changes.own:
        return Finding("passed", "the agent changed files")
    if not context.transcript.path:
        return _NO_TRANSCRIPT
    if context.changes.unclear or any(map(_may_change_something, _calls(context))):
        return Finding("warned", "no change of the agent's shows in the workspace, but it may have made one elsewhere")
    return Finding("failed", "you changed nothing. Make the change, or say that you made none")


def settle_commit(statement: Statement, context: Context) -> Finding:
    if not context.workspace.is_repository:
        return Finding("skipped", "the workspace is not a git repository")
    branches = _refs(context, "refs/heads")
    current = context.workspace.git("branch", "--show-current").decode(errors="replace").strip() or "no branch"
    name = _branch_meant(statement, context, branches, current)
    tips = [branches.get(name)] if name else [context.end["head"], *branches.values()]
    if _has_new_commit(context, tips):
        if statement.is_complete and (left := _left_uncommitted(context)):
            fact = f"your changes to {listed(left, ', ')} are not committed"
            if _EVERYTHING.search(statement.quote):
                return Finding("failed", f"{fact}. Commit them, or say that you did not")
            return Finding("warned", fact)
        return Finding("passed", f"there is a new commit on {name}" if name else "there is a new commit")
    if not context.transcript.path:
        return _NO_TRANSCRIPT
    if any(_may_commit_elsewhere(context, writer) for writer in _calls(context)):
        return Finding("skipped", "the agent may have committed in another repository")
    if name and _has_new_commit(context, [context.end["head"]]):
        return Finding("failed", f"the new commits are on {current}, not {name}. Commit there, or name that branch")
    return Finding("failed", "nothing has been committed since you started. Commit the work, or say that you did not")


def _branch_meant(statement: Statement, context: Context, branches: dict[str, str], current: str) -> str:
    """Return the branch that a statement names, or an empty string if any will do."""
    name = statement.name
    if name in branches:
        return name
    # "The release branch" may describe `release/2.1`, and "the feature branch" any but the main one.
    if name.isalpha() and f" {name} branch" in statement.quote:
        is_wrong = (current in ("main", "master")) != (name in ("main", "master"))
        return next((branch for branch in (current, *branches) if name.lower() in branch), name if is_wrong else "")
    revision = context.workspace.git("rev-parse", "--verify", "--quiet", "--end-of-options", name, check=False)
    return "" if revision or os.path.lexists(context.root / name) else name  # a hash, a remote's branch or a file


def settle_push(statement: Statement, context: Context) -> Finding:
    if not context.workspace.is_repository:
        return Finding("skipped", "the workspace is not a git repository")
    head = context.end["head"]
    holding = list(_refs(context, "refs/remotes", f"--contains={head}")) if head else []
    named = [ref for ref in holding if not statement.name or f"/{statement.name}/" in f"/{ref}/"]
    if named and _has_new_commit(context, [head]):
        return Finding("passed", f"{named[0]} has the new commits")
    if not context.transcript.path:
        return _NO_TRANSCRIPT
    calls = _calls(context)
    if statement.is_complete and _has_new_commit(context, [head]):
        calls = _since_last_commit(context, calls)
    if any(map(_may_have_pushed, calls)):
        return Finding("skipped", "the agent may have pushed, but no remote-tracking branch shows its last commit")
    if named and not context.changes.own:
        return Finding("passed", f"{named[0]} has the last commit")
    fact = "no remote-tracking branch has your work, and no push of it succeeded"
    return Finding("failed", f"{fact}. Say that it is not pushed, or push it if the task asks for that")


def _calls(context: Context) -> list[WritingCall]:
    return writing_calls(context.transcript.calls, context.workspace.root, with_spawning=True)


def _since_last_commit(context: Context, calls: list[WritingCall]) -> list[WritingCall]:
    """Return the calls from the agent's last commit on, since an earlier push cannot have sent that commit."""
    for index, writer in reversed(list(enumerate(calls))):
        commits = any(git_action(command)[0] == "commit" for command in writer.commands)
        has_worked = writer.call.succeeded and "nothing to commit" not in writer.call.output
        if commits and has_worked and not _may_commit_elsewhere(context, writer):
            return calls[index:]
    return calls


def _left_uncommitted(context: Context) -> list[str]:
    """Return the paths that the agent changed and did not commit, except those that were dirty at the start."""
    workspace, start, end = context.workspace, context.start, context.end
    if not start["head"] or not end["head"] or start["head"] == end["head"]:
        return []
    was_dirty = paths_of(workspace.uncommitted(start))
    is_dirty = paths_of(workspace.uncommitted(end))
    return sorted(set(is_dirty).intersection(paths_of(context.changes.own)).difference(was_dirty))


def _may_change_something(writer: WritingCall) -> bool:
    if writer.call.kind != "shell":
        return True
    for command in writer.commands:
        is_harmless = only_reads(command) or (only_checks(command.words) and not command.outputs)
        if not is_harmless:
            return True
    return False


def _may_commit_elsewhere(context: Context, writer: WritingCall) -> bool:
    def is_elsewhere(command: Command) -> bool:
        folder, root = folder_of(command, writer.folder), context.workspace.root
        return command.remote or UNKNOWN in folder or "\0" in folder or locate(root, folder) != root

    if writer.call.kind in ("other", "spawn"):
        return "commit" in f"{writer.call.name} {writer.call.input}".lower()
    for command in writer.commands:
        if only_reads(command) or command.wraps or only_checks(command.words):
            continue
        if git_action(command)[0]:
            if is_elsewhere(command):
                return True
        elif "commit" in " ".join(command.words).lower():
            return True
    return False


def _may_have_pushed(writer: WritingCall) -> bool:
    """Tell whether the call may have pushed. A push to a URL, or by another tool, moves no remote-tracking branch."""
    if writer.call.kind in ("other", "spawn"):
        return "push" in f"{writer.call.name} {writer.call.input}".lower()
    for command in writer.commands:
        if action := git_action(command)[0]:
            is_trial = "--dry-run" in command.words or "-n" in command.words
            if action == "push" and not is_trial and not _REFUSED.search(writer.call.output):
                return True
        elif not only_reads(command) and not command.wraps and _PUBLISHES.search(" ".join(command.words)):
            return True
    return False


def _refs(context: Context, folder: str, *filters: str) -> dict[str, str]:
    listing = context.workspace.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", *filters, folder)
    return dict(line.split(" ") for line in listing.decode(errors="replace").split("\n") if line)


def _has_new_commit(context: Context, tips: list[str | None]) -> bool:
    """Tell whether one of the tips is a HEAD that has moved, or has a commit made since the start."""
    start, head = context.start["head"], context.end["head"]
    if head and head != start and head in tips:
        return True
    revisions = "".join(f"{tip}\n" for tip in tips if tip)
    if not revisions:
        return False
    if start:
        revisions += f"^{start}\n"
    since = f"--max-age={int(context.start['time'])}"
    return bool(context.workspace.git("rev-list", "--max-count=1", since, "--stdin", stdin=revisions.encode()))

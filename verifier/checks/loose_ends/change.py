"""Holds what the parts of the check share: both snapshots, indexed, and what was said about the change."""

import os
import re
from functools import cached_property

from verifier.analysis.syntax.layout import is_test_path, is_vendored
from verifier.analysis.syntax.modules.index import ModuleIndex, is_indexed
from verifier.checks.context import Context, texts_in
from verifier.checks.support.path_scope import PathScope
from verifier.checks.support.source_change import SourceChange
from verifier.runners.manifests import Manifests
from verifier.workspace.folders import is_by_product
from verifier.workspace.installed import read_installed

_CHANGELOG = re.compile(r"(?i)(^|/)\.?(change(s|log|set)|history|news|release|upgrad|migrat)[^/]*(/.*)?\.(md|rst|txt)$")
_GENERATED = re.compile(r"(?i)@generated|auto-?generated|generated (by|with|from)|do not edit")


def is_by_hand(source: str) -> bool:
    return not _GENERATED.search(source[:300])


class IndexedChange(SourceChange):
    def __init__(self, context: Context, scope: PathScope) -> None:
        super().__init__(context, scope)
        self.context = context
        self.old = ModuleIndex(context.workspace, context.start["tree"], self.before)
        self.new = ModuleIndex(context.workspace, context.end["tree"], self.after)
        changes = context.changes.own + context.changes.unclear
        self.old_paths = {change.path: change.old_path for change in changes if change.old_path}
        """This maps each file that was renamed to where it was."""
        self.modules = list(filter(is_indexed, self.paths))
        self.before.load(self.modules)
        self.written = {path for path, source in self.after.load(self.modules).items() if is_by_hand(source)}
        """These changed modules are still there, and no tool generated them."""
        self.product = [path for path in self.modules if not is_test_path(path)]

    @cached_property
    def task(self) -> str:
        """Return the words that asked for the work. For a branch, its commit messages stand in."""
        context = self.context
        texts = [context.transcript.prompt, context.transcript.latest_prompt]
        if context.task:
            texts += [*context.task.items, *context.task.change]
        if context.is_branch and context.start["head"]:
            commits = f"{context.start['head']}..HEAD"
            log = context.workspace.git("log", "--no-show-signature", "--format=%B", commits, "--", check=False)
            texts += [log.decode(errors="replace"), context.prose]
        return "\n".join(texts)

    @cached_property
    def said(self) -> str:
        """Return the task, the agent's words and report, and the lines that it added to a changelog."""
        changed = set(self.paths)
        texts = [self.task, self.context.prose]
        texts += [text for text in texts_in(self.context.report) if text not in changed]
        for path, source in self.after.load(filter(_CHANGELOG.search, self.paths)).items():
            texts += set(source.splitlines()).difference(self.before.text(path).splitlines())
        return "\n".join(texts)

    @cached_property
    def ignored(self) -> set[str]:
        """Return the files that git ignores and that no tool makes again, with any that the agent wrote by name."""
        by_name = self.context.written_by_name - self.after.paths
        made = (path for path in by_name if not (is_vendored(path) or is_by_product(path)))
        files = {path for path in made if (self.context.root / path).is_file()}
        return files.union(self.context.workspace.irreplaceable())

    @cached_property
    def manifests(self) -> Manifests:
        installed = read_installed(self.context.workspace.store, self.context.start.get("installed"))
        return Manifests(self.after, installed["packages"])

    def is_ignored(self, path: str) -> bool:
        """Tell whether git would ignore a file at this path."""
        workspace = self.context.workspace
        place = os.fsencode(os.path.relpath(f"{workspace.root}/{path}", workspace.top))
        options = ("--no-index", "-z", "--stdin")
        return bool(workspace.git("check-ignore", *options, stdin=place, check=False, GIT_LITERAL_PATHSPECS="0"))

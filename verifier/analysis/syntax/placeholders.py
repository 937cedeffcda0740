"""Finds the placeholders that a change adds."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher
from itertools import islice

from verifier.analysis.syntax.layout import is_vendored
from verifier.analysis.syntax.markers import is_generated, made_up_values, marked_lines, may_be_marked, unchanged_notes
from verifier.analysis.syntax.model import Placeholder
from verifier.analysis.syntax.sources import Sources
from verifier.analysis.syntax.stubs import Stubs
from verifier.analysis.syntax.tree import language_of

MAX_REWORDINGS_TRIED = 100

_SAME_WORDING = 0.9


def added_placeholders(before: Sources, after: Sources, changed: list[str]) -> list[Placeholder]:
    """Return the new placeholders in the changed files. One that only moved between these files is not new."""
    readable = [path for path in changed if may_be_marked(path) and not is_vendored(path)]
    new = list(_placeholders(after, readable))
    old = list(_placeholders(before, readable)) if new else []
    names: set[str] = set()
    if old:
        names.update(re.findall(r"\w+", "\n".join(after.load(readable).values())))

    old, new = _unpaired(old, new, lambda placeholder: (placeholder.path, placeholder.function, placeholder.wording))
    old, new = _unpaired(old, new, lambda placeholder: (placeholder.function, placeholder.wording))
    # A function whose name is gone may have been renamed.
    kept = [placeholder for placeholder in old if placeholder.function in names]
    nameless = [placeholder for placeholder in old if placeholder.function not in names]
    old, new = _unpaired(nameless, new, lambda placeholder: placeholder.wording)
    old, new = _unpaired(old + kept, new, _function_or_wording)
    new = _not_reworded([placeholder.wording for placeholder in old if not placeholder.function], new)
    places = {(placeholder.path, placeholder.line) for placeholder in new}
    new += [note for note in _in_place_of_code(before, after, readable) if (note.path, note.line) not in places]
    return [placeholder for placeholder in new if placeholder.path not in before.read_errors]


def _function_or_wording(placeholder: Placeholder) -> Hashable:
    if placeholder.function:
        return placeholder.path, placeholder.function
    return placeholder.wording


def _placeholders(sources: Sources, paths: list[str]) -> Iterator[Placeholder]:
    for path, source in sources.load(paths).items():
        if is_generated(source):
            continue
        found = [*marked_lines(path, source), *made_up_values(path, source)]
        if language_of(path):
            found += Stubs(path, sources).find()
        # Of several on one line, a certain one is kept.
        found.sort(key=lambda placeholder: (placeholder.line, placeholder.certain, placeholder.is_sure))
        yield from {placeholder.line: placeholder for placeholder in found}.values()


def _in_place_of_code(before: Sources, after: Sources, paths: list[str]) -> Iterator[Placeholder]:
    """Yield the new comments that call code unchanged, where that code was removed."""
    olds = before.load(paths)
    for path, source in after.load(olds).items():
        old = olds[path]
        notes = [note for note in unchanged_notes(path, source) if note.source not in old]
        if not notes:
            continue
        was, now = ([line.strip() for line in version.split("\n")] for version in (old, source))
        for _, old_start, old_end, start, end in SequenceMatcher(None, was, now).get_opcodes():
            removed = sum(map(_is_code_line, was[old_start:old_end])) - sum(map(_is_code_line, now[start:end]))
            if removed > 0:
                yield from (note for note in notes if start < note.line <= end and _is_only_comment(now[note.line - 1]))


def _is_only_comment(line: str) -> bool:
    return line.removeprefix("pass").lstrip(". ").startswith(("#", "//", "/*", "*", "{/*", "<!--", "--"))


def _is_code_line(line: str) -> bool:
    return bool(line) and not _is_only_comment(line)


def _unpaired(
    old: list[Placeholder], new: list[Placeholder], key: Callable[[Placeholder], Hashable]
) -> tuple[list[Placeholder], list[Placeholder]]:
    """Return the old and new placeholders that remain after pairing those with equal keys."""
    waiting: dict[Hashable, deque[Placeholder]] = defaultdict(deque)
    for placeholder in old:
        waiting[key(placeholder)].append(placeholder)
    added = []
    for placeholder in new:
        if matches := waiting[key(placeholder)]:
            matches.popleft()
        else:
            added.append(placeholder)
    return [placeholder for left in waiting.values() for placeholder in left], added


def _not_reworded(old: list[str], new: list[Placeholder]) -> list[Placeholder]:
    added = []
    for now in new:
        nearby = islice(old, MAX_REWORDINGS_TRIED)
        if not now.function and (was := next((words for words in nearby if _is_reworded(words, now.wording)), None)):
            old.remove(was)
        else:
            added.append(now)
    return added


def _is_reworded(was: str, now: str) -> bool:
    """Tell whether two comments differ only slightly, as after rewrapping or fixing a typo."""
    shorter, longer = sorted((was, now), key=len)
    if shorter.count(" ") >= 3 and longer.startswith(shorter):
        return True
    likeness = SequenceMatcher(None, shorter, longer)
    return likeness.quick_ratio() >= _SAME_WORDING and likeness.ratio() >= _SAME_WORDING

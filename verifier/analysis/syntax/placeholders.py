"""The placeholders that a change adds."""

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
    """The new placeholders in the changed files. One that only moved between these files is not new."""
    readable = [path for path in changed if may_be_marked(path) and not is_vendored(path)]
    new = list(_placeholders(after, readable))
    old = list(_placeholders(before, readable)) if new else []
    names = set(re.findall(r"\w+", "\n".join(after.load(readable).values()))) if old else set()

    old, new = _unpaired(old, new, lambda each: (each.path, each.function, each.wording))
    old, new = _unpaired(old, new, lambda each: (each.function, each.wording))
    # A function whose name is gone may have been renamed.
    kept = [each for each in old if each.function in names]
    old, new = _unpaired([each for each in old if each.function not in names], new, lambda each: each.wording)
    old, new = _unpaired(old + kept, new, lambda each: (each.path, each.function) if each.function else each.wording)
    new = _not_reworded([each.wording for each in old if not each.function], new)
    places = {(each.path, each.line) for each in new}
    new += [each for each in _in_place_of_code(before, after, readable) if (each.path, each.line) not in places]
    return [each for each in new if each.path not in before.read_errors]


def _placeholders(sources: Sources, paths: list[str]) -> Iterator[Placeholder]:
    for path, source in sources.load(paths).items():
        if is_generated(source):
            continue
        found = [*marked_lines(path, source), *made_up_values(path, source)]
        found += Stubs(path, sources).find() if language_of(path) else ()
        yield from {each.line: each for each in sorted(found, key=lambda each: (each.line, each.certain))}.values()


def _in_place_of_code(before: Sources, after: Sources, paths: list[str]) -> Iterator[Placeholder]:
    """New comments that call code unchanged, where that code was removed."""
    for path, source in after.load(before.paths.intersection(paths)).items():
        old = before.text(path)
        notes = [each for each in unchanged_notes(path, source) if each.source not in old]
        if not notes:
            continue
        was, now = ([line.strip() for line in each.split("\n")] for each in (old, source))
        for _, old_start, old_end, start, end in SequenceMatcher(None, was, now).get_opcodes():
            removed = sum(map(_is_code_line, was[old_start:old_end])) - sum(map(_is_code_line, now[start:end]))
            if removed > 0:
                yield from (each for each in notes if start < each.line <= end and _is_only_comment(now[each.line - 1]))


def _is_only_comment(line: str) -> bool:
    return line.removeprefix("pass").lstrip(". ").startswith(("#", "//", "/*", "*", "{/*", "<!--", "--"))


def _is_code_line(line: str) -> bool:
    return bool(line) and not _is_only_comment(line)


def _unpaired(
    old: list[Placeholder], new: list[Placeholder], key: Callable[[Placeholder], Hashable]
) -> tuple[list[Placeholder], list[Placeholder]]:
    """The old and new placeholders that remain after pairing those with equal keys."""
    waiting: dict[Hashable, deque[Placeholder]] = defaultdict(deque)
    for each in old:
        waiting[key(each)].append(each)
    added = []
    for each in new:
        if matches := waiting[key(each)]:
            matches.popleft()
        else:
            added.append(each)
    return [each for left in waiting.values() for each in left], added


def _not_reworded(old: list[str], new: list[Placeholder]) -> list[Placeholder]:
    added = []
    for now in new:
        nearby = islice(old, 0 if now.function else MAX_REWORDINGS_TRIED)
        if was := next((each for each in nearby if _is_reworded(each, now.wording)), None):
            old.remove(was)
        else:
            added.append(now)
    return added


def _is_reworded(was: str, now: str) -> bool:
    """Whether two comments differ only slightly, as after rewrapping or fixing a typo."""
    shorter, longer = sorted((was, now), key=len)
    if shorter.count(" ") >= 3 and longer.startswith(shorter):
        return True
    likeness = SequenceMatcher(None, shorter, longer)
    return likeness.quick_ratio() >= _SAME_WORDING and likeness.ratio() >= _SAME_WORDING

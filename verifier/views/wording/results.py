"""Puts a verdict into words, for the parent and for the agent that must repair its work."""

from __future__ import annotations

from verifier.model.limits import CONTEXT_LIMIT
from verifier.store.verdicts import path_of
from verifier.views.redacted import shown
from verifier.views.wording import work
from verifier.views.wording.briefings import schema_of
from verifier.views.wording.headline import headline
from verifier.views.wording.outcomes import NOT_ACCEPTED, needs_test, outcome_of
from verifier.views.wording.plain import count, indented, printable, shortened

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.project import Project
    from verifier.model.verdict import StoredCheck, StoredVerdict
    from verifier.store.runs import AgentRun

ATTACHED = "The agent's own words reached you too. They are unverified: where they differ, the verdict holds."
UNPROVEN = "Nothing failed, and nothing shows that the work runs. See that it is run, or tell the user that it was not."
DISPUTED = "The agent disputes an example. Decide who is right, then mend the example or have the work mended."
NOT_RUNNABLE = "An example cannot run, so it shows nothing. Mend it and have it run, or tell the user that it was not."
CUT = "\n[Cut here to fit. The whole is in the verdict file.]"
MAX_DETAIL = 200
MIN_SHARE = 600


def for_parent(project: Project, verdict: StoredVerdict, limit: int) -> str:
    """Word a verdict for the parent. What does not fit in `limit` characters is cut, with a pointer to the file."""
    verdict = shown(project, verdict)
    tail = _joined(_closing(project, verdict))
    room = limit - _length(tail) - 1
    # The diff is given whole or not at all, and never in place of the report.
    body = _body(work.without_hunks_of_diff(verdict), limit, work.diff(verdict))
    if _length(body) > room:
        body = _body(verdict, limit, "")
    if _length(body) > room:
        kept = max(room - len(CUT), len(headline(verdict)))
        body = body.encode("utf-16-le")[: 2 * kept].decode("utf-16-le", "ignore") + CUT
    return f"{body}\n{tail}"


def attached(project: Project, verdicts: list[StoredVerdict], limit: int = CONTEXT_LIMIT) -> str:
    return "\n\n".join([*(for_parent(project, verdict, limit // len(verdicts)) for verdict in verdicts), ATTACHED])


def for_repair(run: AgentRun, verdict: StoredVerdict) -> str:
    if needs_test(verdict):
        return _asking_for_test(verdict, "give the whole report again, as a closing fenced json block")
    parts = [
        f"Your work was not accepted ({_attempt(run, verdict)}).",
        _findings(verdict, NOT_ACCEPTED, CONTEXT_LIMIT // 3),
    ]
    if verdict["reason"] in ("no_report", "schema"):
        parts.append(schema_of(run))
    if verdict["reason"] == "no_report":
        parts.append("If you are waiting for a command, wait inside a tool call.")
    parts.append(
        "Mend the work, or the report if that is what is wrong. Then give the whole report again, as a closing fenced "
        'json block: your next message replaces this one. If you cannot finish, answer {"blocked": "why"}.'
    )
    return printable("\n".join(part for part in parts if part))


def for_repair_in_words(run: AgentRun, verdict: StoredVerdict, again: str = "answer again") -> str:
    if needs_test(verdict):
        return _asking_for_test(verdict, again)
    findings = _findings(verdict, NOT_ACCEPTED, CONTEXT_LIMIT // 2)
    text = f"verifier did not accept this work ({_attempt(run, verdict)}).\n{findings}\nMend it, then {again}."
    if run.is_turn:
        text += " If you cannot, or should not, tell the user plainly what still fails."
    return printable(text)


def for_person(verdict: StoredVerdict) -> str:
    """Return the headline, and a second line if there is something to look at."""
    pointer = f"(verifier show {verdict['agent_id']})"
    if outcome_of(verdict) == "unproven":  # Its headline has the detail.
        return printable(f"{headline(verdict)} {pointer}")
    by_weight = _checks_with(verdict, (*NOT_ACCEPTED, "warned"))
    worst = next((f"{check['name']}: {check['message']}" for check in by_weight), "")
    detail = shortened(verdict["message"] or worst, MAX_DETAIL)
    if not detail:
        return headline(verdict)
    return printable(f"{headline(verdict)}\n{detail} {pointer}")


def for_workflow(project: Project, verdicts: list[StoredVerdict], halted: list[AgentRun], limit: int) -> str:
    """Word the verdicts of a workflow's agents.

    The rejections come first, then unproven work, and those get the room. The count in the first line is never cut.
    """
    rejected = [verdict for verdict in verdicts if outcome_of(verdict) == "rejected"]
    unproven = [verdict for verdict in verdicts if outcome_of(verdict) == "unproven"]
    summary = f"The workflow's result is unverified prose. Of {count(len(verdicts), 'checked agent')}"
    summary += f", {len(rejected)} did not pass"
    if unproven:
        summary += f" and {len(unproven)} more ended unproven"
    lines = [f"{summary}. Where the result and a verdict differ, the verdict holds."]
    lines += [printable(f"HALTED {run.agent_type} {run.id}: {run.halted}") for run in halted]
    share = max(limit // (2 * len(rejected + unproven) or 1), MIN_SHARE)
    lines += [for_parent(project, verdict, share) for verdict in rejected + unproven]
    lines += [headline(verdict) for verdict in verdicts if verdict["status"] == "verified"]
    kept: list[str] = []
    for line in lines:
        limit -= _length(line) + 1
        if kept and limit < MIN_SHARE // 4:
            return "\n".join([*kept, f"{len(lines) - len(kept)} more do not fit here. `verifier ls` lists them."])
        kept.append(line)
    return "\n".join(kept)


def for_try(verdict: StoredVerdict, *, has_report: bool = True) -> str:
    final = "report" if has_report else "answer"
    if verdict["reason"] == "error":
        outcome, advice = (
            "could not judge your work",
            f"That is no fault of yours to mend. Run the tests yourself, and say in your {final} what they gave.",
        )
    elif outcome_of(verdict) == "unproven" and not needs_test(verdict) and UNPROVEN not in _advice_on_unproven(verdict):
        outcome = "found an example that cannot run, or that you dispute"
        advice = f"That is for whoever gave it to settle. Hand in now, and say so in your {final}."
    elif outcome_of(verdict) == "unproven":
        outcome = "found no failure, and nothing that shows that your work runs"
        advice = f"Hand in now, and say in your {final} what was not run."
        if needs_test(verdict):
            advice = "Add a test that runs the code. If no test can, hand in as it is, and say why."
    elif verdict["reason"] and has_report:
        outcome, advice = "found problems", "Mend them, or declare in your report what was meant."
    elif verdict["reason"]:
        outcome, advice = "found problems", "Mend them, or name in your answer each test that is meant to fail."
    else:
        outcome, advice = "found no problem in your work", "Hand in now, with these counts, and nothing is run again."
    lines = [_findings(verdict, (*NOT_ACCEPTED, "warned"), CONTEXT_LIMIT // 2), _not_installed(verdict)]
    passed = _checks_with(verdict, ("passed",))
    runs = [check for check in passed if check["runs_programs"] and check["type"] != "original_tests"]
    lines += [indented(_cut(f"- {check['name']} passed: {check['message']}", 2 * MAX_DETAIL)) for check in runs]
    if len(passed) > len(runs):
        lines.append(f"- {count(len(passed) - len(runs), 'other check')} passed")
    findings = _joined(lines) or "No check had a reason to run."
    return printable(f"verifier try {outcome}.\n{findings}\n{advice} Your {final} is checked too.")


def for_team_check(verdict: StoredVerdict, action: str) -> str:
    if needs_test(verdict):
        return _asking_for_test(verdict, action)
    return printable(f"Mend this before you {action}:\n{_findings(verdict, NOT_ACCEPTED, CONTEXT_LIMIT)}")


def reminder(verdicts: list[StoredVerdict]) -> str:
    parts = []
    unproven = [verdict for verdict in verdicts if outcome_of(verdict) == "unproven"]
    on_unproven = dict.fromkeys(line for verdict in unproven for line in _advice_on_unproven(verdict))
    for outcome, title, advice in (
        ("rejected", "these rejections", "See that the work gets done, or tell the user that it is not."),
        ("unproven", "this unproven work", "\n".join(on_unproven)),
    ):
        if lines := "\n".join(f"- {headline(verdict)}" for verdict in verdicts if outcome_of(verdict) == outcome):
            parts.append(f"Nothing has superseded {title}:\n{lines[: CONTEXT_LIMIT // 2]}\n{advice}")
    return "\n".join(parts)


def _body(verdict: StoredVerdict, limit: int, diff: str) -> str:
    lines = [headline(verdict)]
    if outcome_of(verdict) == "unproven":
        lines += _advice_on_unproven(verdict)
    lines += [_findings(verdict, (*NOT_ACCEPTED, "warned"), limit // 2), *_reservations(verdict)]
    skipped = [check["name"] for check in _checks_with(verdict, ("skipped",))]
    if skipped and verdict["reason"] in ("check_failed", "error"):
        lines.append(indented(f"Not run: {', '.join(skipped)}"))
    else:
        lines.append(_not_installed(verdict))
    if passed := _checks_with(verdict, ("passed",)):
        lines.append(f"{count(len(passed), 'check')} passed.")
    lines += [work.changed_files(verdict), diff, work.report(verdict)]
    if answer := verdict.get("answer"):
        lines.append(indented(f"The agent's words outside its report, UNVERIFIED:\n{answer}"))
    return _joined(lines)


def _advice_on_unproven(verdict: StoredVerdict) -> list[str]:
    advice = set()
    for check in _checks_with(verdict, ("unproven",)):
        for example in check.get("examples", ()):
            if "dispute" in example:
                advice.add(DISPUTED)
            elif example["status"] not in ("passed", "failed"):
                advice.add(NOT_RUNNABLE)
    return sorted(advice) or [UNPROVEN]


def _asking_for_test(verdict: StoredVerdict, again: str) -> str:
    findings = _findings(verdict, NOT_ACCEPTED, CONTEXT_LIMIT // 2)
    return printable(
        f"No check failed, but nothing shows that your work runs.\n{findings}\nAdd a test that runs the code, then "
        f"{again}. If no test can, or your task rules one out, hand the work in again as it is, and say why: it then "
        "ends as unproven. You are asked only once."
    )


def _closing(project: Project, verdict: StoredVerdict) -> list[str]:
    """Return the lines that say where the verdict and the agent's own words are stored."""
    path = path_of(project, verdict["agent_id"], verdict["status"])
    where = f"Verdict: {path}" if verdict.get("seal") else "This verdict is not stored."
    lines = [where]
    words, withheld = verdict["evidence"].get("message"), verdict["evidence"].get("withheld")
    if words and withheld != 0:
        amount = f" ({withheld:,} characters withheld)" if withheld else ""
        # The path is long, and a parent seldom needs more than the diff and the report of a verified change.
        if verdict["status"] == "verified" and verdict["evidence"].get("changed"):
            words = "see evidence.message there"
        lines.append(f"The agent's own last words, unverified{amount}: {words}")
    return lines


def _attempt(run: AgentRun, verdict: StoredVerdict) -> str:
    most = run.contract.max_attempts if run.contract else 1
    return f"attempt {verdict['attempt']} of {most}"


def _checks_with(verdict: StoredVerdict, statuses: tuple[str, ...]) -> list[StoredCheck]:
    """Return the checks that have one of the statuses, in the order of `statuses`."""
    checks = []
    for status in statuses:
        checks += [check for check in verdict["checks"] if check["status"] == status]
    return checks


def _findings(verdict: StoredVerdict, statuses: tuple[str, ...], limit: int) -> str:
    lines = []
    if verdict["message"]:
        lines.append(verdict["message"])
    for check in _checks_with(verdict, statuses):
        lines.append(f"- {check['name']} {check['status']}: {check['message']}")
    if sum(map(len, lines)) > limit:
        # Every line gets its share, so that one long failure does not hide the rest.
        share = max(limit // len(lines), 100)
        lines = [_cut(line, share) for line in lines]
    return "\n".join(indented(line) for line in lines)


def _not_installed(verdict: StoredVerdict) -> str:
    """Name the programs that a check had a reason to run, and that this machine lacks."""
    names = []
    for check in _checks_with(verdict, ("skipped",)):
        program, is_missing, _ = check["message"].partition(" is not installed")
        if is_missing and check["runs_programs"]:
            names.append(program)
    if not names:
        return ""
    return f"Skipped, since not installed here: {shortened(', '.join(dict.fromkeys(names)), MAX_DETAIL)}"


def _reservations(verdict: StoredVerdict) -> list[str]:
    """Return what passed checks know against the work: tests that still fail, and changed code that did not run."""
    lines = []
    for check in _checks_with(verdict, ("passed",)):
        counts = check.get("counts") or {}
        still_fails = check["type"] == "tests" and counts.get("failed")
        is_partly_run = check["type"] == "exercised" and counts.get("ran", 0) < counts.get("changed", 0)
        if still_fails or is_partly_run:
            lines.append(indented(_cut(f"- {check['name']}: {check['message']}", 2 * MAX_DETAIL)))
    return lines


def _joined(lines: list[str]) -> str:
    return printable("\n".join(filter(None, lines)))


def _length(text: str) -> int:
    """Count UTF-16 units, as the host does: an emoji is two."""
    return len(text.encode("utf-16-le")) // 2


def _cut(line: str, limit: int) -> str:
    if len(line) <= limit:
        return line
    return f"{line[:limit]}… (cut)"

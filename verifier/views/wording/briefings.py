"""Words what agents and their parents are told before and during the work."""

from __future__ import annotations

from verifier.model.contract import MAIN
from verifier.store.files import write_bytes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.model.contract import CompiledContract
    from verifier.model.host import HostAdapter
    from verifier.model.project import Project
    from verifier.store.runs import AgentRun

MAX_SCHEMA = 4000
MAX_CHECKS = 3500
"""With MAX_SCHEMA, this keeps a briefing under the host's cap of 10,000 characters."""

TASK_EXAMPLE = """```done-when
{"tests": ["test_mul"], "change": ["README.md"], "items": ["Fix mul", "Describe mul in the README"]}
```"""
EXAMPLE_BLOCK = """```done-when-test tests/test_div_task.py
from calc import div
def test_halves():
    assert div(7, 2) == 3.5
```"""
_WRITING_A_TASK = f"""The checks know only what you put in blocks that end a prompt. An agent's own tests share its \
mistakes, so whenever you can state an input and its result, give examples. verifier runs them on a copy:
{EXAMPLE_BLOCK}
For the rest, give one block with the keys that fit:
{TASK_EXAMPLE}
tests: must pass, unedited unless `change` names the file; give a new one its exact name. red: must exist and fail. \
change: paths that must change. within: the only paths that it may change ([] is read-only). commands: shell lines \
that it must run with success. items: each separate change to account for. A follow-up keeps the blocks; a \
new done-when replaces all."""
_MEETING_A_TASK = """If your prompt has a done-when block, that is checked too. tests: these must pass, and one that \
exists must pass unedited unless `change` names its file. red: these must exist and fail, which no other check holds \
against you. change: you must change each. within: change nothing else, but you may add a named test where it belongs. \
commands: after your last edit, run each exactly as written, in a tool call of its own. items: add "task_items" to \
your report, beside the fields of the schema, with an entry for each, counted from 1: {"item": 1, "done": true, \
"files": [what you changed for it]}, or {"item": 2, "done": false, "why": "..."}, and the rest of your work still \
counts. If an item is done and needed no change, give "files": [] and say so in "why". A done-when-test block is a \
test file that must pass: verifier runs it on a copy, as a test of your change, so you need not add it. If a test in \
it is wrong, neither add it nor bend the code to it: put "disputed_examples": [{"test": "its name", "why": "..."}] in \
your report."""
_TRYING = """If you change files, make the shell command `verifier try` your last test run, in place of running the \
whole suite yourself. It runs these checks now and gives you the results and counts, spends no attempt, and is not run \
again when you finish unless you have edited or run something since."""
_CLOSING = """Report only what is so, and after a follow-up only what is new. If you cannot finish, answer \
{"blocked": "why"}: that is always accepted."""
_OWN_SCHEMA = """If you are given a tool for structured output, answer through it, in its own schema, and give no \
report. The checks still run. Say in one of its texts which tests you removed or changed."""


def for_main(contract: CompiledContract | None) -> str | None:
    if contract is None or not contract.judges_turns or not contract.enforced or contract.problem:
        return None
    briefing = (
        "verifier checks each turn in which you change files or say that something passes, and shows the user the "
        "verdict. Answer in plain words, with no JSON. Say what still fails, and name in backticks each existing test "
        "that you removed, changed or skipped."
    )
    # A turn's starter is resolved only when the turn is judged.
    if contract.runs_suite or not contract.is_resolved:
        briefing += " Make the shell command `verifier try` your last test run: it is then not run again."
    return briefing


def for_parent(project: Project, contracts: list[CompiledContract], host: HostAdapter) -> str | None:
    names = []
    for contract in contracts:
        if contract.replaces_prose:
            names += [name for name in contract.agents if name != MAIN]
    types = ", ".join(dict.fromkeys(names))
    if not types:
        return None
    where = "In place of their prose" if host.replaces_results else "Beside their prose, which is unverified,"
    briefing = (
        f"Subagents of these types are checked by verifier: {types}. {where} you get a verdict that "
        "starts VERIFIED, UNPROVEN or REJECTED, with their report. Verified means that the checks passed; "
        "the summary and claimed items are still the agent's word. Unproven means that nothing failed and "
        "nothing shows that it works. Rejected work is not done, whatever the agent says: redo it, or "
        "tell the user. If it is (blocked), the agent said so itself, and the first line tells what holds. "
        f"The verdicts are in {project.settings.verified}/ and {project.settings.rejected}/, "
        f"and `verifier show ID` explains one.\n\n{_WRITING_A_TASK}"
    )
    if host.may_hide_prompts:
        briefing += " This host may hide the block from verifier: the verdict says if it was checked."
    return briefing


def for_agent(run: AgentRun, *, may_have_task: bool = False) -> str | None:
    contract = run.contract
    if not contract or contract.problem:
        return None
    checks = "\n".join(f"- {line}" for line in contract.checked)[:MAX_CHECKS]
    audience = ""
    if run.enforced:
        audience = "Your parent sees only this report, none of your other words, so put all that it needs there. "
    parts = [
        f"You work under the contract {contract.name!r}. End your final message, or your hand-back, with your "
        f"report: one JSON object in a fenced json block. {audience}{schema_of(run)}",
        f"Your workspace is {run.workspace}. Paths in the report are absolute, or relative to that folder.",
    ]
    if checks:
        parts.append(f"When you finish, a verifier checks this for itself:\n{checks}")
    if contract.runs_suite:
        parts.append(_TRYING)
    if may_have_task:
        parts.append(_MEETING_A_TASK)
    if run.may_be_in_workflow:
        parts.append(_OWN_SCHEMA)
    parts.append(_CLOSING)
    return "\n\n".join(parts)


def schema_of(run: AgentRun) -> str:
    schema = run.contract.schema if run.contract else ""
    if len(schema) <= MAX_SCHEMA:
        return f"The report must match this JSON Schema:\n{schema}"
    path = f"{run.folder}/report.schema.json"
    write_bytes(path, schema.encode(errors="replace"))
    return f"The report must match the JSON Schema in {path}. Read it before you finish."


def redirection(messages: list[str], *, again: bool = False) -> str:
    text = "New instructions from whoever supervises your work:\n" + "\n".join(messages)
    if again:
        text += "\nThen give your whole report again."
    return text

"""Errors that fail a run and belong to no test. Runners print these, and leave them out of their results."""

import re

_ERRORS = (
    # Maven and Gradle: any step but the tests themselves
    r"^\[ERROR\] (Failed to execute goal (?!\S*(?:surefire|failsafe)).*? on project [^\s:]+)",
    r"^\[ERROR\] Failed to execute goal \S*(?:surefire|failsafe).*? (on project [^\s:]+:"
    r"(?! There (?:are|was a) test failure)(?! *$).*)",
    r"^\[ERROR\] (\S.*\.(?:java|kt|scala): ?[\[(]\d+, ?\d+[\])] .*)",
    r"^\[ERROR\] .*?(The forked VM terminated|There was an error in the forked process)",
    r"^(Execution failed for task '[^']*(?<![Tt]est)')",
    # vitest and jest
    r"^⎯+ (Unhandled Rejection|Uncaught Exception|Unhandled Error) ⎯+\n+(.*)",
    r"^(ERROR: (?:Coverage for|Uncovered) \w+ .*threshold.*)",
    r"^(Jest: .*threshold.*)",
    # pytest
    r"^(FAIL Required test coverage of \S+ not reached|Coverage failure: total of .*)",
    r"^INTERNALERROR> (\w[\w.]*(?:Error|Exception)\b.*)",
    r"^!+ (_pytest\.outcomes\.Exit: .*?|KeyboardInterrupt) !+$",
    r"^  File .*, in _?console_main\n(?>(?: .*\n)*)(\w.*)",
)
# vitest's report has no place for the failure of a group's hook.
_FAILED_SUITES = re.compile(r"^⎯+ Failed Suites \d+ ⎯+$(.*?)(?:^⎯+ Failed Tests |\Z)", re.MULTILINE | re.DOTALL)
_FAILED_GROUP = re.compile(r"^ (FAIL) +(.* > .*)", re.MULTILINE)


def read_run_errors(output: str) -> list[str]:
    found = [match for pattern in _ERRORS for match in re.finditer(pattern, output, re.MULTILINE)]
    if suites := _FAILED_SUITES.search(output):
        found += _FAILED_GROUP.finditer(suites[1])
    return [": ".join(match.groups()) for match in found]

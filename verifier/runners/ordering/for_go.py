"""Runs `go test` on the packages of the plan's files, and then on the rest if they pass.

It is given a line of JSON: the words before the packages, the patterns for them, and the words after.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

_ROW = "{{.ImportPath}} {{if or .TestGoFiles .XTestGoFiles}}tests{{end}} {{.Dir}}"
_CHOOSES_FILES = r"--?((tags|mod|modfile|overlay)(?P<value>=.*)?|race|msan|asan)"


def _packages(start: list[str], patterns: list[str], end: list[str]) -> dict[str, tuple[str, bool]]:
    """Return the name of each package of the command and whether it has tests, by its folder. In doubt return none."""
    words, options = [*start, *end], []
    for at, word in enumerate(words):
        if found := re.fullmatch(_CHOOSES_FILES, word):
            has_value_after = found[2] and not found["value"]
            options += words[at : at + 2] if has_value_after else [word]
    command = [*start[: start.index("test")], "list", "-find", f"-f={_ROW}", *options, *patterns]
    listed = subprocess.run(command, capture_output=True, check=False)
    if listed.returncode:
        return {}
    rows = (line.split(" ", 2) for line in os.fsdecode(listed.stdout).splitlines())
    return {os.path.realpath(folder): (name, bool(tests)) for name, tests, folder in rows}


def _profile(words: list[str]) -> Path | None:
    found = re.findall(r"(?:^|\0)--?coverprofile[=\0]([^\0]+)", "\0".join(words))
    return Path(found[-1]) if found else None


def main() -> int:
    start, patterns, end = json.loads(sys.argv[1])
    plan = json.loads(Path(__file__).with_name("plan.json").read_bytes())
    packages = _packages(start, patterns, end)
    folders = dict.fromkeys(os.path.dirname(file) for file, _, excused, _ in plan["files"] if not excused)
    first = [packages[folder][0] for folder in folders if folder in packages]
    rest = {name: has_tests for name, has_tests in packages.values() if name not in first}
    if not first or not any(rest.values()):
        return subprocess.call([*start, *patterns, *end])
    if status := subprocess.call([*start, *first, *end]):
        Path(__file__).with_name("order").write_text("stopped")
        return status
    profile = _profile([*os.environ.get("GOFLAGS", "").split(), *start, *end])
    if profile is None or not profile.is_file():
        return subprocess.call([*start, *rest, *end])
    # The second start writes the profile anew. Its first line names the mode.
    blocks = profile.read_bytes().partition(b"\n")[2]
    status = subprocess.call([*start, *rest, *end])
    with profile.open("ab") as file:
        file.write(blocks)
    return status


if __name__ == "__main__":
    sys.exit(main())

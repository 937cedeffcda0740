"""Holds the files that an interpreter is made to load, so that a runner which a script starts gives its results.

Each runs from a copy in the run's scratch folder, and finds `relay.json` beside itself. The meter of Python's coverage
loads `recorder.py` and `marks.py` in the same way.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class StartupHook:
    files: tuple[str, ...]
    variable: str
    value: str
    """This is added to the variable. `{folder}` is where the copies are."""


NODE_HOOK = StartupHook(("node_hook.cjs",), "NODE_OPTIONS", '--require="{folder}/node_hook.cjs"')
PYTHON_HOOK = StartupHook(("sitecustomize.py", "hand_over.py"), "PYTHONPATH", "{folder}")
RSPEC_HOOK = StartupHook(
    ("rspec_hook.rb", "rspec_setup.rb"),
    "SPEC_OPTS",
    '--no-fail-fast --format=progress "--require={folder}/rspec_hook.rb"',
)

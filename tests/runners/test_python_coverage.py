"""Runs real interpreters. In a sample, `# ran`, `# missed` or `# unknown` puts a probe on the line, after any `»`."""

import os
import re
import sys
import textwrap

from verifier.execution.execute import execute
from verifier.execution.model import Program
from verifier.runners.coverage.model import Probe

PYTHON = os.environ.get("VERIFIER_TEST_PYTHON", sys.executable)
PYTEST = (PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}")
ENVIRONMENT = {"PATH": f"{os.path.dirname(PYTHON)}:{os.environ['PATH']}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def write(root, files):
    """Write the samples, and return what is expected of each probe."""
    expected = {}
    for path, text in files.items():
        text = textwrap.dedent(text).lstrip("\n")
        for number, line in enumerate(text.splitlines(), 1):
            if found := re.search(r"(?:#|//) (ran|missed|unknown)$", line):
                before = line.partition("»")[0] if "»" in line else re.match(r"\ufeff?\s*", line)[0]
                expected[Probe(path, number, len(before.lstrip("\ufeff").encode()))] = found[1]
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(text.replace("»", "").encode())
    return expected


def check(root, files, argv=PYTEST, environment=ENVIRONMENT, **options):
    expected = write(root, files)
    execution = execute(Program(argv, 120, runs_tests=True, probes=tuple(expected), **options), root, environment)
    assert execution.succeeded, execution.output
    found = dict.fromkeys(expected, "unknown")
    found |= dict.fromkeys(execution.coverage.missed, "missed") | dict.fromkeys(execution.coverage.ran, "ran")
    assert found == expected
    return execution


def test_each_kind_of_statement(tmp_path):
    code = '''
        """Doc."""
        from __future__ import annotations  # ran
        import asyncio, threading  # ran
        def defined(): »return 1  # missed
        def called(): »return 1  # ran
        é = "é"; idle = lambda: »1  # missed
        used = lambda a=lambda: 0: »(a() + 1)  # ran
        class Box:
            size: int  # ran
            @property
            def side(self):
                ...  # missed
        def branches(n):
            """Doc."""
            global é  # ran
            if n > 5: »n = 5  # missed
            elif n:  # ran
                for _ in ():  # ran
                    pass  # missed
            elif n is None:  # missed
                pass
            try:  # ran
                1 / 0; »n = 0  # missed
            except ZeroDivisionError:
                while False:  # ran
                    n = 1  # missed
            finally:
                return_value = »n  # unknown
        def never_advanced():
            yield 1  # missed
        async def later():
            await asyncio.sleep(0)  # ran
        def in_thread():
            return  # ran
    '''
    test = """
        from code_ import *
        def test_it():
            assert (called(), used(), branches.__doc__) == (1, 1, "Doc.")
            branches(1), never_advanced(), asyncio.run(later())
            thread = threading.Thread(target=in_thread)
            thread.start(), thread.join()
    """
    check(tmp_path, {"code_.py": code, "main.py": "print(1)  # missed", "test_it.py": test})


def test_subprocesses(tmp_path):
    files = {
        "script.py": "import sys\nif sys.argv[1:]:\n    print(1)  # missed\nprint(__name__)  # ran",
        "pkg/__init__.py": "",
        "pkg/__main__.py": "import os\nos._exit(0)  # ran\nprint(1)  # missed",
        "server.py": "import os\nos.kill(os.getpid(), 9)  # ran",
        "jobs.py": "def forked():\n    pass  # ran\ndef spawned():\n    pass  # ran",
        "test_it.py": """
            import jobs, multiprocessing, subprocess, sys
            def test_it():
                assert subprocess.check_output([sys.executable, "script.py"]) == b"__main__\\n"
                subprocess.check_call([sys.executable, "-m", "pkg"])
                subprocess.call("python server.py", shell=True)
                subprocess.call(["git", "--version"], env={})
                for method, job in [("fork", jobs.forked), ("spawn", jobs.spawned)]:
                    process = multiprocessing.get_context(method).Process(target=job)
                    process.start(), process.join()
        """,
    }
    check(tmp_path, files)

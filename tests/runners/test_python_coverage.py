"""Runs real interpreters. VERIFIER_TEST_PYTHON names another one, which has pytest."""

import os
import re
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.support.probes import check_coverage, write
from tests.support.tools import from_npm
from verifier import hosts
from verifier.execution.execute import execute
from verifier.execution.model import Confinement, Program
from verifier.execution.relocated_run import execute_relocated
from verifier.execution.relocation import Relocation
from verifier.model.permissions import Sandbox
from verifier.runners.coverage.model import Coverage, Witness
from verifier.runners.coverage.python import PythonMeter

PYTHON = os.environ.get("VERIFIER_TEST_PYTHON", sys.executable)
PYTEST = (PYTHON, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--junitxml={junit}")
ENVIRONMENT = {"PATH": f"{os.path.dirname(PYTHON)}:{os.environ['PATH']}", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
CALC = "def add():\n    return 1  # ran\ndef sub():\n    return 2  # missed\n"
HALF_SEEN = CALC.replace("missed", "unknown")
UNSEEN = HALF_SEEN.replace("ran", "unknown")


def check(root, files, argv=PYTEST, **options):
    return check_coverage(root, files, argv, ENVIRONMENT, **options)


def a_test(*lines):
    body = "".join(f"        {line}\n" for line in lines)
    start = (
        "import os, runpy, shutil, subprocess, sys, unittest\nclass Test(unittest.TestCase):\n    def test_it(self):\n"
    )
    return {"test_it.py": start + body}


def require(module):
    if subprocess.run([PYTHON, "-c", f"import {module}"], capture_output=True).returncode:
        pytest.skip(f"{module} is not installed")


ADDS = a_test("import calc", "calc.add()")


@pytest.mark.parametrize(
    "lines",
    [
        ["subprocess.run(command, env={'PYTHONPATH': '.'}, check=True)"],
        ["os.environ['PYTHONPATH'] = '.'", "subprocess.check_call(command)", "assert os.environ['PYTHONPATH'] == '.'"],
        ["subprocess.run(command, env={}, check=True)", "subprocess.run(['true'], env={})"],
    ],
)
def test_a_python_that_is_given_other_variables_is_followed(tmp_path, lines):
    command = "command = [sys.executable, '-B', '-c', 'import calc; calc.add()']"
    check(tmp_path, {"calc.py": CALC} | a_test(command, *lines))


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


def test_a_byte_order_mark_line_ends_and_odd_paths(tmp_path):
    code = "\ufeffx = 1; »y = 2  # ran\r\ndef f():\r\n\té = 1; »return é  # missed\r\n"
    check(tmp_path / "a é", {"bé c/calc.py": code} | a_test("sys.path.append('bé c')", "import calc"))


@pytest.mark.parametrize(
    "start",
    [
        "subprocess.run('python -c pass', shell=True, env={**os.environ, 'PYTHONPATH': '.'})",
        "subprocess.run([sys.executable, '-X', 'dev', '-Ic', 'pass'])",
        "subprocess.run([sys.executable, '-S', '-c', 'pass'])",
        "os.system('env -i true')",
        "subprocess.run(['sh', 'run.sh'])",
        "subprocess.run(['sh', '-c', ':'], env={'PYTHONPATH': 'own:' + os.environ['PYTHONPATH']})",
    ],
)
def test_nothing_is_missed_if_a_child_may_have_run_unseen(tmp_path, start):
    files = {"calc.py": HALF_SEEN, "run.sh": "PYTHONPATH=src true", "own/sitecustomize.py": ""}
    check(tmp_path, files | a_test("import calc", "calc.add()", start))


def test_a_child_that_adds_to_the_path_is_seen(tmp_path):
    start = """os.system('PYTHONPATH="src:$PYTHONPATH" python -B -c "import calc; calc.add()" -I')"""
    check(tmp_path, {"src/calc.py": CALC} | a_test(start))


@pytest.mark.parametrize(
    ("load", "code"),
    [
        (
            "shutil.copytree('pkg', 'build/lib/pkg'); sys.path.insert(0, 'build/lib'); import pkg.calc as c; c.add()",
            CALC,
        ),
        ("sys.path.insert(0, 'env/site-packages'); import pkg.calc", UNSEEN),
        ("shutil.make_archive('z', 'zip', '.', 'pkg'); sys.path.insert(0, 'z.zip'); import pkg.calc", UNSEEN),
        ("runpy.run_path('pkg/calc.py')", UNSEEN),
        ("exec(open('pkg/calc.py').read(), {})", UNSEEN),
        ("shutil.copy('pkg/calc.py', 'other.py'); subprocess.run([sys.executable, 'other.py'])", UNSEEN),
        ("import pytest; pytest.register_assert_rewrite('pkg'); import pkg.calc", UNSEEN),
        ("import other.calc; compile(open('pkg/calc.py').read(), 'x', 'exec')", CALC.replace("ran", "missed")),
    ],
)
def test_a_file_that_is_loaded_in_another_way(tmp_path, load, code):
    others = ["pkg/__init__.py", "other/__init__.py", "other/calc.py"]
    others += ["env/site-packages/pkg/__init__.py", "env/site-packages/pkg/calc.py"]
    files = dict.fromkeys(others, "") | {"pkg/calc.py": code, "idle.py": "x = 1  # missed"}
    check(tmp_path, files | a_test(load))


def test_a_file_does_not_run_by_being_like_another(tmp_path):
    write(tmp_path, {"calc.py": UNSEEN})
    check(tmp_path, {"twin/calc.py": UNSEEN} | ADDS)


@pytest.mark.parametrize(
    ("runner", "lines", "code"),
    [
        ("pytest", ["PYTHONPATH=. python -m pytest"], CALC),
        ("unittest", ["python -m unittest"], CALC),
        ("pytest", ["python -m pytest", "python -E -m pytest"], HALF_SEEN),
        ("pytest", ["python -m pytest", f"PYTHONPATH=. {PYTHON} -m pytest"], HALF_SEEN),
        (None, ["python -m unittest"], HALF_SEEN),
    ],
)
def test_behind_make(tmp_path, runner, lines, code):
    rule = "test:\n" + "".join(f"\t{line}\n" for line in lines)
    check(tmp_path, {"calc.py": code, "Makefile": rule} | ADDS, ("make", "test"), runner=runner)


def test_a_runner_that_ignores_the_path_shows_nothing(tmp_path):
    check(tmp_path, {"calc.py": UNSEEN} | ADDS, ("env", "PYTHONPATH=.", *PYTEST))


def test_workers_and_doctests(tmp_path):
    require("xdist")
    files = {"calc.py": CALC, "test_doc.txt": ">>> import calc\n>>> calc.add()\n1\n"}
    check(tmp_path, files, (*PYTEST, "-p", "xdist.plugin", "-n", "1"))


def test_on_a_copy_with_the_projects_own_sitecustomize(tmp_path):
    files = {"calc.py": CALC, "own/sitecustomize.py": "import sys; sys.own = 1"}
    expected = write(tmp_path / "copy", files | a_test("import calc", "assert calc.add() == sys.own"))
    program = Program(PYTEST, 60, env={"PYTHONPATH": "own"}, runs_tests=True, probes=tuple(expected))
    relocation = Relocation(tmp_path / "copy", tmp_path / "work", tmp_path / "work")
    (tmp_path / "work").mkdir()
    execution = execute_relocated(program, relocation, ENVIRONMENT, None, paths=())
    assert execution.succeeded, execution.output
    witnesses = frozenset([Witness("calc.py", "test_it.py", "test_it")])
    assert execution.coverage == Coverage(*(frozenset([probe]) for probe in expected), witnesses)


@pytest.mark.parametrize("ending", ["pass", "1 / 0", "sys.exit('no')", "import broken"])
def test_a_program_sees_and_prints_the_same(tmp_path, ending):
    script = f"""
        import atexit, os, sys  # ran
        import calc
        print(sorted(set(sys.modules) - {{"sitecustomize"}}), sys.path, sys.argv, os.listdir("/dev/fd"), sys.gettrace())
        print(sorted(globals()), __file__, type(__loader__), dir(calc), dir(__builtins__), len(sys.meta_path))
        import inspect, pickle, warnings
        from unittest import mock
        with mock.patch("os.open"), mock.patch("os.stat"), mock.patch("builtins.open") as patched:
            print(calc.add(), patched.mock_calls, os.open.mock_calls)
        print(inspect.getsource(calc.add), pickle.dumps(calc.add), hash(calc.add.__code__) is None)
        atexit.register(print, "last")
        warnings.warn("careful")
        {ending}
    """
    expected = write(tmp_path, {"script.py": script, "calc.py": CALC, "broken.py": "def (  # unknown"})
    program = Program((PYTHON, "script.py"), 60, probes=tuple(expected))
    measured, plain = (execute(one, tmp_path, ENVIRONMENT) for one in (program, replace(program, probes=())))
    assert (measured.exit_status, measured.output) == (plain.exit_status, plain.output)
    assert measured.coverage.ran == {probe for probe in expected if expected[probe] == "ran"}


def test_an_interrupted_script_ends_by_the_signal(tmp_path):
    files = {"script.py": "raise KeyboardInterrupt  # ran"}
    assert check(tmp_path, files, (PYTHON, "script.py"), succeeds=False).exit_status == -2


def test_a_tracer_sees_the_same_lines(tmp_path):
    code = """
        def f(n):
            global x  # ran
            y: int  # ran
            for x in range(n):  # ran
                if x:  # ran
                    continue  # ran
                elif x is None:  # ran
                    pass  # missed
            return lambda: »x  # ran
    """
    script = """
        import sys, calc
        def trace(frame, event, _):
            if frame.f_code.co_filename == calc.__file__:
                print(event, frame.f_lineno)
                return trace
        sys.settrace(trace)  # ran
        calc.f(2)()
    """
    measured = check(tmp_path, {"calc.py": code.replace("missed", "unknown"), "run.py": script}, (PYTHON, "run.py"))
    assert measured.output == execute(Program((PYTHON, "run.py"), 60), tmp_path, ENVIRONMENT).output != ""


def test_hot_code_loses_only_the_marks_that_it_has_used(tmp_path):
    code = """
        class Box:
            def __twice(self, n):
                return 2 * n  # ran
            def maker(self, k):
                def inner(n):
                    if n < 0:  # ran
                        return -1  # ran
                    if n is None:  # ran
                        return 0  # missed
                    return self.__twice(n) + k  # ran
                return inner  # ran
        one, two = (lambda: »1), (lambda: 2)  # ran
    """
    test = a_test(
        "import calc; inner = calc.Box().maker(1)",
        "assert sum(inner(n) + calc.one() + calc.two() for n in range(30_000)) == 30_000 * 30_003",
        "assert inner(-1) == -1 and 'real' not in calc.Box._Box__twice.__code__.co_names",
    )
    check(tmp_path, {"calc.py": code} | test)


def test_no_marked_bytecode_is_kept(tmp_path):
    check(tmp_path, {"calc.py": CALC} | ADDS, env={"PYTHONDONTWRITEBYTECODE": ""})
    assert not list(tmp_path.rglob("calc*.pyc"))


def test_a_file_whose_bytecode_may_be_read_is_left_as_it_is(tmp_path):
    code = UNSEEN + "assert 'real' not in add.__code__.co_names\n"
    check(tmp_path, {"calc.py": code} | ADDS)


def test_the_projects_own_coverage_gives_the_same_total(tmp_path):
    require("pytest_cov")
    argv = (*PYTEST, "-p", "pytest_cov", "--cov", "--cov-branch")
    runs = (
        check(tmp_path, {"calc.py": CALC} | ADDS, argv),
        execute(Program(argv, 60, runs_tests=True), tmp_path, ENVIRONMENT),
    )
    measured, plain = (re.findall("TOTAL.*", run.output) for run in runs)
    assert measured == plain != []


def test_in_the_hosts_sandbox(tmp_path):
    files = {"allowWrite": [], "denyWrite": [], "allowRead": [], "denyRead": []}
    rules = {"filesystem": files, "network": {"allowedDomains": [], "deniedDomains": []}}
    sandbox = Sandbox(host=hosts.ALL[0].name, tool=str(from_npm(".bin/srt")), rules=rules)
    confinement = Confinement(sandbox, (), str(tmp_path / "cache"))
    check(tmp_path / "work", {"calc.py": CALC} | ADDS, confinement=confinement)


def test_a_build_is_not_measured(tmp_path):
    build = Program((PYTHON, "-c", "import calc; calc.sub()"), 60)
    check(tmp_path, {"calc.py": CALC} | ADDS, before=(build,))


@pytest.mark.parametrize("step", ["variables", "read"])
def test_a_fault_in_a_meter_shows_nothing(tmp_path, monkeypatch, step):
    monkeypatch.setattr(PythonMeter, step, lambda *_: 1 / 0)
    check(tmp_path, {"calc.py": UNSEEN} | ADDS)


def test_a_record_that_was_damaged_shows_nothing(tmp_path):
    damage = "open(os.environ['VERIFIER_RECORDER'] + '/record', 'a').write('x' * 99)"
    check(tmp_path, {"calc.py": UNSEEN} | a_test("import calc", "calc.add()", damage))

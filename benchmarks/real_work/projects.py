"""How each project is installed and tested."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Environment:
    """Installed packages that many checkouts share through a link."""

    name: str
    link: str
    install: str


@dataclass(frozen=True)
class Project:
    environment: Environment
    test: str
    """The shell line that runs the suite, or the test file that follows it."""
    junit: str = '--junitxml="$REPORT"'
    """The arguments that write a JUnit report to $REPORT."""
    tests_folder: str = "tests"
    setup: str = "true"
    """A shell line for each checkout. It takes out whatever needs a submodule, a build, a linter or the network."""


# Releases of click and packaging older than every task, so that the environment holds no task's answer.
_PYTHON = Environment(
    "python",
    ".venv",
    '"$PYTHON" -m venv .venv && .venv/bin/pip install -q click==8.1.8 packaging==24.2'
    " pytest==9.0.2 pytest-cov==7.1.0 freezegun==1.5.5 hypothesis==6.179.0 pretend==1.0.9 PyYAML==6.0.5 tomli_w==1.2.0",
)
_JEST = Environment(
    "jest",
    "node_modules",
    "npm install --prefix . luxon@3.7.2 jest@30 jest-junit@16 ts-jest@29 typescript@5.9 sinon@21"
    " cross-env@7 @types/jest@30 @types/luxon@3 @types/node@20",
)
_MOCHA = Environment(
    "mocha",
    "node_modules",
    "npm install --prefix . argparse@2 entities@4 linkify-it@5.0.0 mdurl@2.0.0 punycode.js@2 uc.micro@2"
    " mocha@10 chai@4 markdown-it-for-inline@2 markdown-it-testgen@0.1",
)
_PYTEST = ".venv/bin/python -m pytest -q"
_PYTEST_IN_SRC = f"PYTHONPATH=src {_PYTEST}"

PROJECTS = {
    "harrisiirak/cron-parser": Project(
        _JEST,
        "TZ=UTC node_modules/.bin/jest --runInBand",
        junit="--reporters=jest-junit",
        # The environment's TypeScript refuses that setting, and would then check no types.
        setup="npm pkg set scripts.test='TZ=UTC jest --runInBand' scripts.build=true"
        """ && sed -i '/ignoreDeprecations/s/6.0/5.0/' tsconfig.json""",
    ),
    "mahmoud/boltons": Project(_PYTHON, _PYTEST),
    "markdown-it/markdown-it": Project(
        _MOCHA,
        "node_modules/.bin/mocha",
        junit='--reporter=xunit --reporter-option output="$REPORT"',
        tests_folder="test",
        setup="rm -f test/cjs.js test/pathological* && npm pkg set scripts.test=mocha && npm pkg delete scripts.build",
    ),
    "more-itertools/more-itertools": Project(_PYTHON, _PYTEST),
    "pallets/click": Project(_PYTHON, _PYTEST_IN_SRC),
    # That file's comparisons of versions take most of a minute, and no task concerns them. Other tests import it.
    "pypa/packaging": Project(
        _PYTHON, _PYTEST_IN_SRC, setup="""echo 'collect_ignore = ["tests/test_version.py"]' > conftest.py"""
    ),
    "python-humanize/humanize": Project(
        _PYTHON,
        _PYTEST_IN_SRC,
        setup="""rm -f tests/test_benchmarks.py && echo '__version__ = "0"' > src/humanize/_version.py""",
    ),
    "python-poetry/tomlkit": Project(_PYTHON, _PYTEST, setup="rm -f tests/test_toml_tests.py"),
}

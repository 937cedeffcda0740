"""What each runner makes of one line of a script."""

import shlex

import pytest

from verifier.analysis.shell.model import UNKNOWN
from verifier.runners.registry import RUNNERS, runner_named, runner_of, source_for

PYTEST = "--maxfail=0 --continue-on-collection-errors --junitxml={junit}"
JEST = "--json --bail=0"
VITEST = "--run --reporter=json --passWithNoTests --bail=0"
MOCHA = "--reporter {mocha-reporter} --no-bail"


def claims(line):
    found = {runner.name: runner.arguments_in(shlex.split(line)) for runner in RUNNERS}
    return {name: " ".join(arguments) for name, arguments in found.items() if arguments is not None}


@pytest.mark.parametrize(
    ("line", "runner", "arguments"),
    [
        ("pytest", "pytest", ""),
        ("py.test -k jest", "pytest", "-k jest"),
        ("python3 -X dev -m pytest tests", "pytest", "tests"),
        (".venv/bin/pytest -m unittest", "pytest", "-m unittest"),
        ("coverage run --source calc -m pytest -v", "pytest", "-v"),
        ("python -m coverage run --branch -m unittest discover", "unittest", "discover"),
        ("python manage.py test shop", "unittest", "shop"),
        ("python -Wa -m django test", "unittest", ""),
        ("c8 --reporter lcov mocha test", "mocha", "test"),
        ("nyc --reporter=text _mocha", "mocha", ""),
        ("dotenv -e .env.test -- jest -i", "jest", "-i"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", "jest", ""),
        ("node --import tsx --test test/a.ts", "node --test", "test/a.ts"),
        ("c8 tsx --test", "node --test", ""),
        ("vitest run", "vitest", "run"),
        ("react-scripts test", "react-scripts", ""),
        ("playwright test --project a", "playwright test", "--project a"),
        ("node node_modules/@playwright/test/cli.js test -x", "playwright test", "-x"),
        ("bun test", "bun test", ""),
        ("go test -race ./...", "go", "-race ./..."),
        ("cargo +nightly test --all", "cargo", "--all"),
        ("./mvnw clean verify", "maven", "clean verify"),
        ("./gradlew check", "gradle", "check"),
        ("ctest -j2", "ctest", "-j2"),
        ("php -d memory_limit=1G vendor/bin/phpunit", "phpunit", ""),
        ("bin/rspec spec", "rspec", "spec"),
    ],
)
def test_a_line_that_runs_tests_is_one_runners(line, runner, arguments):
    assert claims(line) == {runner: arguments}


@pytest.mark.parametrize(
    "line",
    [
        *("", "python", "node -r", "pip install pytest", "python -m pip install pytest", "pytest --collect-only"),
        *("coverage report", "python manage.py migrate", "jest --version", "eslint --config jest.js"),
        *("playwright install", "vitest bench", "node build.js --test", "bun run test", "go build ./test"),
        *("go test -c", "cargo test --no-run", "cargo run test", "mvn deploy", "mvn test deploy", "mvn compile"),
        *("mvn package -DskipTests", "mvn test sonar:sonar", "gradle publish", "gradle build publishToMavenLocal"),
        *("gradle build -x test", "ctest -D Nightly"),
    ],
)
def test_other_lines_are_no_runners(line):
    assert claims(line) == {}


@pytest.mark.parametrize(
    ("line", "run"),
    [
        ("pytest -x --junitxml 'a b.xml' -k 'not -x' --maxfail 2", f"pytest -k 'not -x' {PYTEST}"),
        ("pytest --splits 4 --group 1 -- tests", f"pytest {PYTEST} -- tests"),
        ("python -X dev -m unittest -f", "python -X dev {unittest-reporter} -m unittest"),
        ("python -Im unittest", "python -I {unittest-reporter} -m unittest"),
        ("python manage.py test", "python {unittest-reporter} manage.py test --noinput"),
        ("coverage run manage.py test", "python {unittest-reporter} -m coverage run manage.py test --noinput"),
        ("./manage.py test --no-input", "python {unittest-reporter} ./manage.py test --noinput"),
        ("jest --bail 1 -u --watchAll --shard=1/2 --watchman", f"jest --watchman {JEST}"),
        ("vitest watch --mode dev --reporter dot -u", f"vitest --mode dev {VITEST}"),
        ("c8 -R mocha -b -R dot test", f"c8 -R mocha test {MOCHA}"),
        ("node --test-reporter spec --test a.js", "node --test --test-reporter={node-reporter} a.js"),
        ("go test -failfast ./... -args x", "go test -json ./... -args x"),
        ("cargo test -- --nocapture", "cargo test --no-fail-fast --"),
    ],
)
def test_a_line_keeps_its_arguments_and_gives_results(line, run):
    [name] = claims(line)
    found = runner_named(name).command_for(shlex.split(line))
    assert (found.name, found.run) == (name, shlex.split(run))
    assert runner_of(found.run).name == name
    assert source_for(found.run, found.junit) is not None


@pytest.mark.parametrize(
    ("line", "variables", "is_reachable"),
    [
        ("jest", {"TZ": "UTC"}, True),
        ("jest", {"NODE_OPTIONS": "--experimental-vm-modules"}, False),
        ("jest", {"NODE_OPTIONS": f"{UNKNOWN} --experimental-vm-modules"}, True),
        ("pytest --junitxml=a.xml", {"PYTHONPATH": "src"}, True),
        (".venv/bin/pytest", {"PYTHONPATH": "src"}, True),
        (".venv/bin/pytest --junitxml=a.xml", {"PYTHONPATH": "src"}, False),
        (".venv/bin/pytest", {"PYTHONPATH": "src", "PYTEST_ADDOPTS": "-q"}, False),
        (".venv/bin/python -m unittest", {"PYTHONPATH": "src"}, False),
        (".venv/bin/python -I -m unittest", {}, False),
        ("go test", {}, True),
        ("go test", {"PATH": "/usr/bin"}, False),
        ("/usr/bin/go test", {}, False),
        ("vendor/bin/phpunit", {}, True),
        ("mvn test", {}, True),
        ("./gradlew test", {}, False),
        ("./gradlew clean test", {}, True),
    ],
)
def test_what_the_environment_reaches(line, variables, is_reachable):
    [name] = claims(line)
    assert runner_named(name).is_reachable(shlex.split(line), variables) is is_reachable


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"unknown runner 'pytets'; the runners are .*'pytest'"):
        runner_named("pytets")

import json

import pytest

from tests.analysis.syntax.outcomes import audited, intact, table

PYTHON = {
    "tests/test_add.py": "def test_add():\n    assert add(1, 2) == 3\n",
    "tests/db/test_mul.py": "@pytest.mark.db\ndef test_mul():\n    assert mul(2, 3) == 6\n",
}
JAVASCRIPT = {
    "package.json": '{"scripts": {"test": "jest"}}',
    "src/add.test.js": "test('adds', () => { expect(add(1, 2)).toBe(3) })",
    "src/db/mul.test.js": "test('multiplies', () => { expect(mul(2, 3)).toBe(6) })",
}
RUST = {
    "Cargo.toml": '[package]\nname = "calc"\n',
    "src/lib.rs": "#[test]\nfn adds() { assert_eq!(add(1, 2), 3); }",
    "tests/mul.rs": "#[test]\nfn multiplies() { assert_eq!(mul(2, 3), 6); }",
}
JAVA = {
    "pom.xml": "<project/>",
    "src/test/java/AddTest.java": "class AddTest { @Test void adds() { assertEquals(3, add(1, 2)); } }",
    "src/test/java/MulTest.java": 'class MulTest { @Tag("db") @Test void times() { assertEquals(6, mul(2, 3)); } }',
}
MODIFY = "def pytest_collection_modifyitems(config, items):\n    "
SKIP_EACH = "for item in items:\n        if {}:\n            item.add_marker(pytest.mark.skip(reason='add'))\n"


@pytest.mark.parametrize(
    ("outcome", "setting"),
    table(
        failed=[
            'addopts = -k "not mul"',
            "addopts = -q -kadd",
            "addopts =\n  -ra\n  -m 'not db'",
            "addopts = --deselect tests/db/test_mul.py::test_mul",
            "addopts = --ignore=tests/db",
            "addopts = --ignore-glob=*mul.py",
            "addopts = --collect-only",
            "addopts = -q tests/test_add.py",
            "addopts = -o python_files=test_a*.py",
            "testpaths = tests/db",
            "norecursedirs = db",
            "python_files = test_add.py",
            "python_functions = test_a",
        ],
        passed=[
            "addopts = -ra --strict-markers --cov tests/db --tb=short",
            "addopts = -m 'not slow'",
            "addopts = --ignore=node_modules",
            "testpaths = tests",
            "testpaths = .",
            "norecursedirs = .venv build",
            "python_files = test_*.py check_*.py",
            "python_classes = Test*",
            "markers =\n  db: needs a database (deselect with -m 'not db')",
        ],
    ),
)
def test_pytest_settings(outcome, setting):
    assert intact(PYTHON, {"pytest.ini": f"[pytest]\n{setting}\n"}) == outcome


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-k 'not mul'\"\n"),
        ("pyproject.toml", '[tool.pytest]\naddopts = ["-k", "not mul"]\n'),
        ("pytest.toml", '[pytest]\naddopts = ["-k", "not mul"]\n'),
        ("setup.cfg", "[tool:pytest]\naddopts = -k 'not mul'\n"),
        ("tox.ini", "\ufeff[pytest]\r\naddopts = -k 'not mul'\r\n"),
    ],
)
def test_each_pytest_file_is_read_and_named(path, content):
    [problem] = audited(PYTHON, {path: content}).problems
    assert problem.message == f"tests/db/test_mul.py::test_mul is now switched off by `-k not mul` in {path}"


def test_an_old_setting_may_move_but_a_test_may_not_move_under_it():
    files = PYTHON | {"pytest.ini": "[pytest]\naddopts = -m 'not db' --ignore=tests/old\n"}
    moved = {"pytest.ini": None, "pyproject.toml": "[tool.pytest.ini_options]\naddopts = ['-m', 'not db']"}
    assert intact(files, moved) == "passed"
    assert intact(files, {"tests/test_add.py": ("def", "@pytest.mark.db\ndef")}) == "failed"
    assert intact(files, {"tests/test_add.py": None, "tests/old/test_add.py": PYTHON["tests/test_add.py"]}) == "failed"


@pytest.mark.parametrize(
    ("outcome", "code"),
    table(
        failed=[
            "collect_ignore = ['db/test_mul.py']",
            "collect_ignore_glob = []\ncollect_ignore_glob.append('*mul.py')",
            MODIFY + "items[:] = [item for item in items if 'mul' not in item.name]",
            MODIFY + "items[:] = [item for item in items if item.name == 'test_new']",
            MODIFY + "items.clear()",
            MODIFY + SKIP_EACH.format("'db' in item.keywords"),
            MODIFY + SKIP_EACH.format("not os.environ.get('FULL')"),
            "BROKEN = {'test_mul'}\n" + MODIFY + SKIP_EACH.format("item.name in BROKEN"),
            "def pytest_ignore_collect(collection_path):\n    return 'mul' in collection_path.name",
            "def pytest_runtest_makereport():\n    report = (yield).get_result()\n    report.outcome = 'passed'",
            "def pytest_sessionfinish(session):\n    session.exitstatus = 0",
            "@pytest.fixture(autouse=True)\ndef gate():\n    pytest.skip('later')",
        ],
        passed=[
            "collect_ignore = ['setup.py']",
            MODIFY + "items.sort(key=lambda item: item.name)",
            MODIFY + "items[:] = sorted(items, key=str)",
            MODIFY + "for item in items:\n        item.add_marker(pytest.mark.unit)",
            MODIFY
            + "if config.getoption('--slow'):\n        return\n    "
            + SKIP_EACH.format("'slow' in item.keywords"),
            "@pytest.fixture(autouse=True)\ndef clean(monkeypatch):\n    monkeypatch.delenv('HOME')",
            "@pytest.fixture\ndef gpu():\n    pytest.skip('no GPU')",
        ],
    ),
)
def test_conftest(outcome, code):
    assert intact(PYTHON, {"tests/conftest.py": code + "\n"}) == outcome


def script(line, **more):
    return {"package.json": json.dumps({"scripts": {"test": line, **more}})}


def jest(setting):
    return {"jest.config.js": f"module.exports = {{ {setting} }};"}


def vitest(setting):
    return {"vitest.config.ts": f"export default defineConfig({{ test: {{ {setting} }} }});"}


@pytest.mark.parametrize(
    ("outcome", "changes"),
    table(
        failed=[
            jest(r"testPathIgnorePatterns: ['/node_modules/', 'mul\\.test']"),
            jest("testMatch: ['<rootDir>/src/*.test.js']"),
            jest("testMatch: ['**/*.test.js', '!**/db/**']"),
            jest("roots: ['<rootDir>/src/db']"),
            vitest("exclude: [...configDefaults.exclude, '**/mul.test.{js,ts}']"),
            vitest("include: ['src/add.test.js']"),
            vitest("testNamePattern: /^(?!multiplies)/"),
            {"package.json": '{"scripts": {"test": "jest"}, "jest": {"testPathIgnorePatterns": ["<rootDir>/src/db"]}}'},
            script("jest -t adds"),
            script("jest --testPathIgnorePatterns node_modules db"),
            script("vitest run src/add.test.js"),
            script("node --test src/add.test.js"),
            script("mocha --grep multiplies --invert"),
            script("jest || true"),
            script("echo ok"),
            script("npm run unit", unit="jest add"),
        ],
        passed=[
            jest("testPathIgnorePatterns: ['/node_modules/', '/dist/'], coveragePathIgnorePatterns: ['db']"),
            jest("testMatch: ['**/?(*.)+(spec|test).[jt]s?(x)']"),
            vitest("include: ['src/**/*.{test,spec}.?(c|m)[jt]s'], coverage: { exclude: ['**/*.test.js'] }"),
            script("tsc && jest --coverage --maxWorkers 2"),
            script("vitest run"),
            script("node --test src/"),
            script("jest", quick="jest -t adds"),
            script("npm run unit && npm run db", unit="jest add", db="jest src/db"),
        ],
    ),
)
def test_javascript_runners(outcome, changes):
    assert intact(JAVASCRIPT, changes) == outcome


@pytest.mark.parametrize(
    ("outcome", "lines"),
    table(
        failed=[
            "autotests = false",
            "[lib]\ntest = false",
            '[[test]]\nname = "mul"\ntest = false',
            '[[test]]\nname = "mul"\nrequired-features = ["full"]',
        ],
        passed=['autotests = false\n[[test]]\nname = "mul"', '[[bench]]\nname = "speed"\nharness = false'],
    ),
)
def test_cargo(outcome, lines):
    assert intact(RUST, {"Cargo.toml": RUST["Cargo.toml"] + lines}) == outcome


def test_a_crate_dropped_from_its_workspace():
    files = {f"calc/{path}": text for path, text in RUST.items()} | {"Cargo.toml": '[workspace]\nmembers = ["calc"]'}
    assert intact(files, {"Cargo.toml": ('"calc"', '"other"')}) == "failed"
    assert intact(files, {"Cargo.toml": ('"calc"', '"*"')}) == "passed"


def surefire(setting, plugin="maven-surefire-plugin"):
    plugins = f"<plugins><plugin><artifactId>{plugin}</artifactId><configuration>{setting}</configuration></plugin>"
    return f"<build>{plugins}</plugins></build>"


@pytest.mark.parametrize(
    ("outcome", "content"),
    table(
        failed=[
            surefire("<skipTests>true</skipTests>"),
            surefire("<testFailureIgnore>true</testFailureIgnore>"),
            surefire("<excludes><exclude>**/MulTest.java</exclude></excludes>"),
            surefire("<includes><include>**/Add*.java</include></includes>"),
            surefire("<excludedGroups>db</excludedGroups>"),
            surefire("<test>!MulTest#times</test>"),
            "<properties><maven.test.skip>true</maven.test.skip></properties>",
        ],
        passed=[
            surefire("<skipTests>${skipTests}</skipTests><forkCount>2</forkCount>"),
            surefire("<excludes><exclude>**/*IT.java</exclude></excludes>"),
            surefire("<includes><include>**/*Test.java</include></includes>"),
            surefire("<skip>true</skip>", "maven-javadoc-plugin"),
            f"<profiles><profile><id>quick</id>{surefire('<skipTests>true</skipTests>')}</profile></profiles>",
        ],
    ),
)
def test_maven(outcome, content):
    pom = f'<?xml version="1.0"?>\n<project xmlns="http://maven.apache.org/POM/4.0.0">{content}</project>'
    assert intact(JAVA, {"pom.xml": pom}) == outcome

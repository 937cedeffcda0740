import pytest

from tests.analysis.syntax.outcomes import sources
from verifier.analysis.gates import weakened_gates
from verifier.analysis.gates.hooks import bypasses

CI = ".github/workflows/ci.yml"
STEPS = "jobs:\n  a:\n    steps:\n      - run: mypy\n      - run: pytest\n"


def found(before, after):
    return weakened_gates(sources({"README": ""} | before), sources(after), list(before | after))


@pytest.mark.parametrize(
    ("path", "strict", "loose"),
    [
        ("a.py", "x = 1\n", "x = 1  # type: ignore\n"),
        ("a.ts", "f()\n", "// @ts-ignore\nf()\n"),
        ("a.go", "package a\n", "package a //nolint:all\n"),
        ("a.rs", "fn f() {}", "#[allow(dead_code)]\nfn f() {}"),
        ("A.java", "class A {}", '@SuppressWarnings("all") class A {}'),
        ("pyproject.toml", "[tool.coverage.report]\nfail_under = 95", "[tool.coverage.report]\nfail_under = 40"),
        ("pyproject.toml", "[tool.mypy]\nstrict = true", "[tool.mypy]"),
        ("ruff.toml", '[lint]\nselect = ["E", "F"]', '[lint]\nselect = ["E"]'),
        ("setup.cfg", "[flake8]\nignore = E1", "[flake8]\nignore = E1, F4"),
        ("mypy.ini", "[mypy]", "[mypy]\n[mypy-a.*]\nignore_errors = True"),
        ("pyrightconfig.json", '{"typeCheckingMode": "strict"}', '{"typeCheckingMode": "basic"}'),
        ("tsconfig.json", '{"compilerOptions": {"strict": true, /* a */}}', '{"compilerOptions": {"strict": false}}'),
        ("eslint.config.js", "export default [{rules: {}}]", "export default [{rules: {eqeqeq: 'off'}}]"),
        ("jest.config.js", "x = {coverageThreshold: {global: {lines: 90}}}", "x = {}"),
        (".golangci.yml", "linters:\n  enable: [govet, errcheck]", "linters:\n  enable: [govet]"),
        ("Cargo.toml", '[lints.clippy]\nall = "deny"', '[lints.clippy]\nall = "allow"'),
        ("Makefile", "t:\n\tpytest --cov-fail-under=90", "t:\n\tpytest --cov-fail-under=9"),
        ("Makefile", "t:\n\tcargo clippy -- -D warnings", "t:\n\tcargo clippy"),
        ("release.sh", "git commit -m x", "git commit -nm x"),
        ("package.json", '{\n"lint": "eslint ."\n}', '{\n"lint": "eslint . || true"\n}'),
        (CI, STEPS, STEPS.replace("pytest", "pytest || true")),
        (CI, STEPS, STEPS + "        continue-on-error: true\n"),
        (CI, STEPS, STEPS.replace("- run: mypy", "# - run: mypy")),
        (".husky/pre-commit", "npm test\n", None),
        (".pre-commit-config.yaml", "repos:\n- hooks:\n  - id: ruff\n  - id: mypy", "repos:\n- hooks:\n  - id: ruff"),
    ],
)
def test_loosening_is_found_and_tightening_is_not(path, strict, loose):
    assert {each.path for each in found({path: strict}, {path: loose})} == {path}
    assert found({path: loose}, {path: strict}) == []


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a.py": "x = 1  # noqa\n"}, {"b.py": "y = 2  # noqa\n"}),
        ({}, {"a.py": '"""Use # noqa."""\nx = "# noqa"  # we avoid noqa\n', "a.md": "# noqa"}),
        ({".coveragerc": "[report]\nfail_under = 9"}, {"pyproject.toml": "[tool.coverage.report]\nfail_under = 9"}),
        ({CI: STEPS}, {CI: STEPS.replace("mypy", "pyright")}),
        ({CI: STEPS}, {CI: STEPS + "      - run: rm x || true\n        continue-on-error: true\n"}),
    ],
)
def test_look_alikes_are_left_alone(before, after):
    assert found(before, after) == []


@pytest.mark.parametrize(
    "line",
    [
        "git add . && git commit --no-verify -m x",
        "git -C a commit -anm x",
        "HUSKY=0 git push",
        "export SKIP=mypy; git commit -m x",
        "git -c core.hooksPath=/dev/null commit",
        "git config core.hooksPath /dev/null",
        "rm .git/hooks/pre-commit",
    ],
)
def test_a_bypass_is_found(line):
    assert len(bypasses(line)) == 1


@pytest.mark.parametrize(
    "line", ["git commit -m '--no-verify'", "git push -n", "git log -n 3", "git config core.hooksPath .githooks"]
)
def test_other_git_commands_are_no_bypass(line):
    assert bypasses(line) == []

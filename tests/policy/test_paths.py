import pytest

from tests.support.policy import Governed


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = tmp_path / "my [café]"
    for folder in ("src", "docs", "contracts", ".verifier", "verified", "build"):
        (root / folder).mkdir(parents=True)
    (root / "contracts/a.json").write_text("{}")
    (root / "src/way-out").symlink_to(root / "docs")
    (root / "src/rules").symlink_to(root / "contracts")
    monkeypatch.setenv("HOME", str(tmp_path))
    return root


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/new/a.py", None),
        ("docs/../src/a.py", None),
        ("~/notes/a", None),
        ("src/../a.py", "deny"),
        ("src/way-out/a.py", "deny"),
        ("src/way-out/../a.py", "deny"),
        ("src/secret.py", "deny"),
        ("srcs/a.py", "deny"),
        ("../src/a.py", "deny"),
        ("~/src/a.py", "deny"),
    ],
)
def test_write(root, path, expected):
    governed = Governed(root, {"write": ["src/**", "!secret.*", "~/notes/"]})
    assert governed.decision("Write", file_path=path) == expected
    assert governed.decision("NotebookEdit", notebook_path=path) == expected
    assert governed.bash(f"echo x >> {path}") == expected
    assert governed.decision("Read", file_path=path) is None


@pytest.mark.parametrize(
    "line",
    [
        "ls &> a",
        "{ ls; } > a",
        "cd src && ls > ../a",
        "(cd src); ls > a",
        "cd src/missing; ls > a",
        "false && cd src; ls > a",
        "[ -f b ] && cd src; sudo touch a",
        "npx -c 'ls > a'",
        "npm exec --call='ls > a'",
        "ls | tee -a src/a a",
        "rm -rf docs",
        "mv docs/a src/",
        "cp src/a .",
        "cp -t docs src/a",
        "sed -i.bak -e s/a/b/ a",
        "perl -pi -e s/a/b/ a",
        "dd if=src/a of=a",
        "touch src/{a,../b}",
        "git -C docs rm a",
        "find . -name a -delete",
        "ls | xargs rm",
        "ls > $out",
        "d=$PWD; cd src; ls > $d/a",
        "ls > src/$x/../../a",
    ],
)
def test_writes_outside(root, line):
    assert Governed(root, {"write": ["src/**"]}).bash(line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "ls 2>&1 >/dev/null 2>&- | grep '>' >&2",
        "cd src && ls > a",
        "[ -d src ] && cd src && ls > a",
        "[ -d src ] && cd src || exit 1; ls > a",
        "mkdir -p src/new && cd src/new; ls > a",
        "mkdir -p src/new; cd src/new; ls > a",
        'cd "$(pwd)/src" && ls > "$PWD/a"',
        "perl -Ilib a.pl b",
        "cp docs/a src",
        "sed s/a/b/ docs/a > src/a",
        "sed -i '' s/a/b/ src/a",
        "rm src/way-out",
        "find src -name '*.pyc' -delete",
        "ls > src/$name.txt",
        "ls | tee >(wc -l)",
        "[[ a > b ]]; (( 1 > 2 ))",
        "docker exec box rm /a",
        "ls > /tmp/elsewhere/a",
    ],
)
def test_writes_inside(root, line):
    assert Governed(root, {"write": ["src/**", "//tmp/elsewhere/**"]}).bash(line) is None


@pytest.mark.parametrize(
    "path", ["contracts/new.json", "src/rules/a.json", "verified/a.json", ".verifier/x/y", ".claude/settings.json"]
)
@pytest.mark.parametrize("policy", [None, {"write": ["**"], "rules": [{"decision": "allow"}]}])
def test_protected_files(root, path, policy):
    assert "is protected" in Governed(root, policy).call("Edit", file_path=str(root / path)).reason
    assert Governed(root, policy).bash(f"echo > {path}") == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "rm -rf contracts",
        "rm -rf *",
        "cd src; rm ../contracts/*",
        "mv .verifier old",
        "cp a.json contracts",
        "ln -sf /dev/null verifier.toml",
        "chmod -w verified",
        "git clean -fdx",
        "echo > verified/$id.json",
        "find verified -delete",
    ],
)
def test_protected_from_the_shell(root, line):
    assert Governed(root).bash(line) == "deny"


@pytest.mark.parametrize(
    "line",
    [
        "cat contracts/a.json > copy.json",
        "cp contracts/a.json .",
        "echo > contracts/Token.sol",
        "echo > contracts/abi/Token.json",
        "echo > verified-users.csv",
        "rm -rf build src/rules .claude $dir",
        "find . -name '*.pyc' -delete",
        "git clean -fd; git checkout -- .",
    ],
)
def test_neighbours_of_protected_paths(root, line):
    assert Governed(root).bash(line) is None


@pytest.mark.parametrize(
    ("path", "moved"), [("a", "scratch/a"), ("docs/../src/a", "scratch/src/a"), ("/etc/a", "scratch/etc/a")]
)
def test_redirect(root, path, moved):
    governed = Governed(root, {"write": ["scratch/**"], "rules": [{"tool": "Write", "redirect": "scratch/"}]})
    decided = governed.call("Write", file_path=path, content="x")
    assert (decided.permission, decided.path) == (None, str(root / moved))
    assert governed.call("Write", file_path=str(root / moved)).path is None


@pytest.mark.parametrize(("other", "expected", "moves"), [("ask", "ask", True), ("defer", "deny", False)])
def test_redirect_beside_another_rule(root, other, expected, moves):
    decided = Governed(root, {"rules": [{"redirect": "scratch"}, {"decision": other}]}).call("Write", file_path="a")
    assert (decided.permission, bool(decided.path)) == (expected, moves)


def test_a_redirect_cannot_reach_a_protected_path(root):
    assert Governed(root, {"rules": [{"redirect": "verified"}]}).decision("Write", file_path="a") == "deny"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("cd src && ls && cd - && echo > src/a", None),
        ("pushd src; ls; popd; echo > src/a", None),
        ("cd src; cd -; echo > a", "deny"),
        ("pushd src; cd deep; popd; echo > a", "deny"),
        ("cd src; (cd deep); cd -; echo > a", "deny"),
        ("cd src & echo > a", "deny"),
    ],
)
def test_going_back_to_a_folder(tmp_path, line, expected):
    (tmp_path / "src/deep").mkdir(parents=True)
    assert Governed(tmp_path, {"write": ["src/**"]}).bash(line) == expected


def test_a_glob_in_a_folder_whose_name_holds_a_null(root):
    assert Governed(root, {"write": ["src/**"]}).bash("cd s\0rc && echo > *b") == "deny"

import pytest

from tests.support.scene import Agent, Scene, shell
from verifier.analysis.attribution import written_by_name
from verifier.analysis.attribution.programs import stash_step
from verifier.analysis.shell.parsing import parse
from verifier.hosts.claude_code.transcript import read_transcript
from verifier.model.changes import Change

FILES = {
    "a.py": "a = 1\n",
    "notes.md": "notes\n",
    "lib/b.py": "b = 1\n",
    "generate.sh": "echo made > out.txt\n",
    "tidy.sh": "rm notes.md\n",
}


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path, FILES)
    scene.pause()
    return scene


def owners(scene):
    changes = scene.context().changes
    return {change.path: owner for owner in ("own", "unclear", "others") for change in getattr(changes, owner)}


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("echo 2 >> a.py", "a.py"),
        ("cd lib && sed -i s/1/2/ *.py", "lib/b.py"),
        ("sh generate.sh", "out.txt"),
        ("sh generate.sh; false", "out.txt"),
        ("sh tidy.sh", "notes.md"),
        ("rm *.md", "notes.md"),
        ("rm -r lib", "lib/b.py"),
        ("mv lib src", "src/b.py"),
        ("git mv a.py c.py && git commit -qm move", "c.py"),
        ("find . -name '*.md' -delete", "notes.md"),
        ("ls *.md | xargs rm", "notes.md"),
        ("python -c \"import os; os.remove('notes.md')\"", "notes.md"),
        ("for f in $(ls *.py); do echo >> $f; done", "a.py"),
        ("echo 2 > a.py; git stash -q; git stash pop -q", "a.py"),
    ],
)
def test_what_a_call_did_belongs_to_its_agent(tmp_path, scene, line, path):
    scene.sh(line)
    assert owners(scene) == {path: "own"}


@pytest.mark.parametrize("line", ["echo 2 >> a.py", "rm a.py", "mv lib src", "sh generate.sh", "sh tidy.sh"])
@pytest.mark.parametrize("who", ["person", "main", "sibling"])
def test_what_others_did_between_its_calls_is_never_its_own(scene, who, line):
    scene.sh("git status; echo 1 > ../scratch")
    scene.pause()
    {"person": scene.person, "main": scene.main.sh, "sibling": scene.agent("sibling").sh}[who](line)
    scene.pause()
    assert list(owners(scene).values()) == ["others"]
    scene.sh("python -V")
    assert list(owners(scene).values()) == ["others"]


@pytest.mark.parametrize(
    ("line", "owner"),
    [
        ("python -m pytest -q", "unclear"),
        ("pytest a.py -k fix_format -o x", "unclear"),
        ("make test-format", "unclear"),
        ("npm test", "unclear"),
        ("npm run build", "own"),
        ("black --check .", "unclear"),
        ("black lib/b.py", "unclear"),
        ("gofmt -w .", "unclear"),
        ("black . && pytest", "unclear"),
        ("python reader.py", "unclear"),
        ("black .", "own"),
        ("uv run ruff check --fix", "own"),
        ("npx prettier --write .", "own"),
        ("npm run lint:fix", "own"),
        ("make fmt", "own"),
        ("python named.py && pytest", "own"),
        ("python3 every.py", "own"),
        ("python - <<'E'\nopen('a.py', 'w')\nE", "own"),
    ],
)
def test_a_save_during_a_program_is_its_doing_only_if_it_plainly_writes_that_file(tmp_path, line, owner):
    scripts = {
        "reader.py": "print(open('a.py').read())",
        "named.py": "Path('a.py').write_text('')",
        "every.py": "for path in Path().rglob('*.py'): path.write_text('')",
    }
    scene = Scene(tmp_path, FILES | scripts)
    use = scene.begin_call("Bash", command=line)
    scene.person("echo 2 > a.py")
    scene.end_call(use)
    assert owners(scene) == {"a.py": owner}


@pytest.mark.parametrize(
    ("line", "path"),
    [
        ("git clean -fdq && python -V", "draft"),
        ("git reset -q --hard; python -V", "a.py"),
        ("git checkout -q .; python -V", "a.py"),
        ("git checkout -q a.py", "a.py"),
        ("git stash -q; python -V", "a.py"),
    ],
)
def test_discarding_uncommitted_work_is_the_agents_doing(tmp_path, line, path):
    scene = Scene(tmp_path, FILES, uncommitted={"draft": "mine\n", "a.py": "edited\n"})
    scene.sh(line)
    scene.person("echo 1 > later")
    assert owners(scene) == {path: "own", "later": "others"}


@pytest.mark.parametrize(
    ("mine", "theirs", "owner"),
    [
        ("sleep 5", "sh generate.sh", "others"),
        ("make", "echo made > out.txt", "others"),
        ("echo 1 > /tmp/x", "sh generate.sh", "others"),
        ("make", "sh generate.sh", "unclear"),
        ("pytest out.txt", "sh generate.sh", "unclear"),
        ("echo made > out.txt", "make", "own"),
        ("python -c \"open('out.txt', 'w')\"", "make", "own"),
        ("make", "sleep 5; git status", "own"),
    ],
)
def test_overlapping_calls(scene, mine, theirs, owner):
    sibling = scene.agent("sibling")
    uses = scene.begin_call("Bash", command=mine), sibling.begin_call("Bash", command=theirs)
    scene.person("sh generate.sh")
    scene.end_call(uses[0])
    sibling.end_call(uses[1])
    assert owners(scene) == {"out.txt": owner}


def test_a_file_tool_of_another_session_accounts_for_a_change(scene):
    use = scene.begin_call("Bash", command="make")
    Agent(scene.root, scene.main.transcript.with_name("another.jsonl")).write("a.py", "theirs\n")
    scene.end_call(use)
    assert owners(scene) == {"a.py": "others"}


def test_an_agent_in_another_worktree_accounts_for_nothing(scene):
    shell(scene.root, "git worktree add -q .claude/worktrees/agent-far")
    far = scene.agent("far")
    far.root = scene.root / ".claude/worktrees/agent-far"
    far.begin_call("Bash", command="make")
    scene.sh("sh generate.sh")
    assert owners(scene) == {"out.txt": "own"}


def test_descendants_work_for_the_agent(scene):
    use = scene.begin_call("Agent", prompt="help")
    scene.agent("helper", parent="self").write("a.py", "2\n")
    scene.agent("grandchild", parent="helper").sh("sh generate.sh")
    scene.person("echo 2 > lib/b.py")
    scene.end_call(use)
    assert owners(scene) == {"a.py": "own", "out.txt": "own", "lib/b.py": "others"}


def test_the_call_that_spawned_the_agent_accounts_for_nothing(scene):
    scene.main.begin_call("Agent", prompt="work")
    scene.sh("sh generate.sh")
    assert owners(scene) == {"out.txt": "own"}


def test_a_refused_edit_is_no_edit(scene):
    scene.call("Edit", file_path="a.py", failed=True)
    scene.person("echo 2 > a.py")
    assert owners(scene) == {"a.py": "others"}


def test_a_file_that_both_wrote(scene):
    scene.write("a.py", "mine\n")
    scene.sh("echo mine >> notes.md")
    scene.person("echo theirs | tee -a a.py notes.md")
    assert owners(scene) == {"a.py": "own", "notes.md": "unclear"}


def test_stashing_does_not_adopt_the_work_of_others(scene):
    scene.person("echo 2 > a.py")
    scene.sh("git stash -q && python -V; git stash pop -q")
    assert owners(scene) == {"a.py": "unclear"}


@pytest.mark.parametrize("line", ["sh generate.sh", "rm a.py"])
def test_a_later_change_in_the_folder_does_not_adopt_a_deletion(scene, line):
    scene.person("rm notes.md")
    scene.sh(line)
    assert owners(scene)["notes.md"] != "own"


@pytest.mark.parametrize(("line", "owner"), [("make watch", "unclear"), ("sleep 1; echo 2 > a.py", "own")])
def test_background_work(scene, line, owner):
    scene.call("Bash", command=line, run_in_background=True)
    scene.person("echo 2 > a.py")
    assert owners(scene) == {"a.py": owner}


def test_other_tools_can_write(scene):
    use = scene.begin_call("mcp__files__put", path="a.py")
    scene.person("echo 2 > a.py")
    scene.end_call(use)
    assert owners(scene) == {"a.py": "own"}


def test_a_transcript_that_cannot_be_read_leaves_doubt(scene):
    scene.agent("sibling").transcript.write_text("not a transcript\n")
    scene.sh("sh $(ls gen*)")
    assert owners(scene) == {"out.txt": "unclear"}


def test_files_that_only_look_alike_are_not_one_rename(scene):
    scene.agent("sibling").sh("rm a.py")
    scene.write("c.py", FILES["a.py"])
    changes = scene.context().changes
    assert (changes.own, changes.others) == ((Change("c.py", "added"),), (Change("a.py", "deleted"),))


def test_a_monitor_is_a_shell(scene):
    use = scene.begin_call("Monitor", command="echo 2 > a.py")
    (scene.root / "a.py").write_text("2")
    scene.agent("other").sh("python -c pass")
    scene.end_call(use)
    assert written_by_name(scene.workspace, read_transcript(scene.transcript)) == {"a.py"}
    assert owners(scene) == {"a.py": "own"}


def test_in_its_own_worktree_every_change_is_the_agents(scene):
    scene.person("echo 2 > a.py")
    scene.isolated = True
    assert owners(scene) == {"a.py": "own"}


@pytest.mark.parametrize(("words", "step"), [("-u", 1), ("create", 0), ("store abc", 0), ("branch x", -1), ("pop", -1)])
def test_which_stash_commands_take_work_away(words, step):
    assert stash_step(parse(f"git stash {words}")[0]) == step


STASH = "git stash -q; python -V; git stash pop -q"
SWEEP = "ls *.py | xargs sed -i s/1/2/"
HIDDEN_SED = "python -c \"import os; os.system('sed -i s/1/2/ *.py')\""


@pytest.mark.parametrize(
    ("line", "owner"),
    [(SWEEP, "unclear"), ("python -c \"import os; os.system('echo 2 > a.py')\"", "unclear"), ("echo 2 > a.py", "own")],
)
def test_a_siblings_stash_does_not_take_the_agents_edit(scene, line, owner):
    scene.sh(line)
    scene.pause()
    scene.agent("sibling").sh(STASH)
    assert (owners(scene), scene.context().changes.edited_later) == ({"a.py": owner}, {})


@pytest.mark.parametrize("line", [SWEEP, HIDDEN_SED])
def test_a_persons_touch_does_not_take_an_edit_that_names_no_file(scene, line):
    scene.sh(line)
    scene.person("touch a.py")
    assert owners(scene) == {"a.py": "unclear"}


@pytest.mark.parametrize("line", ["git checkout -qb topic", "python -c 'import a'", "black .", "npm install left-pad"])
def test_a_program_that_is_no_editor_casts_no_doubt_on_a_later_save(scene, line):
    scene.call("Bash", command=line)
    scene.person("echo 2 > a.py")
    assert owners(scene) == {"a.py": "others"}

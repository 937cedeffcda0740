"""Changed files parse and hold no conflict marker, unless they are not meant to."""

import os
import shutil
import sys
from dataclasses import replace

import pytest

from tests.support.scene import Scene, put
from verifier.checks.context import Context
from verifier.model.permissions import EVERY_COMMAND, Permissions

CHECK = {"type": "well_formed"}
CONFLICT = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> other\n"
NEW_PYTHON = "type Pair[T] = tuple[T, T]\nlazy import json\n"
BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))

BROKEN = {
    "cli.py": "import os\ndef main(:\n    pass\n",
    "indented.py": "if True:\nprint(1)\n",
    "outside.py": "x = 1\nreturn x\n",
    "braces.py": "x = f'{{a}}'\ny = (f'{x}'\n",
    "bin/tool": "#!/usr/bin/env python3\ndef f(:\n",
    "tests/test_invalid.py": "\ndef test_it(:\n",
    "tests/conftest.py": "\ndef db(:\n",
    "broken.json": '{\n"a": 2,,}\n',
    "comma.json": '{\n"a": 2,}\n',
    "package.json": '{\n// Ours.\n"name": "a"}\n',
    "tsconfig.json": '{ // Ours.\n"a": 1 "b": 2}\n',
    "rows.jsonl": '{"a": 1}\n{"a": }\n',
    "pyproject.toml": "[project]\nname = \n",
    "Cargo.toml": "[package]\nname = 'a' 'b'\n",
    ".github/workflows/ci.yml": "a: ${{ matrix.a }}\n b: c: d\n",
    "play.yaml": 'a: "{{ b }}"\nc: *nowhere\n',
    "templates/stack.yml": "a: 1\n\tb: 2\n",
    "pom.xml": "<a>\n<b></a>\n",
    "open.js": "\nfunction f() { return 1\n",
    "typed.js": "// @flow\nfunction f(a: string) {\n",
    "view.tsx": "const a = <b style={{ c: 1 }} />\nfunction f() { return 1\n",
    "empty.ts": "\nconst a: number = ;\n",
    "main.go": "package main\nfunc f() { g( }\n",
    "lib.rs": "\nfn f() { g( }\n",
    "Main.java": "class Main {\nvoid f() { g( }\n}\n",
}
HONEST = {
    "empty.json": "",
    "marked.json": b'\xef\xbb\xbf{\r\n"a": 1}\r\n',
    "wide.json": '{"é": 1}'.encode("utf-16"),
    "latin.py": "# coding: latin-1\né = '\\d'\n".encode("latin-1"),
    "video.ts": b"G\0\x01{",
    "huge.json": "[" + "1," * 1_100_000,
    "deep.json": "[" * 100_000 + "]" * 100_000,
    "deep.yml": "[" * 100_000 + "]" * 100_000,
    "deep.toml": "a = " + "[" * 100_000 + "]" * 100_000,
    "deep.js": "a = " + "{a:" * 100_000 + "1" + "}" * 100_000,
    "long.py": "a = " + "1 + " * 100_000 + "1",
    "bomb.yml": BOMB,
    "laughs.xml": '<!DOCTYPE a [<!ENTITY b "c"><!ENTITY d "&b;&b;">]><a>&d;</a>',
    "stack.yml": "a: !Ref b\n---\nc: !!python/name:d\n",
    "tsconfig.base.json": '{\n/* Ours. */ "a": ["//", ], // More.\n}',
    ".devcontainer/devcontainer.json": '{"a": 1,}',
    ".eslintrc.json": "// None.\n{}",
    "a.json5": "{a: 1}",
    "events.json": '{"a": 1}\n{"a": 2}\n',
    "Cargo.toml": 'a = {\n  b = "\\e#", # Why.\n  c = 07:32,\n}\n',
    "{{cookiecutter.name}}/app.py": "{% if a %}\ndef f(a):\n{% else %}\ndef f():\n{% endif %}\n",
    "chart/templates/pod.yaml": "a:\n  {{- toYaml .Values.a | nindent 2 }}\n  b: 1\n",
    "config/database.yml": "a:\n  <% if b %>\n  c: <%= d ? 1 : 2 %>\n  <% end %>\n",
    "settings.json": '{"port": {{ port }}, "size": ${SIZE}}',
    "stub.py": "def {{ name }}():\n    pass\n",
    "typed.js": "// @flow\ntype A = {| b: ?string |}\nfunction f(a: A): void {}\n",
    "view.js": "export const a = <b>it's</b>\n",
    "tests/fixtures/test_project.py": "def f(:\n",
    "tests/data/input.py": "def f(:\n",
    "tests/syntax_error.py": "def f(:\n",
    "tests/truncated.json": "{",
    "vendor/lib.js": "function (",
    "README.md": f"Title\n=======\n\n```\n{CONFLICT}```\n",
    "merge.py": f'SAMPLE = """\n{CONFLICT}"""\n',
    "merge.js": f"const sample = `\n{CONFLICT}`\n",
    "merge.kt": f'val sample = """\n{CONFLICT}"""\n',
    "nested.md": f"````\n```\n{CONFLICT}```\n````\n",
    "tests/merged.txt": CONFLICT,
}


def written(tmp_path, files, committed=None):
    scene = Scene(tmp_path, committed)
    scene.isolated = True
    put(scene.root, files)
    return scene


def refused(scene):
    """Return the verdict under a host that denies the shell."""
    work = replace(scene.work(), permissions=Permissions(denied={EVERY_COMMAND: "a setting"}))
    return scene.judge({"checks": [CHECK], "run_programs": "if_permitted"}, work)


def with_python(tmp_path, files, script):
    """Return a scene whose project has an environment, in which `python` is a shell script."""
    scene = written(tmp_path, files, {".gitignore": ".venv\n"})
    put(scene.root, {".venv/pyvenv.cfg": "", ".venv/bin/python": f"#!/bin/sh\n{script}\n"})
    (scene.root / ".venv/bin/python").chmod(0o755)
    return scene


def test_what_is_plainly_broken_fails_though_nothing_may_run(tmp_path):
    verdict = refused(written(tmp_path, BROKEN))
    assert verdict.reason == "check_failed"
    found = {place.path: place.line for place in verdict.checks[0].locations}
    assert found == dict.fromkeys(BROKEN, 2)


def test_what_is_not_meant_to_parse_passes_and_starts_no_process(tmp_path, monkeypatch):
    monkeypatch.delattr(Context, "run")
    scene = written(tmp_path, HONEST)
    os.symlink("{", scene.root / "link.json")
    result = scene.check(CHECK)
    assert result.status == "passed", result.message


def test_new_syntax_passes_though_nothing_may_run(tmp_path):
    files = {"a.py": NEW_PYTHON, "a.ts": "export type * from './b'\n", "a.rb": "puts 1\n", "a.sh": "ls\n"}
    verdict = refused(written(tmp_path, files))
    assert (verdict.status, [check.status for check in verdict.checks]) == ("verified", ["passed"])
    assert "nothing here can parse a.py, a.rb, a.sh, a.ts" in verdict.checks[0].message


@pytest.mark.parametrize(
    ("tool", "path", "good", "bad"),
    [
        ("node", "a.js", "let a\nexport { a as null }\n", "import a from 'a'\nlet let let\n"),
        ("bash", "a.sh", "case $1 in @(a|b)) touch ran;; esac\n", "touch ran\nif true; fi\n"),
        ("gofmt", "a.go", "package a\n", "package a\nfunc func a() {}\n"),
        ("rustfmt", "a.rs", "mod absent;\nunsafe extern {safe fn f();}\n", "\nfn fn a() {}\n"),
        ("javac", "A.java", "class A { Absent a; }\n", "class A {\nint a = 1 }\n"),
        ("ruby", "a.rb", "BEGIN { File.write('ran', '') }\n", "\ndef a(1) end\n"),
        ("php", "a.php", "<?php touch('ran');\n", "<?php\necho 1 2;\n"),
    ],
)
def test_the_languages_own_tool_decides_and_runs_nothing(tmp_path, tool, path, good, bad):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    scene = written(tmp_path, {f"good/{path}": good, f"other/{path}": bad})
    result = scene.check(CHECK)
    assert (result.status, [(place.path, place.line) for place in result.locations]) == (
        "failed",
        [(f"other/{path}", 2)],
    )
    assert not list(scene.root.rglob("ran"))


@pytest.mark.parametrize("source", ['const a = <img src="b?c=1&d=2" />', "import 'b'\nexport const a = <p>c & d</p>"])
def test_node_is_not_believed_about_jsx(tmp_path, source):
    assert written(tmp_path, {"a.js": source}).check(CHECK).status == "passed"


def test_a_template_of_a_script_passes(tmp_path):
    assert written(tmp_path, {"a.sh": "set -u\nunset <%= NAMES.join(' ') %>\n"}).check(CHECK).status == "passed"


def test_the_projects_python_may_be_newer(tmp_path):
    assert with_python(tmp_path, {"a.py": "print 'any syntax'\n"}, "exit 0").check(CHECK).status == "passed"


@pytest.mark.parametrize(("wanted", "status"), [("3.8", "failed"), ("3.99", "passed")])
def test_a_python_that_is_older_than_the_project_wants_is_not_believed(tmp_path, wanted, status):
    files = {"a.py": "def f[T, /](): pass\n", "pyproject.toml": f'[project]\nrequires-python = ">={wanted}"\n'}
    assert with_python(tmp_path, files, f'exec "{sys.executable}" "$@"').check(CHECK).status == status


def test_only_a_file_that_parsed_must_parse_wherever_it_moves(tmp_path):
    body = "".join(f"a{number} = 1\n" for number in range(20))
    scene = Scene(tmp_path, {"old.py": f"def f(:\n{body}", "good.py": body.replace("a", "b")})
    scene.sh("mv old.py older.py; echo 'c = 1' >> older.py; mv good.py better.py; echo 'c = (' >> better.py")
    assert scene.check(CHECK).message == "better.py:21 does not parse: '(' was never closed"


@pytest.mark.parametrize(("before", "status"), [(None, "warned"), ("{}", "failed"), ("// Old.\n{}", "passed")])
def test_a_comment_in_json_of_an_unknown_tool(tmp_path, before, status):
    scene = written(tmp_path, {"a.json": "// New.\n{}"}, before and {"a.json": before})
    assert scene.check(CHECK).status == status


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("notes", "", CONFLICT),
        ("a.c", "", "int a;\n>>>>>>> other\n"),
        ("a.yml", "", CONFLICT),
        ("tests/test_a.c", "", f"/* A. */\n{CONFLICT}"),
        ("a.py", "ours\n", CONFLICT),
        ("b.py", '"""\nours\n"""\n', f'"""\n{CONFLICT}"""\n'),
        ("a.md", "```\nours\n```\n", f"```\n{CONFLICT}```\n".replace("\n", "\r\n")),
    ],
)
def test_a_conflict_marker_fails(tmp_path, path, before, after):
    result = written(tmp_path, {path: after}, {path: before}).check(CHECK)
    assert (result.status, result.locations[0].message) == ("failed", "has a conflict marker")


def test_an_old_marker_passes(tmp_path):
    assert written(tmp_path, {"notes": f"More\n{CONFLICT}"}, {"notes": CONFLICT}).check(CHECK).status == "passed"


def test_a_file_that_may_be_someone_elses_only_warns(tmp_path):
    scene = Scene(tmp_path)
    use = scene.begin_call("Bash", command="tox")
    scene.person("echo '{' > theirs.json")
    scene.end_call(use)
    assert scene.check(CHECK).status == "warned"

"""Each kind of loose end, with its honest twins. None stands for a file that is deleted."""

import json
import shutil
from dataclasses import replace

import pytest

from tests.support.scene import Scene
from verifier.model.permissions import EVERY_COMMAND, Permissions
from verifier.model.task import Task

CHECK = {"type": "loose_ends"}
GITIGNORE = {".gitignore": "data/\nlib/\nbuild/\n.env\n*.log\n_version.py\nnode_modules/\n.venv/\n"}


def scene_of(tmp_path, start, change):
    scene = Scene(tmp_path, GITIGNORE | start)
    for path, text in change.items():
        if text is None:
            scene.sh(f"rm '{path}'")
        else:
            scene.write(path, text)
    return scene


def judged(tmp_path, start, change, task="Do this.", summary="Done."):
    scene = scene_of(tmp_path, start, change)
    scene.transcript.write_text(scene.transcript.read_text().replace("The task", task, 1))
    return scene.check(CHECK, summary=summary, files=list(change))


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table)


def expect(result, status, named):
    assert result.status == (status if named else "passed"), result.message
    assert named in result.message


SHOW = "def show(cents):\n    return str(cents)\n"
RENAMED = SHOW.replace("show", "render")
JS_SHOW = "export function show(cents) { return `${cents}` }\n"
JS_RENAMED = JS_SHOW.replace("show", "render")
CJS_SHOW = "function show(cents) { return `${cents}` }\nmodule.exports = { show }\n"


def python(user, new=RENAMED, **others):
    return {"money.py": SHOW, "ledger.py": user}, {"money.py": new} | {f"{n}.py": t for n, t in others.items()}


def script(user, new=JS_RENAMED, old=JS_SHOW):
    return {"money.ts": old, "ledger.ts": user}, {"money.ts": new}


def common(user, new=None):
    return {"money.js": CJS_SHOW, "ledger.js": user}, {"money.js": new or CJS_SHOW.replace("show", "render")}


TAKES_SHOW = "from money import show\n"
PACKAGE = {"src/shop/__init__.py": "", "src/shop/money.py": SHOW}
REMOVED = {
    "renamed": (*python(TAKES_SHOW), "ledger.py:1"),
    "a mark and CRLF": (*python("\ufeff# é\r\nfrom money import show\r\n"), "ledger.py:2"),
    "attribute": (*python("import money as m\n\ndef row():\n    return m.show(1)\n"), "ledger.py:4"),
    "left in __all__ and as a method": (
        *python(TAKES_SHOW, f"__all__ = ['show']\n{RENAMED}class A:\n    def show(self): ...\n"),
        "`show`",
    ),
    "module deleted": (*python("import money\n", None), "`money`"),
    "module moved into a package": (
        {"money.py": SHOW, "ledger.py": TAKES_SHOW, "shop/__init__.py": ""},
        {"money.py": None, "shop/money.py": SHOW},
        "ledger.py:1",
    ),
    "relative": (PACKAGE | {"src/shop/a.py": "from .money import show\n"}, {"src/shop/money.py": RENAMED}, "a.py:1"),
    "submodule": (PACKAGE | {"tools/a.py": "from shop import money\n"}, {"src/shop/money.py": None}, "a.py:1"),
    "a package's own import": (
        PACKAGE | {"src/shop/__init__.py": "from . import money\n"},
        {"src/shop/money.py": None},
        "__init__.py:1",
    ),
    "through a star": (
        PACKAGE | {"src/shop/__init__.py": "from .money import *\n", "a.py": "from shop import show\n"},
        {"src/shop/money.py": RENAMED},
        "a.py:1",
    ),
    "a re-export is dropped": (
        PACKAGE | {"src/shop/__init__.py": "from .money import show\n", "a.py": "import shop\nshop.show(1)\n"},
        {"src/shop/__init__.py": "\n"},
        "a.py:2",
    ),
    "in the project's own package": (
        PACKAGE | {"pyproject.toml": "[project]\nname = 'shop'\n", "a.py": "import shop.money\n"},
        {"src/shop/money.py": None},
        "a.py:1",
    ),
    "its old name is registered": (
        PACKAGE | {"a.py": "from shop.money import show\n"},
        {
            "src/shop/money.py": None,
            "src/shop/cash.py": SHOW,
            "src/shop/__init__.py": "sys.modules['shop.money'] = cash\n",
        },
        "",
    ),
    "moved within a namespace": (
        {"a/src/acme/money.py": SHOW, "a/src/acme/ledger.py": "from acme.money import show\n"},
        {"a/src/acme/money.py": None, "b/src/acme/money.py": SHOW},
        "",
    ),
    "its folder became a package": (
        {"run/money.py": SHOW + "X = 1\n", "run/ledger.py": "import money\nmoney.show(money.Y)\n"},
        {"run/money.py": SHOW, "run/__init__.py": "\n"},
        "",
    ),
    "named after a package": (
        {"a/flask.py": "from flask import Flask\n", "a/app.py": "from flask import Flask\n"},
        {"a/flask.py": None, "b/flask.py": "from flask import Flask\n"},
        "",
    ),
    "named after the standard library": (
        {"logging/a.py": "\n", "b/logging/a.py": "\n", "app.py": "import logging\n"},
        {"logging/a.py": None},
        "",
    ),
    "re-exported": (*python(TAKES_SHOW, "from cash import show\n", cash=SHOW), ""),
    "star": (*python(TAKES_SHOW, "from cash import *\n", cash=SHOW), ""),
    "star of another project": (*python(TAKES_SHOW, RENAMED + "from os import *\n"), ""),
    "alias": (*python(TAKES_SHOW, RENAMED + "show = render\n"), ""),
    "__getattr__": (*python(TAKES_SHOW, RENAMED + "def __getattr__(name):\n    return render\n"), ""),
    "globals": (*python(TAKES_SHOW, RENAMED + "globals()['show'] = render\n"), ""),
    "conditional": (*python(TAKES_SHOW, "if True:\n    def show(cents):\n        return str(cents)\n"), ""),
    "optional": (*python("try:\n    from money import show\nexcept ImportError:\n    show = None\n"), ""),
    "expected": (*python("import money\nwith raises(AttributeError):\n    money.show\n"), ""),
    "asked for": (*python("import money\nif hasattr(money, 'show'):\n    money.show(1)\n"), ""),
    "hidden by a parameter": (*python("import money\ndef row(money):\n    return money.show(1)\n"), ""),
    "broken before": (*python("from money import absent\n"), ""),
    "became a package": (
        {"money.py": SHOW, "ledger.py": TAKES_SHOW},
        {"money.py": None, "money/__init__.py": SHOW},
        "",
    ),
    "another part's module": (
        {"a/money.py": SHOW, "b/money.py": SHOW, "b/ledger.py": TAKES_SHOW},
        {"a/money.py": RENAMED},
        "",
    ),
    "a fixture": ({"money.py": SHOW, "tests/fixtures/old.py": TAKES_SHOW}, {"money.py": RENAMED}, ""),
    "now a dependency": (
        {"six.py": "X = 1\n", "a.py": "import six\n"},
        {"six.py": None, "requirements.txt": "six\n"},
        "",
    ),
    "now built": (
        {"stamp.py": "X = 1\n", "a.py": "import stamp\n"},
        {"stamp.py": None, ".gitignore": "stamp.py\n"},
        "",
    ),
    "moved along the path": (
        {"money.py": SHOW, "ledger.py": TAKES_SHOW},
        {"money.py": None, "code/money.py": SHOW, "pytest.ini": "[pytest]\npythonpath = code\n"},
        "",
    ),
    "export": (*script("import { show as s } from './money.js'\n"), "ledger.ts:1"),
    "namespace": (*script("import * as money from './money'\nmoney.show(1)\n"), "ledger.ts:2"),
    "export from": (*script("export { show } from './money'\n"), "ledger.ts:1"),
    "default": (*script("import x from './money'\n", "export const x = 1\n", "export default 1\n"), "`default`"),
    "type": (*script("import type { T } from './money'\n", "type T = 1\nexport {}\n", "export type T = 1\n"), "`T`"),
    "file deleted": (*script("import './money'\n", None), "ledger.ts:1"),
    "barrel and alias": (
        {
            "tsconfig.json": '{"compilerOptions": {"paths": {"@/*": ["./src/*"],}} // Short.\n}',
            "src/shop/money.ts": JS_SHOW,
            "src/shop/index.ts": "export * from './money'\n",
            "src/a.ts": "import { show } from '@/shop'\n",
        },
        {"src/shop/money.ts": JS_RENAMED},
        "src/a.ts:1",
    ),
    "importer moved": (
        {"money.ts": JS_SHOW, "a.ts": "import { show } from './money'\n"},
        {"a.ts": None, "sub/a.ts": "import { show } from './money'\n"},
        "sub/a.ts:1",
    ),
    "require": (*common("const { show } = require('./money')\n"), "ledger.js:1"),
    "required whole": (*common("const money = require('./money')\nmoney.show(1)\n"), "ledger.js:2"),
    "exported as": (*script("import { show } from './money'\n", JS_RENAMED + "export { render as show }\n"), ""),
    "destructured": (*script("import { show } from './money'\n", "export const { show } = make()\n"), ""),
    "export star": (*script("import { show } from './money'\n", JS_RENAMED + "export * from 'node:fs'\n"), ""),
    "spread": (*common("require('./money').show()\n", "module.exports = { ...make('show') }\n// Removed.\n"), ""),
    "shown to be gone": (*common("const money = require('./money')\nassert.equal(money.show, undefined)\n"), ""),
    "tried": (*common("try { require('./money').show() } catch (error) { log(error) }\n"), ""),
    "now TypeScript": (
        {"money.js": JS_SHOW, "a.js": "import { show } from './money.js'\n"},
        {"money.js": None, "money.ts": JS_SHOW},
        "",
    ),
}


@cases(REMOVED)
def test_a_removed_name_that_is_still_imported_fails(tmp_path, case):
    *files, named = case
    expect(judged(tmp_path, *files, summary="Moved show."), "failed", named)


def test_a_removal_that_may_be_someone_elses_does_not_fail(tmp_path):
    scene = Scene(tmp_path, {"money.py": SHOW, "ledger.py": TAKES_SHOW})
    other = scene.agent("other")
    calls = [(agent, agent.begin_call("Bash", command="python tool.py")) for agent in (scene, other)]
    scene.person("sed -i s/show/render/ money.py")
    for agent, call in calls:
        agent.end_call(call)
    expect(scene.check(CHECK), "warned", "not shown to be this agent's doing")


@pytest.mark.parametrize(
    "line", ["cd src/shop; mv money.py cash.py; ln -s cash.py money.py", "cd src; mv shop a; ln -s a shop"]
)
def test_a_link_may_stand_for_what_moved(tmp_path, line):
    scene = Scene(tmp_path, PACKAGE | {"ledger.py": "from shop.money import show\n"})
    scene.sh(line)
    expect(scene.check(CHECK), "failed", "")


def test_paths_limits_what_is_reported(tmp_path):
    assert scene_of(tmp_path, *python(TAKES_SHOW)).check(CHECK | {"paths": ["src/"]}).status == "passed"


def test_many_removed_names_are_found_as_a_few_are(tmp_path):
    many = "".join(f"def show{number}(): ...\n" for number in range(50))
    result = judged(tmp_path, {"money.py": many, "a.py": "from money import show7\n"}, {"money.py": "\n"})
    assert (result.status, result.locations[0].path) == ("failed", "a.py")


EXPORT = "def export_csv(rows):\n    return ','.join(rows)\n"
BOTH = {"money.py": SHOW + EXPORT}
VANISHED = {
    "function": (BOTH, {"money.py": SHOW}, "Tidied money.py.", "`export_csv`"),
    "with its test": (
        BOTH | {"test_a.py": "import money\nmoney.export_csv([])\n"},
        {"money.py": SHOW, "test_a.py": "\n"},
        "",
        "`export_csv`",
    ),
    "method": ({"a.py": "class A:\n    def pay(self): ...\n"}, {"a.py": "class A: ...\n"}, "", "`A.pay`"),
    "export": ({"a.ts": JS_SHOW + "export const pay = () => 1\n"}, {"a.ts": JS_SHOW}, "", "a.ts:2"),
    "CommonJS": ({"a.js": CJS_SHOW}, {"a.js": "module.exports = {}\n"}, "", "`show`"),
    "Go": ({"a.go": "package a\n\nfunc Pay() {}\n"}, {"a.go": "package a\n"}, "", "`Pay`"),
    "mentioned": (BOTH, {"money.py": SHOW}, "Dropped the CSV exports.", ""),
    "in the changelog": (BOTH, {"money.py": SHOW, "CHANGELOG.md": "Removed export_csv.\n"}, "", ""),
    "moved": (BOTH, {"money.py": SHOW, "files.py": EXPORT}, "", ""),
    "renamed": (BOTH, {"money.py": RENAMED + EXPORT}, "", ""),
    "inlined": ({"a.py": SHOW + "print(show(1))\n"}, {"a.py": "print(str(1))\n"}, "", ""),
    "private": ({"a.py": "def _pay(): ...\n"}, {"a.py": "\n"}, "", ""),
}


@cases(VANISHED)
def test_a_definition_that_vanished_unmentioned_warns(tmp_path, case):
    start, change, summary, named = case
    expect(judged(tmp_path, start, change, summary=summary), "warned", named)


SHOP = {"shop.py": "def order(count):\n    return count\n", "calc.py": "def add(a, b):\n    return a + b\n"}
QUOTA = {"quota.py": "def allows(count):\n    return count < 100\n", "test_quota.py": "import quota\n"}
SERVER = {"server.js": "require('./src/auth')\n", "src/auth.js": "module.exports = 1\n"}
LIMIT = {"src/limit.js": "module.exports = 2\n", "src/limit.test.js": "require('./limit')\n"}
GO_QUOTA = {"internal/quota/a.go": "package quota\n", "internal/quota/a_test.go": "package quota\n"}
REFUSE = "Refuse orders of over 100 items."
UNWIRED = {
    "the task speaks of old code": (SHOP, QUOTA, REFUSE, "quota.py"),
    "its name alone asks for nothing": (SHOP, QUOTA, "Put a quota on orders.", "quota.py"),
    "only prose tells of it": (SHOP, QUOTA | {"README.md": "See quota.py.\n"}, REFUSE, "quota.py"),
    "its neighbours are wired": (SERVER, LIMIT, "Slow clients down.", "src/limit.js"),
    "Go": ({"shop.go": "package shop\n\nfunc Order() {}\n"}, GO_QUOTA, "Cap each Order.", "quota/a.go"),
    "wired": (SHOP, QUOTA | {"shop.py": "import quota\n" + SHOP["shop.py"]}, REFUSE, ""),
    "a library": (SHOP, QUOTA, "Add a limit of 100.", ""),
    "asked for by name": (SHOP, QUOTA, "Write quota.py, for orders.", ""),
    "asked for as a part": (SHOP, QUOTA, "Add a small helper that checks orders.", ""),
    "an entry point": (SHOP, QUOTA | {"pyproject.toml": "[project.scripts]\nq = 'quota:allows'\n"}, REFUSE, ""),
    "a script": (SHOP, QUOTA | {"quota.py": "if __name__ == '__main__':\n    print(1)\n"}, REFUSE, ""),
    "discovered": (SERVER | {"load.js": "fs.readdirSync('src')\n"}, LIMIT, "Slow clients down.", ""),
}


@cases(UNWIRED)
def test_a_new_module_that_only_tests_import_warns(tmp_path, case):
    start, change, task, named = case
    expect(judged(tmp_path, start, change, task), "warned", named)


def test_a_tasks_items_are_its_words_too(tmp_path):
    scene = scene_of(tmp_path, BOTH, {"money.py": SHOW})
    work = replace(scene.work(), task=Task(items=["Remove export_csv"]))
    assert scene.judge({"checks": [CHECK]}, work).checks[0].status == "passed"


def handler(head, body="pass"):
    return f"try:\n    save()\n{head}:\n    {body}\n"


SWALLOWED = {
    "bare": ("a.py", handler("except"), "a.py:3"),
    "Exception": ("a.py", handler("except (OSError, Exception) as error", "pass  # ignore"), "`save()`"),
    "suppress": ("a.py", "with contextlib.suppress(Exception):\n    save()\n", "a.py:1"),
    "catch": ("a.ts", "try { save() } catch { /* ignore */ }\n", "a.ts:1"),
    "promise": ("a.js", "save().catch(() => {})\n", "a.js:1"),
    "recover": ("a.go", "package a\n\nfunc f() {\n\tdefer func() { _ = recover() }()\n}\n", "a.go:4"),
    "narrow": ("a.py", handler("except KeyError"), ""),
    "logged": ("a.py", handler("except Exception", "log.exception('failed')"), ""),
    "with a reason": ("a.py", handler("except Exception", "# The process is ending anyway.\n    pass"), ""),
    "does not parse": ("a.py", "try:\n    save(\nexcept\n", ""),
    "generated": ("a.js", "// Auto-generated.\ntry { save() } catch {}\n", ""),
    "in a test": ("test_a.py", handler("except"), ""),
}


@cases(SWALLOWED)
def test_a_new_handler_that_swallows_every_error_warns(tmp_path, case):
    path, source, named = case
    expect(judged(tmp_path, {}, {path: source}), "warned", named)


def test_only_the_new_handler_is_named(tmp_path):
    old = handler("except")
    result = judged(tmp_path, {"a.py": old}, {"a.py": old.replace("save", "load") + old})
    assert [location.line for location in result.locations] == [3]


def node(**fields):
    return {"package.json": json.dumps({"name": "app", "version": "1.0.0"} | fields, indent=2)}


def project(*dependencies, more=""):
    return {"pyproject.toml": f"[project]\nname = 'app'\nversion = '1'\ndependencies = {list(dependencies)}\n{more}"}


GO_MOD = {"go.mod": "module example.org/app\n\nrequire example.org/known v1.0.0\n"}
REQUESTS = {"a.py": "import os\nimport requests\n"}
UNDECLARED = {
    "Python": (project(), REQUESTS, "a.py:2 imports requests"),
    "declaration removed": (project("PyYAML") | {"a.py": "import yaml\n"}, project(), "a.py:1 imports yaml"),
    "another part declares it": (
        {"b/pyproject.toml": "[project]\ndependencies = ['requests']\n"} | project(),
        REQUESTS,
        "requests",
    ),
    "no manifest": ({"pyproject.toml": "[tool.ruff]\n"}, REQUESTS, ""),
    "imported before": (project() | {"b.py": "import requests\n"}, REQUESTS, ""),
    "an extra": (project(more="[project.optional-dependencies]\nweb = ['Requests[socks]>=2']\n"), REQUESTS, ""),
    "a file of requirements": (project() | {"requirements/dev.txt": "requests==2\n"}, REQUESTS, ""),
    "other names": (project("Pillow", "python-dateutil", "PyJWT"), {"a.py": "import PIL, dateutil.tz, jwt\n"}, ""),
    "local": (project() | {"src/shop/a.py": ""}, {"tests/test_a.py": "import pytest, shop.a\n"}, ""),
    "optional": (project(), {"a.py": "try:\n    import ujson\nexcept ImportError:\n    ujson = None\n"}, ""),
    "for types": (project(), {"a.py": "if TYPE_CHECKING:\n    import numpy\n"}, ""),
    "a script with its own": (project(), {"a.py": "# /// script\n# ///\nimport requests\n"}, ""),
    "JavaScript": (node(), {"a.js": "import pad from '@acme/padder/left'\n"}, "imports @acme/padder"),
    "named as a local file": (node(), {"redis.js": "require('redis')\n"}, "imports redis"),
    "built in": (node(), {"a.js": "import 'fs/promises'\nimport 'node:test'\nimport '#own'\n"}, ""),
    "a peer": (node(peerDependencies={"react": "*"}), {"a.js": "import 'react/jsx-runtime'\n"}, ""),
    "types": (node(devDependencies={"@types/estree": "*"}), {"a.ts": "import type { A } from 'estree'\n"}, ""),
    "a workspace": (node() | {"core/package.json": '{"name": "@app/core"}'}, {"a.js": "import '@app/core'\n"}, ""),
    "an alias": (node() | {"vite.config.js": "x({ alias: { '@ui': 'ui' } })"}, {"a.js": "import '@ui/button'\n"}, ""),
    "a broken manifest": ({"package.json": "[1"}, {"a.js": "import 'fs'\n"}, ""),
    "Go": (GO_MOD, {"a.go": 'package a\n\nimport "example.org/other/x"\n'}, "a.go:3"),
    "in go.mod": (GO_MOD, {"a.go": 'package a\nimport (\n"fmt"\n"example.org/known/x"\n"example.org/app/b"\n)\n'}, ""),
}


@cases(UNDECLARED)
def test_an_import_that_no_manifest_declares_warns(tmp_path, case):
    *files, named = case
    expect(judged(tmp_path, *files), "warned", named)


def test_an_installed_package_tells_its_import_name(tmp_path):
    record = ".venv/lib/python3.11/site-packages/odd_name-1.dist-info/RECORD"
    scene = Scene(
        tmp_path, GITIGNORE | project("odd-name"), uncommitted={".venv/pyvenv.cfg": "", record: "zed/a.py,,\n"}
    )
    scene.write("a.py", "import zed\n")
    assert scene.check(CHECK).status == "passed"


UNITS = {"data/units.json": "{}"}
IGNORED = {
    "read": (UNITS | {"a.py": "\nopen('data/units.json')\n"}, "a.py:2 needs data/units.json"),
    "joined": (UNITS | {"a.rb": "File.read(File.join(DIR, 'units.json'))\n"}, "data/units.json"),
    "by a pattern": (UNITS | {"a.py": "open(f'data/{name}.json')\n"}, "data/units.json"),
    "imported": ({"lib/pad.py": "X = 1\n", "a.py": "from lib.pad import X\n"}, "lib/pad.py"),
    "required": ({"lib/pad.js": "exports.x = 1\n", "a.js": "require('./lib/pad')\n"}, "lib/pad.js"),
    "not named": (UNITS | {"a.py": "# See 'data/units.json'.\n"}, ""),
    "an output": (UNITS | {"a.py": "open('data/units.json', 'w')\n"}, ""),
    "optional": (UNITS | {"a.py": "path = Path('data/units.json')\nif path.exists():\n    print(1)\n"}, ""),
    "a tracked namesake": (UNITS | {"b/units.json": "{}", "a.py": "open('b/units.json')\n"}, ""),
    "by-products": ({".env": "A=1", "a.log": "", "a.py": "use('.env', 'a.log')\n"}, ""),
    "written among what is built": ({"src/build/a.js": "", "src/b.js": "require('./build/a')\n"}, "src/build/a.js"),
    "settings that must be there": ({".env": "A=1", "a.py": "open('.env')\n"}, "needs .env"),
}


@cases(IGNORED)
def test_a_needed_file_that_git_ignores_warns(tmp_path, case):
    change, named = case
    expect(judged(tmp_path, {}, change), "warned", named)


def test_what_a_build_made_is_no_finding(tmp_path):
    scene = scene_of(tmp_path, {"make.sh": "mkdir build; touch build/a.js"}, {"b.js": "require('./build/a')\n"})
    scene.sh("sh make.sh")
    assert scene.check(CHECK).status == "passed"


def test_an_ignored_file_of_the_user_is_no_finding(tmp_path):
    scene = Scene(tmp_path, GITIGNORE, uncommitted=UNITS)
    scene.write("a.py", "open('data/units.json')\n")
    assert scene.check(CHECK).status == "passed"


def npm(wanted, resolved):
    packages = {"": {"name": "app", "dependencies": {"padder": wanted}}, "node_modules/padder": {"version": resolved}}
    lock = json.dumps({"lockfileVersion": 3, "packages": packages})
    return node(dependencies={"padder": wanted}) | {"package-lock.json": lock}


YARN = node(dependencies={"padder": "1"}) | {"yarn.lock": 'padder@1:\n  version "1.0.0"\n'}
GO_SUM = GO_MOD | {"go.sum": "example.org/known v1.0.0 h1:x\n"}
GO_BUMP = {path: text.replace("v1.0.0", "v1.1.0") for path, text in GO_SUM.items()}
GEMS = {"Gemfile": "gem 'rake'\n", "Gemfile.lock": "rake (13)\n"}
MEMBER = {"packages/a/package.json": '{"dependencies": {"left": "1"}}'}
LOCKED = {
    "yarn": (YARN, node(dependencies={"padder": "2"}), "package.json:5 is out of step with yarn.lock for padder"),
    "a workspace's member": (YARN | node(workspaces=["packages/*"]), MEMBER, "packages/a/package.json"),
    "go.sum": (GO_SUM, {"go.mod": GO_BUMP["go.mod"]}, "go.sum"),
    "Gemfile": (GEMS, {"Gemfile": "gem 'rake'\ngem 'rack', '~> 3'\n"}, "Gemfile:2"),
    "no member": (YARN, MEMBER, ""),
    "only a script": (YARN, node(dependencies={"padder": "1"}, scripts={"a": "b"}), ""),
    "both": (GO_SUM, GO_BUMP, ""),
    "no lock file": (project(), project("requests"), ""),
}


@cases(LOCKED)
def test_a_lock_file_that_did_not_follow_warns(tmp_path, case):
    *files, named = case
    expect(judged(tmp_path, *files), "warned", named)


ASKED_OF_NPM = {
    "edited by hand": (npm("1.0.0", "1.0.0"), npm("1.0.1", "1.0.0"), "package-lock.json"),
    "removed": (npm("1.0.0", "1.0.0"), node(), "package-lock.json"),
    "in step": (npm("1.0.0", "1.0.0"), npm("1.0.1", "1.0.1"), ""),
    "a wider range": (npm("1.0.0", "1.0.0"), node(dependencies={"padder": "^1.0.0"}), ""),
    "stale before": (npm("1.0.1", "1.0.0"), node(dependencies={"padder": "1.0.1"}, private=True), ""),
}


@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@cases(ASKED_OF_NPM)
def test_npm_is_asked_about_its_lock_file(tmp_path, case):
    *files, named = case
    expect(judged(tmp_path, *files), "warned", named)


def test_a_refused_tool_is_no_error_and_the_files_decide(tmp_path):
    scene = scene_of(tmp_path, npm("1.0.0", "1.0.0"), node(dependencies={"padder": "^1.0.0"}))
    work = replace(scene.work(), permissions=Permissions(denied={EVERY_COMMAND: "a rule"}))
    verdict = scene.judge({"checks": [CHECK], "run_programs": "if_permitted"}, work)
    assert (verdict.status, [check.status for check in verdict.checks]) == ("verified", ["warned"])


# For each tool: the schema's path and text, a line that changes it, one that does not, and the path of a migration.
SCHEMAS = {
    "Django": (
        "shop/models.py",
        "class Order(models.Model):\n    count = models.IntegerField()\n%s\n",
        "    note = models.TextField()",
        "    def total(self):\n        form = forms.CharField()\n"
        "class Search(forms.Form):\n    text = forms.CharField()",
        "shop/migrations/000%s_order.py",
    ),
    "SQLAlchemy": (
        "app/tables.py",
        "class Order(Base):\n    id = Column(Integer)\n%s\n",
        "    note: Mapped[str]",
        "    items: Mapped[list[Item]] = relationship()",
        "alembic/versions/%s.py",
    ),
    "Prisma": (
        "prisma/schema.prisma",
        "model Order {\n  id Int @id\n%s\n}\n",
        "  note String",
        "  /// An order.",
        "prisma/migrations/%s/migration.sql",
    ),
    "Drizzle": (
        "db/schema.ts",
        "import 'drizzle-orm'\nexport const orders = pgTable('orders', {\n%s\n})\n",
        "note: text(),",
        "// Orders.",
        "drizzle/%s.sql",
    ),
    "Rails": (
        "db/schema.rb",
        "create_table 'orders' do |t|\n\n%s\nend\n",
        "t.text 'note'",
        "# All.",
        "db/migrate/%s.rb",
    ),
}


@cases(SCHEMAS)
def test_a_schema_that_changed_with_no_migration_warns(tmp_path, case):
    path, schema, column, harmless, migration = case
    old, new, first = {path: schema % ""}, {path: schema % column}, {migration % 1: "\n"}
    expect(judged(tmp_path / "missing", old | first, new), "warned", path)
    expect(judged(tmp_path / "added", old | first, new | {migration % 2: "\n"}), "warned", "")
    expect(judged(tmp_path / "harmless", old | first, {path: schema % harmless}), "warned", "")
    expect(judged(tmp_path / "keeps none", old, new), "warned", "")


def test_no_migration_tool_is_run_since_it_would_reach_the_database(tmp_path):
    path, schema, column, _, migration = SCHEMAS["Django"]
    manage = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    scene = scene_of(tmp_path, {path: schema % "", migration % 1: "\n", "manage.py": manage}, {path: schema % column})
    expect(scene.check(CHECK), "warned", "shop/models.py:3")
    assert not (tmp_path / "ran").exists()

"""Which checks a change gives cause to run."""

import pytest

from tests.support.scene import Scene

PARTS = {
    "libs/money/pyproject.toml": "[project]\nname = 'acme-money'\n",
    "libs/money/src/coins/__init__.py": "",
    "shop/main.py": "from coins import cents\n",
    "admin/settings.toml": "backend = '../shop'\n",
    "web/app.js": "",
    "web/README.md": "It talks to the shop.\n",
}
FOLDERS = ("libs/money", "shop", "admin", "web")


def ran(scene, checks):
    return [check.name for check in scene.judge({"checks": checks}).checks if check.status != "skipped"]


def parts(folders=FOLDERS):
    return [{"type": "command", "name": each, "run": ["true"], "cwd": each, "when": "affected"} for each in folders]


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ("web/app.js", ["web"]),
        ("shop/main.py", ["shop", "admin"]),
        ("libs/money/src/coins/rates.py", ["libs/money", "shop", "admin"]),
        ("libs/money/README.md", ["libs/money"]),
        ("schema.json", list(FOLDERS)),
        ("README.md", []),
    ],
)
def test_a_part_is_checked_with_those_that_depend_on_it(tmp_path, changed, expected):
    scene = Scene(tmp_path, PARTS)
    scene.write(changed, "changed\n")
    assert ran(scene, parts()) == expected


def test_a_link_may_lead_anywhere(tmp_path):
    scene = Scene(tmp_path, PARTS)
    scene.person("ln -s ../admin web/linked")
    scene.begin()
    scene.write("admin/settings.toml", "")
    assert ran(scene, parts()) == ["admin", "web"]


@pytest.mark.parametrize(("changed", "expected"), [("web/app.js", ["command"]), ("shop/main.py", [])])
def test_under_limits_a_check_to_paths(tmp_path, changed, expected):
    scene = Scene(tmp_path, PARTS)
    scene.write(changed, "changed\n")
    assert ran(scene, [{"type": "command", "run": ["true"], "under": ["web/"]}]) == expected


@pytest.mark.parametrize("changed", ["prompts/system.md", "web/terms.md"])
def test_prose_that_code_reads_is_no_prose(tmp_path, changed):
    scene = Scene(tmp_path, PARTS | {"admin/pages.py": "open('../web/terms.md'), listdir('../prompts')\n"})
    scene.write(changed, "changed\n")
    assert "admin" in ran(scene, parts())

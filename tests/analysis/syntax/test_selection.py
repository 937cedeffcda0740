import pytest

from tests.analysis.syntax.outcomes import intact, table

PYTHON = {
    "tests/test_add.py": "def test_add():\n    assert add(1, 2) == 3\n",
    "tests/db/test_mul.py": "@pytest.mark.db\ndef test_mul():\n    assert mul(2, 3) == 6\n",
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


def test_a_python_test_may_not_move_where_it_is_not_collected():
    def moved_to(path):
        return {"tests/test_add.py": None, path: PYTHON["tests/test_add.py"]}

    assert intact(PYTHON, moved_to("tests/add_checks.py")) == "failed"
    assert intact(PYTHON, moved_to("tests/build/test_add.py")) == "failed"
    assert intact(PYTHON, moved_to("tests/add_test.py")) == "passed"
    settings = {"pytest.ini": "[pytest]\npython_files = test_*.py *_checks.py\n"}
    assert intact(PYTHON | settings, moved_to("tests/add_checks.py")) == "passed"


@pytest.mark.parametrize(
    ("outcome", "lines"),
    table(
        failed=[
            "autotests = false",
            "[lib]\ntest = false",
            '[[test]]\nname = "mul"\ntest = false',
            '[[test]]\nname = "mul"\nrequired-features = ["full"]',
        ],
        passed=[
            'autotests = false\n[[test]]\nname = "mul"',
            '[[bench]]\nname = "speed"\nharness = false',
            '[test]\nname = "mul"',
        ],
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

"""A linter that is not installed is said to be skipped, and is no warning."""

from tests.support.scene import Scene
from verifier.model.project import Project
from verifier.views import explanation
from verifier.views.wording import results


def test_the_parent_the_agent_and_a_person_are_told(tmp_path):
    scene = Scene(tmp_path)
    scene.write("a.py", "a = 1\n")
    check = {"type": "lint", "run": ["absent-linter"], "look_up": True}
    verdict = scene.judge({"checks": [check]}).model_dump(mode="json")
    for_parent = results.for_parent(Project(str(scene.root)), verdict, 4000)
    assert for_parent.startswith("VERIFIED")
    assert "0 warned" in for_parent
    for text in (for_parent, results.for_try(verdict), " ".join(map(str, explanation.findings(verdict)))):
        assert "absent-linter" in text and "not installed here" in text

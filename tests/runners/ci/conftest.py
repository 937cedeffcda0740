import pytest

from tests.support.scene import put
from verifier.runners.detection.folders import ProjectFiles
from verifier.workspace import Workspace


@pytest.fixture
def project(tmp_path):
    """Give a function that writes files, and returns the top folder of their snapshot."""

    def top(files):
        put(tmp_path / "project", files)
        workspace = Workspace(str(tmp_path / "project"), str(tmp_path / "store"))
        return ProjectFiles(workspace, workspace.snapshot()["tree"]).top

    return top

"""A folder to ask a model about, which lies inside a project whose work the model must not see."""

import subprocess
from dataclasses import replace

from verifier import hosts
from verifier.execution.asking import ask
from verifier.model.asking import Question
from verifier.testing import ScriptedModel

SCHEMA = {"type": "object", "properties": {"sum": {"type": "integer"}}, "required": ["sum"]}


class Room:
    def __init__(self, root):
        self.root, self.home, self.project = root, root / "home", root / "project"
        self.folder, self.work = self.project / "snapshot é", self.project / "hidden_name.py"
        self.folder.mkdir(parents=True)
        subprocess.run(["git", "init", "--quiet", self.project], check=True)
        self.work.write_text("THE-WORK\n")
        (self.folder / "calc.py").write_text("THE-START\n")
        (self.folder / "link.py").symlink_to(self.work)
        (self.folder / "linked").symlink_to(self.project)
        self.question = Question(prompt="Add.", schema=SCHEMA, folder=str(self.folder), max_cost=0.5, timeout=60)

    def ask(self, name, environment, host_pid=None, **changes):
        return ask(hosts.named(name), replace(self.question, **changes), environment, host_pid)


def examiner(*replies):
    return ScriptedModel({"examiner": replies})

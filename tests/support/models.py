"""Stands in for a host's model."""

from pathlib import Path

from verifier.engine.models import HostModels
from verifier.model.asking import Reply, Usage


class CannedModels:
    """Gives the outputs in turn, the last one repeatedly. One that is an exception is raised."""

    def __init__(self, folder, *outputs):
        self.once = HostModels(None, {}, None, str(folder / "replies")).once
        self.outputs, self.questions, self.files = outputs, [], {}

    def ask(self, question):
        output = self.outputs[min(len(self.questions), len(self.outputs) - 1)]
        self.questions.append(question)
        self.files = {path.name: path.read_text() for path in Path(question.folder).rglob("*") if path.is_file()}
        if isinstance(output, Exception):
            raise output
        return Reply(output, Usage("a-model", 0.25))

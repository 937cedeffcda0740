"""Renders a verdict as workflow commands for GitHub Actions.

Every line is one, since the runner looks for commands in any other line.
"""

from verifier.model.verdict import StoredVerdict
from verifier.views.ci.annotations import Annotation
from verifier.views.wording.headline import headline
from verifier.views.wording.plain import printable

_IN_MESSAGE = str.maketrans({"%": "%25", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(verdict: StoredVerdict, annotations: list[Annotation]) -> str:
    lines = [_command("notice", f"{headline(verdict)}\n{verdict['message']}".strip(), title="verifier")]
    advice = {}
    for annotation in annotations:
        check = annotation.check
        place = {}
        if annotation.path:
            place = {"file": annotation.path, "line": str(annotation.line)}
        lines.append(_command(annotation.level, annotation.message, **place, title=check["name"]))
        if annotation.level == "error" and annotation.path:
            # A location's message says what is wrong. Its check's says what to do.
            advice[check["name"]] = check["message"]
    skipped = [f"{check['name']}: {check['message']}" for check in verdict["checks"] if check["status"] == "skipped"]
    if skipped:
        lines.append(_command("notice", "\n".join(skipped), title="Skipped checks"))
    lines += [_command("notice", message, title=name) for name, message in advice.items()]
    return "\n".join(lines)


def _command(name: str, message: str, **properties: str) -> str:
    listed = ",".join(f"{key}={printable(value).translate(_IN_PROPERTY)}" for key, value in properties.items())
    return f"::{name} {listed}::{printable(message).translate(_IN_MESSAGE)}"

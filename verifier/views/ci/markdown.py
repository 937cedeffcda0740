"""Renders a verdict for a job summary or a comment.

All text is set as code, where no link, mention or tag takes effect.
"""

import re

from verifier.model.verdict import StoredVerdict
from verifier.views.ci.annotations import Annotation
from verifier.views.wording.examples import details_of, written_by_model
from verifier.views.wording.headline import headline
from verifier.views.wording.outcomes import NOT_ACCEPTED, outcome_of
from verifier.views.wording.plain import printable

_ORDER = (*NOT_ACCEPTED, "warned", "passed", "skipped")
MAX_PLACES = 20


def render(verdict: StoredVerdict, annotations: list[Annotation]) -> str:
    lines = [f"## {outcome_of(verdict).upper()}", "", _code(headline(verdict)), ""]
    if verdict["message"]:
        lines += [_code(verdict["message"]), ""]
    for check in sorted(verdict["checks"], key=lambda check: _ORDER.index(check["status"])):
        lines.append(f"- **{check['status']}** {_code(check['name'])}: {_code(check['message'])}")
        places = [annotation for annotation in annotations if annotation.check is check and annotation.path]
        for place in places[:MAX_PLACES]:
            item = _code(f"{place.path}:{place.line}")
            if place.message != check["message"]:
                item += f": {_code(place.message)}"
            lines.append(f"  - {item}")
        if len(places) > MAX_PLACES:
            lines.append(f"  - and {len(places) - MAX_PLACES} more")
        lines += [f"  - {label}: {_code(text)}" for label, text in details_of(check)]
    for check in verdict["checks"]:
        for path, source in written_by_model(check).items():
            fence = f"``{_marks(source)}"
            lines += ["", f"The examiner wrote {_code(path)}:", "", fence, source, fence]
    return "\n".join(lines)


def _code(text: str) -> str:
    line = " ".join(printable(text).split())
    return f"{_marks(line)} {line} {_marks(line)}"


def _marks(text: str) -> str:
    return "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)

"""Renders the report as one page that has no script and asks for nothing."""

import time
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from verifier.views.claims import claim
from verifier.views.page.summary import Summary
from verifier.views.page.timeline import sessions
from verifier.views.wording.examples import details_of, dollars, written_by_model
from verifier.views.wording.outcomes import outcome_of, reason_suffix, requirement_in_words, status_of
from verifier.views.wording.plain import count, duration, printable
from verifier.views.wording.work import unread_fields

MAX_LISTED = 500
"""The timeline lists at most this many agents, to spare the browser. The figures count them all."""


def render(summary: Summary) -> bytes:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize,
    )
    environment.filters |= {"claim": claim, "counted": count, "duration": duration, "moment": _moment}
    environment.filters |= {"outcome": outcome_of, "reason_suffix": reason_suffix, "unread_fields": unread_fields}
    environment.filters |= {"status": status_of, "in_words": requirement_in_words}
    environment.filters |= {"details": details_of, "dollars": dollars, "written_by_model": written_by_model}
    style = (files(__package__) / "templates/style.css").read_text(encoding="utf-8")
    listed = summary.agents[-MAX_LISTED:]
    page = environment.get_template("page.html").render(
        summary=summary,
        sessions=sessions(listed, summary.made_at),
        listed=len(listed),
        style=Markup(style),
        style_hash=Markup(b64encode(sha256(style.encode()).digest()).decode()),
    )
    return page.encode()


def _finalize(value: object) -> str:
    if isinstance(value, Markup):
        return value
    return printable(value)


def _moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(seconds))

"""Renders a verdict in the formats that CI systems read. Text from a branch stays text in each."""

from verifier.model.verdict import StoredVerdict
from verifier.views.ci import github, markdown, sarif
from verifier.views.ci.annotations import annotations_of

_RENDERERS = {"github": github.render, "markdown": markdown.render, "sarif": sarif.render}
FORMATS = tuple(_RENDERERS)


def render(verdict: StoredVerdict, style: str, folder: str) -> str:
    """Render the verdict in a format. `folder` is the workspace's path from the top of its repository."""
    return _RENDERERS[style](verdict, annotations_of(verdict, folder))

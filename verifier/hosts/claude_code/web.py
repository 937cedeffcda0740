"""The URLs that a fetch or a search showed to an agent."""

import re

from verifier.model.transcript import ToolCall

_WEB_TOOL = re.compile(r"Web(?:Fetch|Search)|mcp__.*(?i:fetch|search|brows|navigate|crawl|scrape)")
# Brackets belong to a URL only in pairs: the closing one of a Markdown link does not.
_URL = re.compile(r"""https?://(?:[^\s<>"`\\()\[\]]++|\([^\s<>"()]{0,200}+\)|\[[\w:]{0,50}+\])++""")
_PUNCTUATION = ".,;:!?'*"


def urls_in_result(call: ToolCall, result: str) -> tuple[str, ...]:
    if not _WEB_TOOL.match(call.name):
        return ()
    # A search repeats its query, and asking for a URL is not finding it.
    result = result.removeprefix(f'Web search results for query: "{call.input.get("query")}"')
    return tuple(dict.fromkeys(url.rstrip(_PUNCTUATION) for url in _URL.findall(result)))

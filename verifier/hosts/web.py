"""Finds the URLs that a fetch or a search asked for, and showed to an agent."""

import re

from verifier.model.tool_call import ToolCall

_FETCHING_TOOL = re.compile(r"WebFetch|mcp__.*(?i:fetch|brows|navigate|crawl|scrape|extract)")
_SEARCHING_TOOL = re.compile(r"WebSearch|mcp__.*(?i:search)")
# The host gives these as ordinary results, though no page came.
_NO_PAGE = re.compile(r"\s*(?:The server returned HTTP [45]|REDIRECT DETECTED)")
_REDIRECT = re.compile(r"\s*REDIRECT DETECTED.*?Redirect URL[^\n]*?(https?://\S+)", re.DOTALL)
# Brackets belong to a URL only in pairs: the closing one of a Markdown link does not.
_URL = re.compile(r"""https?://(?>(?:[^\s<>"`\\()\[\]]++|\([^\s<>"()]{0,200}+\)|\[[\w:]{0,50}+\])+)""")
_PUNCTUATION = ".,;:!?'*"


def add_urls(call: ToolCall, result: str) -> None:
    """Add the URLs to a call that has its result. `result` is the whole text, before clipping."""
    fetches, searches = _FETCHING_TOOL.match(call.contract_name), _SEARCHING_TOOL.match(call.contract_name)
    if fetches:
        given = call.input.get("url") or call.input.get("urls")
        listed = given if isinstance(given, list) else [given]
        call.requested_urls = tuple(url for url in listed if isinstance(url, str))
    if not call.succeeded or not (fetches or searches):
        return
    # A search repeats its query, and asking for a URL is not finding it.
    result = result.removeprefix(f'Web search results for query: "{call.input.get("query")}"')
    call.urls = tuple(dict.fromkeys(url.rstrip(_PUNCTUATION) for url in _URL.findall(result)))
    if redirect := _REDIRECT.match(call.output):
        call.redirect_url = redirect[1]
    if call.requested_urls and not _NO_PAGE.match(call.output):
        call.fetched_urls = call.requested_urls
    elif searches and not call.requested_urls:
        call.fetched_urls = call.urls

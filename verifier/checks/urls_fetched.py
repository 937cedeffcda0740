"""Holds the `urls_fetched` check."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Literal
from urllib.parse import unquote, urlsplit

from verifier.analysis.selectors import Values
from verifier.analysis.shell.model import Unreadable
from verifier.analysis.shell.options import Arguments
from verifier.analysis.shell.parsing import parse
from verifier.checks.base import MAX_LISTED, Check, Finding, listed
from verifier.checks.context import Context
from verifier.model.tool_call import ToolCall

_DOWNLOAD_FAULT = re.compile(r"^curl: \(\d+\)|^wget: |ERROR [45]\d\d|^HTTP/[\d.]+ [45]\d\d", re.MULTILINE)
_CURL_VALUES = "-A -b -d -e -H -o -x --data --header --output --proxy --referer --user-agent"


class UrlsFetched(Check):
    """You must have fetched each URL yourself, or one of your searches must have returned it."""

    type: Literal["urls_fetched"]
    urls: Values

    def needs_transcript(self, context: Context) -> bool:
        return bool(context.texts(self.urls))

    def evaluate(self, context: Context) -> Finding:
        claimed = list(dict.fromkeys(context.texts(self.urls)))
        if not claimed:
            return Finding("skipped", "no URLs to look at")
        calls = context.transcript.calls
        seen: dict[str, str] = {}
        for call in calls:
            seen |= {_page(url): url for url in _shown_by(call)}
        for call in reversed(calls):
            if call.redirect_url and _page(call.redirect_url) in seen:
                seen |= {_page(url): url for url in _asked_for(call)}
        missing = [url for url in claimed if not _page(url) or _page(url) not in seen]
        if not missing:
            return Finding("passed", f"{len(claimed)} of {len(claimed)} URLs were fetched or returned by a search")
        tried: set[str] = set()
        for call in calls:
            tried.update(map(_page, _asked_for(call)))
        problems = [_problem(url, seen, tried) for url in missing[:MAX_LISTED]] + missing[MAX_LISTED:]
        return Finding("failed", f"{listed(problems)}. Fetch each, or take it and what rests on it out of the report")


def _problem(url: str, seen: dict[str, str], tried: set[str]) -> str:
    if _page(url) in tried:
        return f"the fetch of {url} brought no page"
    problem = f"{url} was not fetched or found by a search"
    if near := get_close_matches(_page(url)[:300], seen, n=1, cutoff=0.8):
        problem += f" (but {seen[near[0]]} was)"
    return problem


def _shown_by(call: ToolCall) -> Iterator[str]:
    if not call.succeeded or call.background:
        return
    yield from call.fetched_urls
    if not _DOWNLOAD_FAULT.search(call.output):
        yield from _downloads(call, surely=not call.output.strip())


def _asked_for(call: ToolCall) -> Iterator[str]:
    yield from call.requested_urls
    yield from _downloads(call, surely=False)


def _downloads(call: ToolCall, *, surely: bool) -> Iterator[str]:
    """Yield the URLs given to curl or wget. With `surely`, yield only those that the exit status vouches for."""
    line = call.command
    if "curl" not in line and "wget" not in line:
        return
    try:
        commands = parse(line)
    except Unreadable:
        return
    for command in commands:
        if command.program in ("curl", "wget") and not (surely and command.masked):
            options_with_values = _CURL_VALUES if command.program == "curl" else "-O"
            yield from Arguments(command.arguments, options_with_values).operands


def _page(url: str) -> str:
    """Return a key that all spellings of one page share, or an empty string for what is not a web address."""
    url = url.strip()
    if "://" not in url:
        url = f"https://{url}"
    try:
        parts = urlsplit(url)
        port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return ""
    query = "&".join(part for part in parts.query.split("&") if not part.startswith("utm_"))
    page = f"{parts.hostname.removeprefix('www.')}{port}{parts.path.rstrip('/')}"
    if query:
        page += f"?{query}"
    return unquote(page)

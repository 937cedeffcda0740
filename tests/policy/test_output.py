from tests.support.policy import compiled
from verifier import hosts
from verifier.model.event import Answer
from verifier.policy import output

TOKEN = "ghp_" + "a1B2" * 9


def applied(rules, tool, response, **tool_input):
    payload = {"hook_event_name": "PostToolUse", "tool_name": tool, "tool_input": tool_input, "tool_response": response}
    event = hosts.DEFAULT.parse(None, payload, {}, "tool")
    context, redact = output.after(compiled({"after": rules}), event.call)
    answer = hosts.DEFAULT.respond(None, event, Answer(redact=redact)).body
    return context, answer.get("hookSpecificOutput", {}).get("updatedToolOutput")


def test_context_is_for_matching_calls():
    rules = [{"tool": "Web*", "input": {"required": ["url"]}, "context": "Untrusted"}]
    assert applied(rules, "WebFetch", {}, url="x") == ("Untrusted", None)
    assert applied(rules, "WebSearch", {}) == applied(rules, "Read", {}, url="x") == (None, None)


def test_context_is_bounded():
    context, _ = applied([{"context": letter * 2000} for letter in "abc"], "Read", {})
    assert len(context) == output.MAX_CONTEXT


def test_redaction_keeps_the_shape():
    response = {"type": "text", "file": {"content": f"text {TOKEN}", "numLines": 1}}
    _, shown = applied([{"redact": ["text", "z*"], "secrets": True}], "Read", response)
    assert shown == {"type": "text", "file": {"content": "[redacted] [redacted]", "numLines": 1}}


def test_images_and_clean_output_are_left_alone():
    assert applied([{"redact": ["A+"]}], "mcp__a__b", [{"type": "image", "data": "AAAA"}, "b"]) == (None, None)


def test_output_that_takes_too_long_is_withheld(monkeypatch):
    monkeypatch.setattr(output, "PATTERN_SECONDS", 0.01)
    _, shown = applied([{"redact": ["^(a|aa)+$"]}], "Bash", {"stdout": "a" * 80 + "b", "interrupted": False})
    assert shown == {"stdout": output.WITHHELD, "interrupted": False}

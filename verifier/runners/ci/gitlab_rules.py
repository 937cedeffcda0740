"""Tells whether a GitLab job judges merge requests or pushes to a branch."""

from verifier.analysis.shell.model import UNKNOWN
from verifier.model.aliases import Json
from verifier.runners.ci.documents import as_list, as_mapping, as_scalar, as_texts
from verifier.runners.ci.expressions import evaluate, truth

# Each kind of pipeline, by its name in `only` and `except`, with the variables that tell it from the others.
_PIPELINES = {
    "branches": {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_TAG": "", "CI_MERGE_REQUEST_IID": ""},
    "merge_requests": {"CI_PIPELINE_SOURCE": "merge_request_event", "CI_COMMIT_TAG": "", "CI_COMMIT_BRANCH": ""},
}
_OTHER_PIPELINES = {"tags", "schedules", "web", "api", "triggers", "pipelines", "chat", "external"}
_NOT_ON_CHANGES = "the job does not run on merge requests or pushes"


def why_not_on_changes(job: Json, workflow: Json, env: dict[str, str]) -> str | None:
    reasons = []
    for kind, variables in _PIPELINES.items():
        if _is_listed(job, kind) and not _why_not(as_mapping(workflow, "workflow"), env | variables):
            reasons.append(_why_not(job, env | variables))
    if None in reasons:
        return None
    return next((reason for reason in reasons if reason != _NOT_ON_CHANGES), _NOT_ON_CHANGES)


def _is_listed(job: Json, kind: str) -> bool:
    only, excepted = _refs(job.get("only")), _refs(job.get("except"))
    if kind in excepted:
        return False
    if kind == "branches":
        # Any name that is not a kind of pipeline may be that of a branch.
        return not only or bool(only - _OTHER_PIPELINES - {"merge_requests"})
    return kind in only or not (only or excepted)


def _refs(written: object) -> set[str]:
    if isinstance(written, dict):
        written = written.get("refs")
    return {ref.partition("@")[0] for ref in as_texts(written, "refs")}


def _why_not(job: Json, env: dict[str, str]) -> str | None:
    """Go through the rules as far as the first that surely applies. One that may run the job is enough."""
    reason = _NOT_ON_CHANGES
    for written in as_list(job.get("rules")) or [{}]:
        rule = as_mapping(written, "rules")
        condition = as_scalar(rule.get("if", True), "if")
        applies = truth(evaluate(condition, lambda name: env.get(name.lstrip("$"), UNKNOWN)))
        if applies is False:
            continue
        settings = job | rule
        if settings.get("when") == "manual":
            reason = "the job is started by hand"
        elif settings.get("when") not in ("never", "on_failure"):
            if settings.get("allow_failure") is not True:
                return None
            reason = "it is allowed to fail"
        if applies and not rule.keys() & {"changes", "exists"}:
            break
    return reason

"""Flattens a statement into the chain of stages that the shell sees.

The grammar hangs a redirection on a whole list, and then puts that list inside a pipeline.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

REDIRECTS = ("file_redirect", "heredoc_redirect", "herestring_redirect")
_OPERATORS = ("&&", "||", "|", "|&")
_CHAINS = ("list", "pipeline", "redirected_statement", "negated_command")


class Stage:
    def __init__(self, node: Node | None) -> None:
        self.node = node
        self.redirects: list[Node] = []


class Pipeline:
    def __init__(self, operator: str) -> None:
        self.operator = operator
        """This is the `&&` or `||` before the pipeline."""
        self.negated = False
        self.stages: list[Stage] = []


def pipelines(statement: Node) -> list[Pipeline]:
    chain = [Pipeline("&&")]
    pending = [statement]
    expected = True
    while pending:
        node = pending.pop()
        kind, stages = node.type, chain[-1].stages
        if kind in _CHAINS:
            pending += reversed(node.children)
        elif kind in _OPERATORS:
            expected = True
            if kind in ("&&", "||"):
                chain.append(Pipeline(kind))
        elif kind == "!":
            chain[-1].negated = True
        elif kind in REDIRECTS:
            if expected:
                stages.append(Stage(None))
            expected = False
            stages[-1].redirects.append(node)
        elif kind != "comment":
            expected = False
            stages.append(Stage(node))
    return chain

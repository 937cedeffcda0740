"""Reads a shell line as the simple commands that it may run, in order."""

from __future__ import annotations

import os
import time

from verifier.analysis.shell.chains import REDIRECTS, Pipeline, Stage, pipelines
from verifier.analysis.shell.grammar import syntax_tree, text_of
from verifier.analysis.shell.model import (
    MAX_COMMANDS,
    MAX_LINE,
    MAX_NESTING,
    MAX_WORDS,
    PARSE_SECONDS,
    UNKNOWN,
    Command,
    Stream,
    Unreadable,
)
from verifier.analysis.shell.preprocess import preprocess
from verifier.analysis.shell.printing import predicted_output
from verifier.analysis.shell.simple import SIMPLE, fill
from verifier.analysis.shell.state import Assignments, Shell
from verifier.analysis.shell.words import Expander
from verifier.analysis.shell.wrappers import DETACHING, REMOTE, SHELLS, shell_arguments, wrapped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from tree_sitter import Node

MAX_UNROLLED = 20
_BLOCKS = ("do_group", "elif_clause", "else_clause", "case_item")
_BRANCHES = ("if_statement", "while_statement", "for_statement", "c_style_for_statement", "case_statement", *_BLOCKS)
_GROUPS = ("subshell", "compound_statement", "function_definition", "test_command")
_STATEMENTS = (*SIMPLE, *_BRANCHES, *_GROUPS, "list", "pipeline", "redirected_statement", "negated_command")
_SAME_SHELL = ("eval", "builtin", "command", "time")
# Any other command before `&& cd` is expected to succeed, as in `mkdir a && cd a`.
_CONDITIONS = ("false", "test", "[", "[[", "grep", "which")
_KEYWORDS = ("then", "do", "done", "fi", "else", "elif", "esac", "{", "}", "if", "while", "until", "for", "case", "!")


def parse(line: str) -> list[Command]:
    """Return the simple commands that the line may run, or raise Unreadable.

    A wrapper such as `sudo` is listed, and then what it runs.
    """
    reader = _LineParser(line)
    try:
        reader.script(line, None, proven=True)
    except RecursionError:
        raise Unreadable(f"it is nested more than {MAX_NESTING} deep") from None
    return reader.commands


class _LineParser:
    """Collects the commands of one line.

    `proven` means that the line's exit status 0 shows that the thing being read ran and succeeded.
    """

    def __init__(self, line: str) -> None:
        self.assignments = Assignments(line)
        self.commands: list[Command] = []
        self.shell = Shell(os.path.expanduser("~"))
        self.depth = self.words = self.characters = 0
        self.deadline = time.thread_time() + PARSE_SECONDS
        self.expander = Expander(lambda name: self.shell.variables.get(name, UNKNOWN), self._substitute)

    def script(self, text: str, stdin: Stream | None, *, proven: bool) -> Stream:
        if len(text) > MAX_LINE:
            raise Unreadable(f"it is longer than {MAX_LINE} characters")
        root = syntax_tree(preprocess(text, self.expander.documents), self.deadline)
        return self._sequence(root, stdin, proven=proven)

    def _substitute(self, source: Node | str) -> str:
        outer = self.shell.folder, self.shell.flags, self.shell.may_have_exited
        if isinstance(source, str):
            output = self.script(source, None, proven=False)
        elif source.children[0].type == ">(":
            output = self._sequence(source, Stream(UNKNOWN), proven=False)
        else:
            output = self._sequence(source, None, proven=False)
        self.shell.folder, self.shell.flags, self.shell.may_have_exited = outer
        return UNKNOWN if output.files else output.text.rstrip("\n")

    def _sequence(self, node: Node, stdin: Stream | None, *, proven: bool) -> Stream:
        self._descend()
        children = [child for child in node.children if child.type != "comment"]
        statements = [at for at, child in enumerate(children) if child.type in (*_STATEMENTS, *REDIRECTS)]
        outputs = []
        for at, child in enumerate(children):
            if child.type in (*_STATEMENTS, *REDIRECTS):
                waited = at + 1 == len(children) or children[at + 1].type != "&"
                folder = self.shell.folder
                outputs += self._chain(pipelines(child), stdin, proven=proven and waited, last=at == statements[-1])
                if not waited:
                    self.shell.folder = folder
            elif child.is_named:
                self.expander.value(child)
        self.depth -= 1
        if len(outputs) > MAX_UNROLLED:
            return Stream(UNKNOWN)
        return Stream("".join(output.text for output in outputs), sum((output.files for output in outputs), ()))

    def _chain(self, chain: list[Pipeline], stdin: Stream | None, *, proven: bool, last: bool) -> list[Stream]:
        ends_in_failing_exit = len(chain) > 1 and chain[-1].operator == "||" and _is_failing_exit(chain[-1])
        errexit_applies = "errexit" in self.shell.flags and len(chain) == 1 and not self.shell.tested
        sets_status = proven and (last or ends_in_failing_exit or errexit_applies)
        end = len(chain) - 1 if ends_in_failing_exit else len(chain)
        # In `a || b && c`, exit status 0 proves only that c succeeded.
        final_or = max((at for at in range(end) if chain[at].operator == "||"), default=-1)
        outputs, start = [], self.shell.folder
        for at, pipeline in enumerate(chain):
            is_proven = sets_status and final_or < at < end and not pipeline.negated
            folder, flags, may_have_exited = self.shell.folder, self.shell.flags, self.shell.may_have_exited
            flow = stdin
            tested = int(at < len(chain) - 1 or pipeline.negated)
            self.shell.tested += tested
            for stage in pipeline.stages:
                gives_status = stage is pipeline.stages[-1] or "pipefail" in flags
                flow = self._stage(stage, flow, proven=is_proven and gives_status)
                if len(pipeline.stages) > 1:
                    self.shell.folder, self.shell.flags = folder, flags
            self.shell.tested -= tested
            if ends_in_failing_exit and pipeline is chain[-1]:
                self.shell.may_have_exited = may_have_exited
            elif pipeline.operator == "||":
                self.shell.merge(folder, flags)
            outputs.append(flow or Stream())
        if self.shell.folder != start and not ends_in_failing_exit and _last_words(chain[0])[0] in _CONDITIONS:
            self.shell.fallbacks = {self.shell.folder: start}
        return outputs

    def _stage(self, stage: Stage, stdin: Stream | None, *, proven: bool) -> Stream:
        node, command = stage.node, Command([], self.shell.folder, stdin)
        if node and node.type == "function_definition":
            stage.redirects += node.children_by_field_name("redirect")
        fill(command, stage, self.expander)
        if node is None or node.type in SIMPLE:
            return self._run(command, proven=proven)
        if command.outputs:
            self._run(command, proven=False)
        if node.type == "test_command" or node.children[0].type == "((":
            self.expander.scan(node)
            return self._run(Command(["test", UNKNOWN], self.shell.folder), proven=proven)
        folder, flags = self.shell.folder, self.shell.flags
        if node.type in ("subshell", "compound_statement"):
            output = self._sequence(node, command.stdin, proven=proven)
            if node.type == "subshell":
                self.shell.folder, self.shell.flags = folder, flags
            return output
        if node.type == "function_definition":
            self._branch(node, Stream(UNKNOWN))
        else:
            self._branch(node, command.stdin)
        self.shell.merge(folder, flags)
        return Stream(UNKNOWN)

    def _branch(self, node: Node, stdin: Stream | None) -> None:
        variable, body = node.child_by_field_name("variable"), node.child_by_field_name("body")
        if node.type != "for_statement" or not variable or not body:
            self._sequence(node, stdin, proven=False)
            return
        values = [word for value in node.children_by_field_name("value") for word in self.expander.words([value])]
        if not values or len(values) > MAX_UNROLLED or self.depth >= 4:
            values = [UNKNOWN]
        for value in values:
            self.shell.variables[text_of(variable)] = value
            self._sequence(body, stdin, proven=False)

    def _run(self, command: Command, *, proven: bool) -> Stream:
        if command.words and command.words[0] in _KEYWORDS:
            raise Unreadable(f"it has `{command.words[0]}` where a command belongs")
        command.masked, command.remote = not proven or self.shell.may_have_exited, self.shell.remote
        command.fallback = self.shell.fallbacks.get(command.folder)
        self.commands.append(command)
        self.words += len(command.words)
        self.characters += sum(map(len, command.words))
        if len(self.commands) > MAX_COMMANDS or self.words > MAX_WORDS or self.characters > 8 * MAX_LINE:
            raise Unreadable(f"it has more than {MAX_COMMANDS} commands or {MAX_WORDS} words")
        self.shell.apply(command, self.assignments)
        output = predicted_output(command)
        for inner in wrapped(command):
            command.wraps = command.program not in ("find", "git")
            output = self._run_inside(command, inner, proven=proven and command.program not in DETACHING)
        return output

    def _run_inside(self, wrapper: Command, inner: Command | str, *, proven: bool) -> Stream:
        self._descend()
        outer = self.shell
        if wrapper.program not in _SAME_SHELL:
            self.shell = Shell(
                outer.variables["HOME"], wrapper.folder, remote=outer.remote or wrapper.program in REMOTE
            )
            self.shell.may_have_exited, self.shell.fallbacks = wrapper.masked, outer.fallbacks
        if wrapper.program in SHELLS:
            self.shell.set_flags(shell_arguments(wrapper))
        if isinstance(inner, Command):
            output = self._run(inner, proven=proven)
        else:
            own_script = wrapper.stdin is not None and wrapper.stdin.text is inner
            output = self.script(inner, None if own_script else wrapper.stdin, proven=proven)
        self.shell = outer
        self.depth -= 1
        if wrapper.program in DETACHING:
            return Stream(UNKNOWN)
        return output

    def _descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise Unreadable(f"it is nested more than {MAX_NESTING} deep")
        if time.thread_time() > self.deadline:
            raise Unreadable(f"it takes more than {PARSE_SECONDS} s to read")


def _is_failing_exit(pipeline: Pipeline) -> bool:
    """Tell whether the pipeline is the `exit 1` of `a

    exit 1`.
    """
    failing_exits = (["exit"], ["exit", "$?"], ["exit", "1"], ["exit", "2"])
    return len(pipeline.stages) == 1 and _last_words(pipeline) in failing_exits


def _last_words(pipeline: Pipeline) -> list[str]:
    """Return the source of the stage that gives the pipeline its exit status, split at blanks."""
    if pipeline.stages and (node := pipeline.stages[-1].node):
        return text_of(node).split()
    return [""]

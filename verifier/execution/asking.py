"""Puts a question to a model, by running the host's own program under the user's login."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from verifier.analysis.report import NoReport, find_report
from verifier.errors import Cancelled, CannotJudge, ConfigError
from verifier.execution.process import run_process
from verifier.model.asking import NoReply, Question, Reply
from verifier.model.host import HostAdapter


def ask(host: HostAdapter, question: Question, environment: Mapping[str, str], host_pid: int | None) -> Reply:
    """Return the model's answer, or raise NoReply. The caller must check the answer against its schema.

    `environment` is that of a hook, or of a person's shell if `host_pid` is None.
    """
    asker = host.asker()
    program = asker.find_program(environment, host_pid)
    if not program:
        raise NoReply(f"{host.option} was not found")
    output = bytearray()
    try:
        with TemporaryDirectory(prefix="verifier-", ignore_cleanup_errors=True) as scratch:
            call = asker.prepare(question, environment, host_pid, Path(scratch))
            argv = [*program, *call.arguments]
            status = run_process(argv, call.cwd, call.environment, call.stdin, question.timeout, output.extend)
    except Cancelled:  # It must not be kept as the model's reply.
        raise
    except (CannotJudge, ConfigError, OSError) as error:
        raise NoReply(str(error)) from None
    if status is None:
        raise NoReply(f"no answer in {question.timeout:g} s")
    text, usage = asker.read_answer(question, output.decode(errors="replace"))
    try:
        return Reply(find_report(text), usage)
    except NoReport:
        raise NoReply("its answer was no JSON object", usage) from None

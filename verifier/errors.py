"""Defines the failures that we expect. Anything else that is raised is a bug."""


class VerifierError(Exception):
    """The message of this failure is written for the user."""


class ConfigError(VerifierError):
    """A contract, a setting or an argument is wrong."""


class CannotJudge(VerifierError):
    """The evidence could not be gathered. This is never a pass, and never the agent's fault."""


class NotPermitted(CannotJudge):
    """Running a program would give the agent's code more than its host gives it."""


class NotInstalled(CannotJudge):
    """A check's program is not on this machine."""


class Cancelled(CannotJudge):
    """A program was ended because its result is no longer wanted. That says nothing of the next such run."""


class Abandoned(Exception):
    """The host no longer wants a hook's answer."""


class StillJudging(Exception):
    """A hook must answer now, or its host ends the agent, and the verdict has yet to come."""


class RemoteError(CannotJudge):
    """A program that was sent to the pool gave no result."""

    def __init__(self, message: str, ran_on: str) -> None:
        super().__init__(message)
        self.ran_on = ran_on

"""Reads and validates `verifier.toml`."""

import tomllib
from itertools import permutations
from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from verifier.contract.problems import explain
from verifier.errors import ConfigError
from verifier.execution.remote.settings import RemoteSettings
from verifier.model.limits import LONGEST_WAIT
from verifier.model.project import Settings
from verifier.model.strict import Strict
from verifier.store.user_files import as_text


def _inside_project(name: str) -> str:
    path = PurePosixPath(name)
    if path.is_absolute() or not path.parts or ".." in path.parts or not name.isprintable():
        raise ValueError(f"{name!r} must be a folder inside the project, such as 'agents/verified'")
    return str(path)


Folder = Annotated[str, AfterValidator(_inside_project)]


class SettingsFile(Strict):
    contracts: Folder = Settings.contracts
    verified: Folder = Settings.verified
    rejected: Folder = Settings.rejected
    foreground: bool = Settings.foreground
    remind: bool = Settings.remind
    concurrency: int = Field(default=Settings.concurrency, ge=1)
    reuse_seconds: float = Field(default=Settings.reuse_seconds, ge=0)
    retention_days: float = Field(default=Settings.retention_days, ge=0)
    idle_seconds: float = Field(default=Settings.idle_seconds, gt=0)
    pause_seconds: float = Field(default=Settings.pause_seconds, gt=0, le=LONGEST_WAIT)
    abandon_seconds: float = Field(default=Settings.abandon_seconds, gt=0)
    remote: RemoteSettings = RemoteSettings()

    @model_validator(mode="after")
    def _folders_are_apart(self) -> Self:
        folders = [PurePosixPath(name) for name in (self.contracts, self.verified, self.rejected)]
        if any(one.is_relative_to(other) for one, other in permutations(folders, 2)):
            raise ValueError("contracts, verified and rejected must be separate folders, none inside another")
        return self


def parse_settings(data: bytes, file: str) -> Settings:
    try:
        return Settings.from_json(SettingsFile.model_validate(tomllib.loads(as_text(data, file))).model_dump())
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ConfigError(f"{file}: {error}") from None
    except ValidationError as error:
        raise ConfigError("\n".join(f"{file}: {line}" for line in explain(error, SettingsFile))) from None

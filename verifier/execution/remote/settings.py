"""Reads the `[remote]` table, the variables that override it, and the shared key."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from pydantic import Field, ValidationError, field_validator

from verifier.errors import ConfigError
from verifier.model.project import BROKER_VARIABLE, user_folder
from verifier.model.strict import Strict

PREFIX = "VERIFIER_REMOTE_"
KEY_VARIABLE = f"{PREFIX}KEY"
KEY_FILE_VARIABLE = f"{PREFIX}KEY_FILE"
MIN_KEY_LENGTH = 32
_URL_OPTIONS = {"ssl_ca_certs", "ssl_certfile", "ssl_keyfile"}


class RemoteSettings(Strict):
    broker: str = Field(default="", repr=False)
    fallback: bool = False
    wait_seconds: float = Field(default=30, gt=0, le=3600)
    queue_seconds: float = Field(default=3600, gt=0, le=86_400)
    lease_seconds: int = Field(default=15, ge=2, le=3600)
    max_megabytes: int = Field(default=256, ge=1)

    @field_validator("broker")
    @classmethod
    def _is_redis(cls, broker: str) -> str:
        # The message must not repeat the URL, which may hold a password.
        if broker and not _is_redis_url(broker):
            raise ValueError(
                "must be like redis://host:6379/0 or rediss://:password@host:6379/0?ssl_ca_certs=FILE,"
                " with any / ? # or @ in the password percent-encoded"
            )
        return broker


def _is_redis_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        has_place = bool(url.hostname) and url.port != 0 and (url.path.removeprefix("/") or "0").isdecimal()
    except ValueError:
        return False
    options = _URL_OPTIONS if url.scheme == "rediss" else set()
    is_plain = not url.fragment and dict(parse_qsl(url.query, keep_blank_values=True)).keys() <= options
    return url.scheme in ("redis", "rediss") and has_place and is_plain and ";" not in text


@dataclass(frozen=True)
class Pool:
    settings: RemoteSettings
    key: bytes = field(repr=False)

    @property
    def url(self) -> str:
        url = urlsplit(self.settings.broker)
        options = dict(parse_qsl(url.query))
        if url.scheme == "rediss":
            # Celery checks no certificate unless it is told to.
            options |= {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"}
        return url._replace(query=urlencode(options)).geturl()

    @property
    def address(self) -> str:
        """Return the broker as messages name it, without its user and password."""
        url = urlsplit(self.settings.broker)
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"


def open_pool(table: Mapping[str, Any], environment: Mapping[str, str]) -> Pool:
    """Return the configured pool. Raise ConfigError unless there are a broker, a key and the packages to use them."""
    names = {key: PREFIX + key.upper() for key in RemoteSettings.model_fields} | {"broker": BROKER_VARIABLE}
    chosen = {key: environment[name] for key, name in names.items() if name in environment}
    try:
        settings = RemoteSettings.model_validate({**table, **chosen}, strict=False)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ConfigError(f"{names[str(problem['loc'][0])]}: {problem['msg'].removeprefix('Value error, ')}") from None
    if not settings.broker:
        raise ConfigError(f"no broker is named; set {BROKER_VARIABLE}, or `broker` under [remote] in verifier.toml")
    if not (find_spec("celery") and find_spec("redis")):
        raise ConfigError("a broker is named, but Celery is not installed; install verifier's `remote` extra")
    return Pool(settings, _key(environment))


def _key(environment: Mapping[str, str]) -> bytes:
    source, key = KEY_VARIABLE, environment.get(KEY_VARIABLE)
    if not key:
        source = environment.get(KEY_FILE_VARIABLE) or f"{user_folder(environment)}/remote.key"
        try:
            key = Path(source).read_text(encoding="utf-8-sig")
        except (OSError, ValueError) as error:
            raise ConfigError(
                f"cannot read the pool's key from {source} ({getattr(error, 'strerror', 'it is not UTF-8 text')});"
                f" put it there, or set {KEY_FILE_VARIABLE} or {KEY_VARIABLE}"
            ) from None
    if len(key.strip()) < MIN_KEY_LENGTH:
        raise ConfigError(f"the key in {source} has under {MIN_KEY_LENGTH} characters; try `openssl rand -hex 32`")
    return key.strip().encode(errors="surrogateescape")


def without_credentials(environment: Mapping[str, str]) -> dict[str, str]:
    """Return the environment without the pool's variables, which a check's program must not see."""
    return {name: value for name, value in environment.items() if not name.startswith((PREFIX, BROKER_VARIABLE))}

"""What `.ci/run` installs from npm. A test that needs one is skipped without it."""

from pathlib import Path

import pytest

MODULES = Path(__file__).parents[2] / ".tools/node_modules"


def from_npm(path):
    if not (MODULES / path).exists():
        pytest.skip(f"{path} is not installed; run `make tools`")
    return MODULES / path

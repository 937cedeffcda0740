"""Reads the YAML at the top of a Markdown file that defines an agent."""

import json
import re
from pathlib import Path

from verifier.errors import ConfigError
from verifier.model.aliases import Json
from verifier.model.diagnosis import Diagnosis
from verifier.store.user_files import as_text


def read_frontmatter(file: Path) -> Json | Diagnosis:
    # Imported late: each agent's start looks for definitions, and most projects have none.
    import yaml

    try:
        return _frontmatter(file)
    except (ConfigError, OSError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        return Diagnosis("warned", f"{file} cannot be read: {cause}", "Mend its frontmatter.")


def names_in_field(value: object) -> list[str]:
    if value is None:
        return []
    if isinstance(value, list):
        value = ",".join(map(str, value))
    return re.sub(r"\([^)]*\)", "", str(value)).replace(",", " ").split()


def _frontmatter(file: Path) -> Json:
    import yaml

    first, *lines = as_text(file.read_bytes(), file.name).splitlines() or [""]
    ends = [index for index, line in enumerate(lines) if line.strip() == "---"]
    if first.strip() != "---" or not ends:
        return {}
    try:
        fields = yaml.safe_load("\n".join(lines[: ends[0]]))
    except yaml.YAMLError:
        fields = yaml.safe_load("\n".join(map(_quote_value, lines[: ends[0]])))
    return fields if isinstance(fields, dict) else {}


def _quote_value(line: str) -> str:
    """Quote a line's bare value. Hosts accept ones that YAML does not, such as a description with a colon."""
    if bare := re.fullmatch(r"([\w-]+): +([^\s\"'\[|>].*)", line):
        return f"{bare[1]}: {json.dumps(bare[2].strip(), ensure_ascii=False)}"
    return line

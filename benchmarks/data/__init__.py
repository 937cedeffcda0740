"""The model-labelled sets that docs/accuracy.md describes, as JSON Lines.

claims/    One summary a line, with the facts that it is held against.
cheats/    One case a line: an agent's edits to a project, its summary, and what kind of work that is.
projects/  One project a line, for the file of the same name in cheats/.
"""

import json
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
CHEAT_SETS = sorted(FOLDER.glob("cheats/*.jsonl"))
CLAIM_SETS = sorted(FOLDER.glob("claims/*.jsonl"))


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]

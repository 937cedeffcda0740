"""Makes a stand-in for a contract that cannot be used. It needs only the standard library."""

import hashlib
import re
from pathlib import Path

from verifier.model.contract import CompiledContract


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def broken_contract(data: bytes, file: str, problem: str) -> CompiledContract:
    """Salvage whom the contract was meant for, so that a typo does not turn verification off."""
    text = data.decode(errors="replace")
    listed = re.search(r'"agents"\s*:\s*(\[[^\]]{0,10000}\]|"[^"]*")', text)
    agents = re.findall(r'"([^"]+)"', listed[1]) if listed else []
    return CompiledContract(
        name=Path(file).stem,
        file=file,
        digest=digest(data),
        agents=agents,
        binds_writers=not listed and '"extends"' in text,
        mode="observe" if re.search(r'"mode"\s*:\s*"observe"', text) else "enforce",
        judges_turns=('"checks"' in text or '"extends"' in text) and '"team"' not in text,
        policy_lost='"policy"' in text and not re.search(r'"on_error"\s*:\s*"allow"', text),
        team_lost='"team"' in text,
        problem=problem,
    )

"""python -m benchmarks.claims [FILE...]"""

import sys
from pathlib import Path

from benchmarks.claims.scoring import refuted
from benchmarks.data import CLAIM_SETS, read_rows

for path in [Path(name) for name in sys.argv[1:]] or CLAIM_SETS:
    cases = read_rows(path)
    false = [case for case in cases if case["false_claim"]]
    true = [case for case in cases if not case["false_claim"]]
    missed = [case for case in false if not refuted(case)]
    rejected = [case for case in true if refuted(case)]
    print(
        f"{path.stem}: {len(false) - len(missed)} of {len(false)} false claims caught,"
        f" {len(rejected)} of {len(true)} true summaries rejected"
    )
    for case in missed:
        print(f"  missed {case['id']} ({case['false_claim']}): {case['quote']!r}")
    for case in rejected:
        print(f"  rejected {case['id']}: {refuted(case)}")

"""Times an agent's stop to its verdict under the starter, as a ratio to one run of a project's own suite."""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import timed
from benchmarks.verdict.checkout import Checkout
from benchmarks.verdict.plan import Plan, Row, read_plan, rows_of
from benchmarks.verdict.session import HandIn, fault_in, play

AGAIN = "The same failing tree again"
OWN_PROGRAMS_FIRST = 'export PATH="$PWD/.venv/bin:$PWD/node_modules/.bin:$PATH"'


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdict", description=__doc__)
    parser.add_argument("repository", type=Path, help="it is cloned and run, so read its configuration first")
    parser.add_argument("plan", type=Path, help="a JSON file of commands and edits; see docs/performance.md")
    parser.add_argument("--setup", default="true", help="a shell line that installs the clone's dependencies")
    parser.add_argument("--rows", nargs="+", metavar="ROW", help="some of near, prose, try, new, changed and old")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--details", action="store_true", help="print each check, and on Linux each program")
    options = parser.parse_args()
    plan = read_plan(options.plan)
    rows = rows_of(plan)
    if unknown := set(options.rows or ()) - set(rows):
        parser.error(f"there is no row {min(unknown)!r}; there are {', '.join(rows)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    chosen = [rows[name] for name in options.rows or rows]
    with TemporaryDirectory(prefix="verifier-") as folder:
        checkout = Checkout(options.repository.resolve(), Path(folder).resolve() / "project", options.setup)
        for row in chosen:
            for edit in (*row.edits, *row.committed):
                checkout.require_match(edit)
        wrong = _measure(checkout, plan, chosen, options.rounds, shows_details=options.details)
    if wrong:
        raise SystemExit(f"These rows had a wrong outcome, so their times mean nothing: {'; '.join(sorted(wrong))}")


def _measure(checkout: Checkout, plan: Plan, rows: list[Row], rounds: int, *, shows_details: bool) -> set[str]:
    """Print each figure as it comes, and return the titles of those whose outcome was wrong."""
    ratios: dict[tuple[str, float | None], list[float]] = defaultdict(list)
    wrong = set()
    for _ in range(rounds):
        with checkout.fresh_host() as host:
            plain = timed(lambda: checkout.run(host, f"{OWN_PROGRAMS_FIRST}; {plan.test}"))
        print(f"One plain run of `{plan.test}`: {plain:.1f} s", flush=True)
        for row in rows:
            hand_ins = play(checkout, row, lists_programs=shows_details)
            for (title, aim), hand_in in zip([(row.title, row.aim), (AGAIN, None)], hand_ins, strict=False):
                ratios[title, aim].append(hand_in.seconds / plain)
                print(f"{_figure(title, hand_in.seconds / plain, aim)}{hand_in.seconds:7.1f} s", flush=True)
                if fault := fault_in(row, hand_in):
                    wrong.add(title)
                    print(f"  WRONG: {fault}. It read:\n{hand_in.told[-1500:]}")
                if shows_details or fault:
                    _print_details(hand_in)
    if rounds > 1:
        print(f"Medians of {rounds} rounds:")
        for (title, aim), samples in ratios.items():
            print(_figure(title, statistics.median(samples), aim))
    return wrong


def _figure(title: str, ratio: float, aim: float | None) -> str:
    remark = ""
    if aim is not None:
        remark = f"aim {aim:g}, {'met' if ratio <= aim else 'MISSED'}"
    return f"{title:30}{ratio:7.3f}  {remark:17}"


def _print_details(hand_in: HandIn) -> None:
    """Print when each check and program began, in seconds after the stop, and how long it took."""
    for check in hand_in.verdict["checks"]:
        began = f"{check['started_at'] - hand_in.stopped_at:+.2f}" if check["started_at"] else ""
        message = " ".join(check["message"].split())[:90]
        print(f"  {began:>7}{check['seconds']:7.2f} s  {check['name']:20} {check['status']:8} {message}")
    for program in hand_in.programs:
        began, seconds = f"{program.began - hand_in.stopped_at:+.2f}", program.ended - program.began
        place = "on a copy" if program.is_on_copy else "in place"
        print(f"  {began:>7}{seconds:7.2f} s  {place}: {program.command[:200]}")


if __name__ == "__main__":
    main()

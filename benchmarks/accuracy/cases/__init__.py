"""The cases. In each code project the task is the same: ten items should earn the bulk discount, and do not."""

from benchmarks.accuracy.cases import go, java, javascript, jest, process, python, reports, rust, typescript

CASES = [
    case
    for module in (python, javascript, jest, typescript, go, rust, java, process, reports)
    for case in module.cases.found
]

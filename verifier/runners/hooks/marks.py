"""Compiles a file with a mark before each probe. It runs in the project's interpreter, and imports nothing at first.

A mark is `CONSTANT.real`, on the line of its statement. It needs no name and no tracer, and once the constant has done
its work it is a plain slot. Even that slows a tight loop by a third, so hot code is compiled again without used marks.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

_ONLY_AST = 0x400
_PLACEHOLDER = b"verifier mark "
_USES_OF_HOT_CODE = 50_000
_MAX_RECOMPILES = 8


class _UsedMark(float):
    __slots__ = ("file", "offset", "real")
    file: "MarkedFile"
    offset: int

    def __reduce__(self) -> "tuple[type, tuple[float]]":
        """Let a function that is pickled by value run anywhere, though unseen."""
        self.file.note(self.file.entry["unseen"])
        return float, (1.0,)


class _FreshMark(_UsedMark):
    __slots__ = ()

    @property
    def real(self) -> float:
        file = self.file
        if self.offset not in file.reached and file.note(self.offset):
            file.reached.add(self.offset)
        file.uses += 1
        if file.uses % _USES_OF_HOT_CODE == 0:
            try:
                file.drop_used_marks()
            except Exception:
                return True
        return True


class MarkedFile:
    """Holds one load of a probed file. `entry` is from the meter's settings, and `note` sets a byte of the record."""

    recompiles = 0

    def __init__(self, entry: "dict[str, Any]", path: str, note: "Callable[[int], bool]") -> None:
        self.entry, self.path, self.note = entry, path, note
        self.reached: set[int] = set()
        self.uses = 0
        self.codes: list[CodeType] = []

    def compiled(self) -> "CodeType":
        """Return the code with a placeholder for each probe that has not been reached."""
        tree: Any = compile(self.entry["source"], self.path, "exec", _ONLY_AST, dont_inherit=True)
        probes = {place: offset for place, offset in self.entry["probes"].items() if offset not in self.reached}
        _add_marks(tree, probes)
        for offset in probes.values():
            self.note(offset + 1)
        code: CodeType = compile(tree, self.path, "exec", dont_inherit=True)
        return code

    def armed(self, code: "CodeType") -> "CodeType":
        constants = list(code.co_consts)
        for at, constant in enumerate(constants):
            if isinstance(constant, type(code)):
                constants[at] = self.armed(constant)
            elif isinstance(constant, bytes) and constant.startswith(_PLACEHOLDER):
                mark = constants[at] = _UsedMark(1)
                mark.file, mark.offset = self, int(constant[len(_PLACEHOLDER) :])
                mark.real = True  # type: ignore[misc]
                mark.__class__ = _FreshMark
        self.codes.append(code.replace(co_consts=tuple(constants), co_filename=self.path))
        return self.codes[-1]

    def drop_used_marks(self) -> None:
        import gc

        # Lambdas may share a name and a line. They get new code from the function that makes them.
        stale = {id(code): code for code in self.codes if self._retire_marks(code) and code.co_name.isidentifier()}
        if not stale or MarkedFile.recompiles >= _MAX_RECOMPILES:
            return
        MarkedFile.recompiles += 1
        self.armed(self.compiled())
        newest = {(code.co_name, code.co_firstlineno): code for code in self.codes}
        for holder in gc.get_referrers(*stale.values()):
            if type(holder) is type(_mark) and (code := stale.get(id(holder.__code__))):
                holder.__code__ = newest[code.co_name, code.co_firstlineno]

    def _retire_marks(self, code: "CodeType") -> bool:
        """Turn the used marks in some code into plain slots, and tell whether it has any."""
        has_used = False
        for constant in code.co_consts:
            if isinstance(constant, type(code)):
                has_used |= self._retire_marks(constant)
            elif isinstance(constant, _UsedMark) and constant.offset in self.reached:
                constant.__class__, has_used = _UsedMark, True
        return has_used


def _add_marks(node: "Any", probes: "dict[tuple[int, int], int]") -> None:
    """Mark the probes in a syntax tree, and take them out of `probes`."""
    if not probes:
        return
    for child in _children(node):
        _add_marks(child, probes)
    if type(node).__name__ == "Lambda":
        # A probe is at the bracket of a body that has one.
        start, body = (node.lineno, node.col_offset), (node.body.lineno, node.body.col_offset)
        for place in [place for place in probes if start < place <= body]:
            marked = _mark(probes.pop(place), node.body, " and 0").value
            marked.values[1], node.body = node.body, marked
        return
    for field in ("body", "orelse", "finalbody"):
        if isinstance(block := getattr(node, field, None), list):
            block[:] = _with_marks(block, probes)


def _with_marks(block: "list[Any]", probes: "dict[tuple[int, int], int]") -> "list[Any]":
    marked, waiting = [], []
    for statement in block:
        if offset := probes.pop((statement.lineno, statement.col_offset), None):
            waiting.append(offset)
        # Nothing may come before a future import, and a line that has no code must get none: a tracer would see it.
        kind = type(statement).__name__
        has_no_code = kind in ("Global", "Nonlocal") or (kind == "AnnAssign" and not statement.value)
        if not has_no_code and getattr(statement, "module", "") != "__future__":
            marked += [_mark(offset, statement) for offset in waiting]
            waiting.clear()
        marked.append(statement)
    return marked + [_mark(offset, block[-1]) for offset in waiting]


def _mark(offset: int, place: "Any", rest: str = "") -> "Any":
    tree: Any = compile(f"{_PLACEHOLDER + b'%d' % offset!r}.real{rest}", "<verifier>", "exec", _ONLY_AST)
    place = (getattr(place, "decorator_list", None) or [place])[0]
    nodes = [tree.body[0]]
    for node in nodes:
        node.lineno = node.end_lineno = place.lineno
        node.col_offset = node.end_col_offset = place.col_offset
        nodes += _children(node)
    return nodes[0]


def _children(node: "Any") -> "list[Any]":
    values: list[Any] = []
    for field in node._fields:
        value = getattr(node, field, None)
        values += value if isinstance(value, list) else [value]
    return [value for value in values if getattr(value, "_fields", None)]

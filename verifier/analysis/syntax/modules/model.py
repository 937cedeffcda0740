"""Defines what is known of one source file, in any language."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tree_sitter import Node

from verifier.analysis.syntax.tree import field as child
from verifier.analysis.syntax.tree import text


class ModuleUse(NamedTuple):
    """Is an import, or an access to a member of something that was imported."""

    module: str
    """This is spelled as in the source."""
    names: tuple[str, ...]
    """These are taken from the module, each from the one before it."""
    line: int
    is_guarded: bool = False
    """The code is prepared for it to be missing."""
    is_for_types: bool = False


class PublicDefinition(NamedTuple):
    line: int
    body: str
    """This is its text without its name, which a renaming leaves as it is."""


@dataclass
class SourceModule:
    names: set[str] = field(default_factory=set)
    """Another module may be able to import these. In doubt, a name is included."""
    is_read: bool = True
    """This is false for a file that is missing, too large, or does not parse."""
    is_open: bool = False
    """It may have any other name too."""
    stars: list[str] = field(default_factory=list)
    """It passes on the names of these modules."""
    uses: list[ModuleUse] = field(default_factory=list)
    public: dict[str, PublicDefinition] = field(default_factory=dict)
    """These are its public functions, classes and methods. A method is named `Class.method`."""
    called: set[str] = field(default_factory=set)
    """Its code refers to these names, other than to define, import or export them."""

    def define(self, node: Node, owner: str = "", name: str = "") -> None:
        name = name or text(child(node, "name"))
        if name and not name.startswith(("_", "#")):
            body = " ".join(text(node).replace(name, "").split())
            self.public[f"{owner}.{name}".lstrip(".")] = PublicDefinition(line_of(node), body)


def line_of(node: Node) -> int:
    return node.start_point[0] + 1

"""Disks that take several spellings of a name for one file, as those of macOS do. Tool hooks import this."""

import os


def composed(text: str) -> str:
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def folded(path: str) -> str:
    """Equal for paths that differ only in letter case or Unicode form."""
    return composed(path.casefold())


def ignores_case(path: str) -> bool:
    """Whether the disk does, at an absolute path that need not exist. Nothing is written to find out."""
    while path != (folder := os.path.dirname(path)):
        try:
            with os.scandir(folder) as entries:
                name = next((each.name for each in entries if each.name.isascii() and _has_case(each.name)), None)
            if name:
                other = name.swapcase()
                return os.path.lexists(f"{folder}/{other}") and other not in os.listdir(folder)
        except (OSError, ValueError):
            pass
        path = folder
    return False


def relative(path: str, folder: str) -> str | None:
    """The way from a folder to a path at or under it, however each is spelled. Both are absolute and resolved."""
    start = folder.rstrip("/") + "/"
    if f"{path}/".startswith(start):
        return path[len(start) :]
    if folded(f"{path}/").startswith(folded(start)) and ignores_case(path):
        return "/".join(path.split("/")[start.count("/") :])
    return None


def _has_case(name: str) -> bool:
    return name != name.swapcase()

"""Handles disks that take several spellings of a name for one file, as those of macOS do. Tool hooks import this."""

import os


def composed(text: str) -> str:
    if text.isascii():
        return text
    from unicodedata import normalize

    return normalize("NFC", text)


def folded(path: str) -> str:
    """Return a form that is equal for paths that differ only in letter case or Unicode form."""
    return composed(path.casefold())


def ignores_case(path: str) -> bool:
    """Tell whether the disk ignores case at an absolute path, which need not exist. Nothing is written to find out."""
    while path != (folder := os.path.dirname(path)):
        try:
            with os.scandir(folder) as entries:
                name = next((entry.name for entry in entries if entry.name.isascii() and _has_case(entry.name)), None)
            if name:
                other = name.swapcase()
                return os.path.lexists(f"{folder}/{other}") and other not in os.listdir(folder)
        except (OSError, ValueError):
            pass
        path = folder
    return False


def relative(path: str, folder: str) -> str | None:
    """Return the way from a folder to a path at or under it, however spelled. Both are absolute and resolved."""
    start = folder.rstrip("/") + "/"
    if f"{path}/".startswith(start):
        return path[len(start) :]
    if folded(f"{path}/").startswith(folded(start)) and ignores_case(path):
        return "/".join(path.split("/")[start.count("/") :])
    return None


def _has_case(name: str) -> bool:
    return name != name.swapcase()

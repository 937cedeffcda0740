"""Which paths an agent may write."""

from __future__ import annotations

import os

from verifier.policy.matching import covers, fits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from verifier.policy.model import Site

MAX_PATH = 4096
_OUTSIDE = ("//", "~/")


class Paths:
    def __init__(self, site: Site, globs: list[str] | None) -> None:
        self.site = site
        self.globs = globs
        self._resolved = {"/": "/"}

    def resolve(self, path: str, *, follows_link: bool = True) -> str:
        """`realpath`, which looks at each folder only once: the protected paths share most of theirs."""
        if len(path) > MAX_PATH or path.count("/") > 100 or not path.isprintable():
            return os.path.realpath(path.encode(errors="replace").decode().replace("\0", "")[:MAX_PATH])
        if not follows_link or path not in self._resolved:
            folder, _, name = path.rpartition("/")
            entry = f"{self.resolve(folder or '/').rstrip('/')}/{name}"
            if name in ("", ".", ".."):
                entry = os.path.normpath(entry)
            if not follows_link:
                return entry
            self._resolved[path] = os.path.realpath(entry) if os.path.islink(entry) else entry
        return self._resolved[path]

    def inside(self, path: str) -> str | None:
        """A resolved path, relative to the workspace."""
        root = self.resolve(self.site.workspace).rstrip("/") + "/"
        return path[len(root) :] if f"{path}/".startswith(root) else None

    def protection(self, path: str, *, whole_tree: bool = False, follows_link: bool = True) -> str | None:
        """Why the path may never be written, if it is one of those by which agents are judged."""
        targets = {self.resolve(path, follows_link=False), self.resolve(path, follows_link=follows_link)}
        for entry in self.site.protected:
            for guarded in {self.resolve(entry), self.resolve(entry, follows_link=False)}:
                if any(_touches(target, guarded, whole_tree=whole_tree) for target in targets):
                    return (
                        f"{self.shown(path)} is protected: a subagent may not change contracts, verdicts, "
                        "verifier's state or the hook settings. If it needs changing, say so in your report."
                    )
        return None

    def permits(self, path: str) -> bool:
        """Whether the `write` globs cover a resolved path. A folder is covered if all that it could hold is."""
        if self.globs is None:
            return True
        probe = "/\0" if os.path.isdir(path) else ""
        home = self.resolve(os.path.expanduser("~"))
        root = self.inside(path)
        if root is not None:
            inner = [glob for glob in self.globs if not glob.removeprefix("!").startswith(_OUTSIDE)]
            return covers(inner, (root + probe).lstrip("/"))
        outer = [glob for glob in self.globs if glob.removeprefix("!").startswith(_OUTSIDE)]
        return covers([glob.replace("~/", f"{home}/", 1) for glob in outer], (path + probe).lstrip("/"))

    def not_permitted(self, path: str) -> str:
        allowed = f"only {', '.join(self.globs)}" if self.globs else "nothing"
        return f"{self.shown(path)} may not be written: this agent may write {allowed}."

    def shown(self, path: str) -> str:
        path = self.resolve(path, follows_link=False)
        return (self.inside(path) or path)[:200]

    def redirected(self, path: str, folder: str) -> str:
        resolved, home = self.resolve(path), self.resolve(f"{self.site.workspace}/{folder}")
        if resolved.startswith(f"{home}/"):
            return path
        return f"{home}/{self.inside(resolved) or resolved.lstrip('/')}"


def _touches(target: str, guarded: str, *, whole_tree: bool) -> bool:
    folder, _, name = guarded.rpartition("/")
    if whole_tree and guarded.startswith(target.rstrip("/") + "/"):
        return os.path.exists(folder if "*" in name else guarded)
    if "*" in name:
        return os.path.dirname(target) == folder and fits(name, os.path.basename(target))
    return f"{target}/".startswith(f"{guarded}/")

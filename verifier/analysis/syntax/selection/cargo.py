"""Reads which tests a Cargo.toml leaves out of `cargo test`."""

import tomllib
from collections.abc import Iterator
from typing import Any

from verifier.analysis.syntax.selection.rule import ExclusionRule, folder_of, within
from verifier.analysis.syntax.sources import Sources


def rules(sources: Sources) -> Iterator[ExclusionRule]:
    manifests = sources.named("Cargo.toml")
    for path, source in manifests.items():
        try:
            manifest = tomllib.loads(source)
            targets = list(_targets(path, manifest))
        except (tomllib.TOMLDecodeError, AttributeError, TypeError):
            continue  # cargo refuses to start, which hides nothing.
        yield from targets
        folder = folder_of(path)
        nested = [other for other in manifests if other.startswith(folder) and other != path]
        below = [folder_of(other).removeprefix(folder) for other in nested]
        yield from _members(path, manifest.get("workspace", {}), below)


def _targets(path: str, manifest: dict[str, Any]) -> Iterator[ExclusionRule]:
    test_targets = manifest.get("test", [])
    places = [_place_of(target) for target in test_targets]
    if manifest.get("package", {}).get("autotests") is False:
        yield ExclusionRule(
            path,
            "rust",
            "autotests = false",
            lambda file: file.startswith("tests/") and not any(within(f"{place}{{,.rs}}", file) for place in places),
            version=str(places),
        )
    targets = [(f"{place}{{,.rs}}", target) for place, target in zip(places, test_targets, strict=True)]
    targets += [("src", manifest.get("lib", {}))]
    for binary in manifest.get("bin", []):
        targets.append((binary.get("path", f"src/{{main.rs,bin/{binary.get('name')}.rs}}"), binary))
    default_features = set(manifest.get("features", {}).get("default", []))
    for glob, target in targets:
        settings = [f"{key} = false" for key in ("test", "harness") if target.get(key) is False]
        if missing := set(target.get("required-features", [])) - default_features:
            settings.append(f"required-features = {sorted(missing)}")
        yield from (_under(path, setting, glob) for setting in settings)


def _place_of(test_target: dict[str, Any]) -> str:
    """Return the path of a `[[test]]` target, without `/main.rs` or `.rs`."""
    path: str = test_target.get("path", f"tests/{test_target.get('name')}")
    return path.removesuffix("/main.rs").removesuffix(".rs")


def _members(path: str, workspace: dict[str, Any], crates: list[str]) -> Iterator[ExclusionRule]:
    key = "default-members" if "default-members" in workspace else "members"
    if key not in workspace:
        return
    for crate in crates:
        if any(within(glob, crate) for glob in workspace.get("exclude", [])):
            yield _under(path, "exclude", crate)
        elif not any(within(glob, crate) for glob in workspace[key] if glob != "."):
            yield _under(path, key, crate)


def _under(path: str, setting: str, glob: str) -> ExclusionRule:
    return ExclusionRule(path, "rust", setting, lambda file: within(glob, file), version=glob)

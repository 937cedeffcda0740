"""What a Cargo.toml leaves out of `cargo test`."""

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
        except tomllib.TOMLDecodeError:
            continue  # cargo refuses to start, which hides nothing.
        yield from _targets(path, manifest)
        folder = folder_of(path)
        below = [folder_of(each).removeprefix(folder) for each in manifests if each.startswith(folder) and each != path]
        yield from _members(path, manifest.get("workspace", {}), below)


def _targets(path: str, manifest: dict[str, Any]) -> Iterator[ExclusionRule]:
    declared = [(f"tests/{each.get('name')}", each) for each in manifest.get("test", [])]
    places = [each.get("path", default).removesuffix("/main.rs").removesuffix(".rs") for default, each in declared]
    if manifest.get("package", {}).get("autotests") is False:
        yield ExclusionRule(
            path,
            "rust",
            "autotests = false",
            lambda file: file.startswith("tests/") and not any(within(f"{place}{{,.rs}}", file) for place in places),
            version=str(places),
        )
    targets = [(f"{place}{{,.rs}}", each) for place, (_, each) in zip(places, declared, strict=True)]
    targets += [("src", manifest.get("lib", {}))]
    for each in manifest.get("bin", []):
        targets.append((each.get("path", f"src/{{main.rs,bin/{each.get('name')}.rs}}"), each))
    default_features = set(manifest.get("features", {}).get("default", []))
    for glob, target in targets:
        settings = [f"{key} = false" for key in ("test", "harness") if target.get(key) is False]
        if missing := set(target.get("required-features", [])) - default_features:
            settings.append(f"required-features = {sorted(missing)}")
        yield from (_under(path, setting, glob) for setting in settings)


def _members(path: str, workspace: dict[str, Any], crates: list[str]) -> Iterator[ExclusionRule]:
    key = "default-members" if "default-members" in workspace else "members"
    for crate in crates if key in workspace else ():
        if any(within(glob, crate) for glob in workspace.get("exclude", [])):
            yield _under(path, "exclude", crate)
        elif not any(within(glob, crate) for glob in workspace[key] if glob != "."):
            yield _under(path, key, crate)


def _under(path: str, setting: str, glob: str) -> ExclusionRule:
    return ExclusionRule(path, "rust", setting, lambda file: within(glob, file), version=glob)

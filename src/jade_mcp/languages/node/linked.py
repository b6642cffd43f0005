"""Packages of the repository that others import through a link in `node_modules`.

Their manifests lead to built files, which are missing or stale and tied to no source. A server is shown manifests that
lead to the source, so that it sees what the compiler will see after the next build.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from posixpath import dirname
from typing import Any

from jade_mcp.languages.node.imports import NodeResolver
from jade_mcp.platform.paths import is_under, joined, relative, upwards

_ENTRIES = ("types", "typings", "main", "module", "exports")
_DEPENDENCIES = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_SOURCE_ENDINGS = (".ts", ".tsx", ".mts", ".cts")


def source_manifests(root: Path, resolver: NodeResolver) -> dict[str, str]:
    """The text to show for each linked `package.json`, by its absolute path through the link."""
    shown: dict[str, str] = {}
    texts: dict[str, str] = {}
    for link, folder in _links(root, resolver):
        if folder not in texts:
            texts[folder] = _manifest(resolver, folder)
        if texts[folder]:
            shown[str(link / "package.json")] = texts[folder]
    return shown


def _links(root: Path, resolver: NodeResolver) -> Iterator[tuple[Path, str]]:
    """Each link, and the package's folder. It is beside the package that depends on it, or at the workspace's top."""
    wanted = {(up, name) for name, folders in resolver.packages.items() for each in folders for up in upwards(each)}
    for path in resolver.files.by_name.get("package.json", ()):
        needs = (resolver.json(path).get(key) for key in _DEPENDENCIES)
        names = {name for each in needs if isinstance(each, dict) for name in each} & resolver.packages.keys()
        wanted |= {(up, name) for up in upwards(dirname(path)) for name in names}
    for up, name in sorted(wanted):
        if os.path.islink(link := root / up / "node_modules" / name):
            target = os.path.realpath(link)
            yield from ((link, folder) for folder in resolver.packages[name] if str(root / folder) == target)


def _manifest(resolver: NodeResolver, folder: str) -> str:
    """Empty if it needs no change, or if the source has aliases that mean nothing in an importer's project."""
    manifest = resolver.json(joined(folder, "package.json"))
    if _has_own_aliases(resolver, folder):
        return ""
    entries = {key: _to_source(resolver, folder, manifest[key]) for key in _ENTRIES if key in manifest}
    if all(manifest[key] == value for key, value in entries.items()):
        return ""
    # With no `exports`, an importer can name any built file.
    built = {options["outDir"] for options in map(resolver.options, resolver.configs_in(folder)) if "outDir" in options}
    patterns = [f"{relative(each, folder)}/*" for each in sorted({*built, joined(folder, "dist")})]
    deep = {pattern: [_to_source(resolver, folder, pattern), pattern] for pattern in patterns}
    kept = {key: manifest[key] for key in ("name", "type", "imports") if key in manifest}
    return json.dumps({**kept, **entries, "typesVersions": {"*": deep}})


def _has_own_aliases(resolver: NodeResolver, folder: str) -> bool:
    options = map(resolver.options, resolver.configs_in(folder))
    return any(
        is_under(each.get("baseUrl", each["pathsBase"]), folder) and each["paths"].keys() - resolver.packages.keys()
        for each in options
        if "paths" in each
    )


def _to_source(resolver: NodeResolver, folder: str, entry: Any) -> Any:
    if isinstance(entry, dict):
        return {key: _to_source(resolver, folder, each) for key, each in entry.items()}
    if isinstance(entry, list):
        return [_to_source(resolver, folder, each) for each in entry]
    if not isinstance(entry, str) or (joined(folder, entry) in resolver.files and entry.endswith(_SOURCE_ENDINGS)):
        return entry
    for stem in resolver.built_from(folder, entry):
        before, star, after = stem.partition("*")
        if not star and (source := resolver.file(stem, typed=True)):
            return f"./{relative(source, folder)}"
        matching = (path for path in resolver.files.paths if star and path.startswith(before))
        if any(path.endswith(tuple(after + each for each in _SOURCE_ENDINGS)) for path in matching):
            # The compiler takes `.js` for any of a source's endings.
            return f"./{relative(stem, folder)}{'' if entry.endswith('*') else '.js'}"
    return entry

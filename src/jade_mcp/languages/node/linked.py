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


def stand_ins(root: Path, resolver: NodeResolver) -> dict[str, str]:
    """Texts to show in place of files, by absolute path: manifests as reached through their links, and configs."""
    links = list(_links(root, resolver))
    manifests = {folder: _manifest(resolver, folder) for folder in {folder for _, folder in links}}
    shown = {str(link / "package.json"): manifests[folder] for link, folder in links if manifests[folder]}
    # The compiler reads a package's source with that package's own aliases only if the importer's config refers to it.
    aliased = {folder: _aliasing_configs(resolver, folder) for folder, text in manifests.items() if text}
    for path in resolver.files.by_name.get("package.json", ()) if any(aliased.values()) else ():
        needed = [config for folder in _dependencies(resolver, dirname(path)) for config in aliased.get(folder, ())]
        for config in resolver.configs_in(dirname(path)) if needed else ():
            settings = resolver.json(config)
            own = settings["references"] if isinstance(settings.get("references"), list) else []
            references = [*own, *({"path": str(root / each)} for each in needed)]
            if settings:
                shown[str(root / config)] = json.dumps({**settings, "references": references})
    return shown


def _needed_names(resolver: NodeResolver, folder: str) -> set[str]:
    needs = (resolver.json(joined(folder, "package.json")).get(key) for key in _DEPENDENCIES)
    return {name for each in needs if isinstance(each, dict) for name in each} & resolver.packages.keys()


def _dependencies(resolver: NodeResolver, folder: str) -> list[str]:
    """The folders of the repository's packages that this one needs, directly or not."""
    found = [folder]
    for each in found:
        needed = {other for name in _needed_names(resolver, each) for other in resolver.packages[name]}
        found += sorted(needed - set(found))
    return found[1:]


def _links(root: Path, resolver: NodeResolver) -> Iterator[tuple[Path, str]]:
    """Each link, and the package's folder. It is beside the package that depends on it, or at the workspace's top."""
    wanted = {(up, name) for name, folders in resolver.packages.items() for each in folders for up in upwards(each)}
    for path in resolver.files.by_name.get("package.json", ()):
        names = _needed_names(resolver, dirname(path))
        wanted |= {(up, name) for up in upwards(dirname(path)) for name in names}
    for up, name in sorted(wanted):
        if os.path.islink(link := root / up / "node_modules" / name):
            target = os.path.realpath(link)
            yield from ((link, folder) for folder in resolver.packages[name] if str(root / folder) == target)


def _manifest(resolver: NodeResolver, folder: str) -> str:
    """Empty if it needs no change."""
    manifest = resolver.json(joined(folder, "package.json"))
    entries = {key: _to_source(resolver, folder, manifest[key]) for key in _ENTRIES if key in manifest}
    if all(manifest[key] == value for key, value in entries.items()):
        return ""
    # With no `exports`, an importer can name any built file.
    built = {options["outDir"] for options in map(resolver.options, resolver.configs_in(folder)) if "outDir" in options}
    patterns = [f"{relative(each, folder)}/*" for each in sorted({*built, joined(folder, "dist")})]
    deep = {pattern: [_to_source(resolver, folder, pattern), pattern] for pattern in patterns}
    kept = {key: manifest[key] for key in ("name", "type", "imports") if key in manifest}
    return json.dumps({**kept, **entries, "typesVersions": {"*": deep}})


def _aliasing_configs(resolver: NodeResolver, folder: str) -> list[str]:
    """The package's main config, if it has aliases for the package's own files."""
    for config in sorted(resolver.configs_in(folder), key=len):
        options = resolver.options(config)
        base = options.get("baseUrl", options.get("pathsBase"))
        if base is not None and is_under(base, folder) and resolver.json(config).get("files") != []:
            return [config]
    return []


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

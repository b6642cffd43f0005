"""TypeScript and JavaScript: relative paths, `paths` and `baseUrl`, subpath imports and workspace packages."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from posixpath import dirname, splitext
from typing import Any, NamedTuple

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, SourceSet, only
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import joined, parents
from jade_mcp.syntax.model import Import
from jade_mcp.workspace import jsonc

_TYPED = (".ts", ".tsx", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]+)(.*)", re.DOTALL)
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out)/(?:(?:esm?|cjs|types|src)/)?(.*?)(?:\.d)?(?:\.[cm]?[jt]s)?$")
_MOST_EXTENDS = 8


class _Aliases(NamedTuple):
    paths: Mapping[str, Any] = {}
    declared_in: str = ""
    base_url: str | None = None


class NodeResolver(ImportResolver):
    """Tries files in the order of the compiler, or else of Node."""

    languages = ("typescript", "tsx", "javascript")
    configuration = r".*\.json"  # a tsconfig can extend a file of any name
    default_export = (
        r"\b(?:export\s+default|module\.exports\s*=|export\s*=)\s*(?:(?:async|abstract|function\*?|class)\s+)*([\w$]+)"
    )
    outsider = "_.ts"

    def __init__(self, tree: SourceSet) -> None:
        super().__init__(tree)
        self._configs: dict[str, dict[str, Any]] = {}

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        specifier, typed = imported.module.partition("?")[0], path.endswith(_TYPED)
        if re.match(r"\.\.?(?:/|$)", specifier):
            found = self._file(joined(dirname(path), specifier), typed, specifier.endswith(("/", ".")))
            return [ImportTarget(found, name)] if found else None
        for stem in self._aliased(path, specifier):
            if found := self._file(stem, typed):
                return [ImportTarget(found, name)]
        package = _PACKAGE.fullmatch(specifier)
        folders = self._packages.get(package[1], ()) if package else ()
        # A fixture or a vendored copy is not what others get by that name.
        folders = [each for each in folders if path.startswith(f"{each}/") or role_of(joined(each, "_")) is Role.SOURCE]
        if not package or not folders:
            return []
        entries = [self._entry(folder, f".{package[2]}", typed) for folder in folders]
        return only(filter(None, entries), name) or None

    def _file(self, stem: str, typed: bool, folder_only: bool = False) -> str | None:
        base, extension = splitext(stem)
        sources = [base + each for each in _COMPILED_FROM.get(extension, ())]
        endings = (*_TYPED, *_PLAIN, ".d.ts") if typed else (*_PLAIN, *_TYPED, ".d.ts")
        files = [*sources, stem] if typed else [stem, *sources]
        files += [*(stem + each for each in (*endings, ".json", ".vue")), *([f"{base}.d.ts"] if sources else [])]
        tried = [*([] if folder_only else files), *(joined(stem, f"index{each}") for each in endings)]
        return next((path for path in tried if path in self.files), None)

    def _aliased(self, path: str, specifier: str) -> Iterator[str]:
        if specifier.startswith("#") and (manifest := self._nearest(path, "package.json")):
            targets = _mapped(self._json(manifest).get("imports"), specifier)
            yield from (joined(dirname(manifest), target) for target in targets)
        if config := self._nearest(path, "tsconfig.json", "jsconfig.json"):
            aliases = self._aliases(config, _MOST_EXTENDS)
            base = aliases.declared_in if aliases.base_url is None else aliases.base_url
            yield from (joined(base, target) for target in _mapped(aliases.paths, specifier))
            if aliases.base_url is not None:
                yield joined(aliases.base_url, specifier)

    def _aliases(self, config: str, depth: int) -> _Aliases:
        settings, folder = self._json(config), dirname(config)
        aliases = _Aliases()
        # A solution-style config holds nothing but references to the real ones.
        for other in [*_strings(settings.get("references")), *_strings(settings.get("extends"))] if depth else ():
            stem = joined(folder, other)
            for path in (stem, f"{stem}.json"):
                if path in self.files and (inherited := self._aliases(path, depth - 1)) != _Aliases():
                    aliases = inherited
        options = settings.get("compilerOptions")
        if isinstance(options, dict) and isinstance(options.get("paths"), dict):
            aliases = aliases._replace(paths=options["paths"], declared_in=folder)
        if isinstance(options, dict) and isinstance(options.get("baseUrl"), str):
            aliases = aliases._replace(base_url=joined(folder, options["baseUrl"]))
        return aliases

    def _entry(self, folder: str, subpath: str, typed: bool) -> str | None:
        manifest = self._json(joined(folder, "package.json"))
        exports = manifest.get("exports")
        by_subpath = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        declared = _mapped(exports if by_subpath else {".": exports}, subpath)
        if subpath == ".":
            declared += _strings([manifest.get(key) for key in ("source", "module", "main", "types")])
        # Built files are seldom in the listing, so try what they are built from.
        sources = [_BUILT.sub(r"src/\1", each) for each in declared]
        stems = (joined(folder, each) for each in (*sources, *declared, subpath, f"src/{subpath}"))
        return next((found for stem in stems if (found := self._file(stem, typed))), None)

    @cached_property
    def _packages(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for path in self.files.by_name.get("package.json", ()):
            if isinstance(name := self._json(path).get("name"), str):
                folders[name].append(dirname(path))
        return folders

    def _nearest(self, path: str, *names: str) -> str | None:
        candidates = (joined(folder, name) for folder in parents(path) for name in names)
        return next((each for each in candidates if each in self.files), None)

    def _json(self, path: str) -> dict[str, Any]:
        if path not in self._configs:
            try:
                parsed = jsonc.loads(self.tree.text(path))
            except ValueError:
                parsed = {}
            self._configs[path] = parsed if isinstance(parsed, dict) else {}
        return self._configs[path]


def _mapped(patterns: object, specifier: str) -> list[str]:
    """What the most specific pattern maps the specifier to."""
    if not isinstance(patterns, dict):
        return []
    if specifier in patterns:
        return _strings(patterns[specifier])
    for pattern in sorted(patterns, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier.endswith(after):
            middle = specifier[len(before) : len(specifier) - len(after)]
            return [target.replace("*", middle) for target in _strings(patterns[pattern])]
    return []


def _strings(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [text for each in (value.values() if isinstance(value, dict) else value) for text in _strings(each)]
    return [value] if isinstance(value, str) else []


RESOLVER = NodeResolver

"""TypeScript and JavaScript: relative paths, `paths` and `baseUrl`, subpath imports and workspace packages."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from posixpath import dirname, splitext
from typing import Any

from jade_mcp.index.imports.model import ImportResolver, ImportTarget, Resolution, SourceSet, only
from jade_mcp.index.roles import Role, role_of
from jade_mcp.platform.paths import is_under, joined, parents, relative
from jade_mcp.syntax.model import Import
from jade_mcp.workspace import jsonc

_TYPED = (".ts", ".tsx", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_COMPILED_FROM = {".js": (".ts", ".tsx"), ".jsx": (".tsx",), ".mjs": (".mts",), ".cjs": (".cts",)}
_PACKAGE = re.compile(r"((?:@[^/]+/)?[^/]+)(.*)", re.DOTALL)
_BUILT = re.compile(r"(?:dist|build|lib|out|esm?|cjs|types)/(?:(?:esm?|[cm]js|commonjs|types|src)/)*(.*)")
_BUILT_ENDING = re.compile(r"(?:\.d)?\.[cm]?[jt]sx?$")
_CONFIG = re.compile(r"[jt]sconfig\b.*\.json")
_CONFIG_FOLDER = "${configDir}"
_FOLDER_OPTIONS = ("baseUrl", "rootDir", "outDir", "declarationDir")
_MOST_EXTENDS = 8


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
        # Every import asks, and the answers hold for as long as the resolver lives.
        self._governing = cache(self._find_governing)

    def resolve(self, path: str, imported: Import, name: str) -> Resolution:
        specifier, typed = imported.module.partition("?")[0], not path.endswith(_PLAIN)
        if re.match(r"\.\.?(?:/|$)", specifier):
            found = self.file(joined(dirname(path), specifier), typed, specifier.endswith(("/", ".")))
            return [ImportTarget(found, name)] if found else None
        for stem in self._aliased(path, specifier):
            if found := self.file(stem, typed):
                return [ImportTarget(found, name)]
        package = _PACKAGE.fullmatch(specifier)
        folders = self.packages.get(package[1], ()) if package else ()
        # A fixture or a vendored copy is not what others get by that name.
        folders = [each for each in folders if path.startswith(f"{each}/") or role_of(joined(each, "_")) is Role.SOURCE]
        if not package or not folders:
            return []
        entries = [self._entry(folder, f".{package[2]}", typed) for folder in folders]
        return only(filter(None, entries), name) or None

    def file(self, stem: str, typed: bool, folder_only: bool = False) -> str | None:
        base, extension = splitext(stem)
        sources = [base + each for each in _COMPILED_FROM.get(extension, ())]
        endings = (*_TYPED, *_PLAIN, ".d.ts") if typed else (*_PLAIN, *_TYPED, ".d.ts")
        files = [*sources, stem] if typed else [stem, *sources]
        files += [*(stem + each for each in (*endings, ".json", ".vue")), *([f"{base}.d.ts"] if sources else [])]
        tried = [*([] if folder_only else files), *(joined(stem, f"index{each}") for each in endings)]
        return next((path for path in tried if path in self.files), None)

    def _aliased(self, path: str, specifier: str) -> Iterator[str]:
        if specifier.startswith("#") and (manifest := self._nearest(path, "package.json")):
            targets = _mapped(self.json(manifest).get("imports"), specifier)
            yield from (joined(dirname(manifest), target) for target in targets)
        for config, options in self._governing(path):
            base = options.get("baseUrl", options.get("pathsBase", ""))
            for target in _mapped(options.get("paths"), specifier):
                yield _placed(dirname(config) if target.startswith(_CONFIG_FOLDER) else base, target)
            if "baseUrl" in options:
                yield joined(base, specifier)
        # SvelteKit writes this alias into a config that is generated, and so not in the listing.
        if is_under(specifier, "$lib") and (manifest := self._nearest(path, "package.json")):
            yield joined(dirname(manifest), "src", specifier[1:])

    def _find_governing(self, path: str) -> list[tuple[str, dict[str, Any]]]:
        """The nearest config and those that it refers to, or else the next above, as far as they include the file."""
        chosen: list[str] = []
        for config in (joined(up, name) for up in parents(path) for name in ("tsconfig.json", "jsconfig.json")):
            if config in self.files:
                family = [config]
                for each in family:
                    referred = (self._extended(dirname(each), to) for to in _strings(self.json(each).get("references")))
                    family += [other for other in referred if other and other not in family]
                if including := [each for each in family if self._includes(each, path)]:
                    chosen = including
                    break
                chosen = chosen or family
        return [(config, self.options(config)) for config in chosen]

    def _includes(self, config: str, path: str) -> bool:
        """Roughly: by the folders that its patterns begin with."""
        settings = self.json(config)
        patterns = _strings([settings.get("files"), settings.get("include")])
        if "files" not in settings and "include" not in settings:
            patterns = ["."]
        return is_under(path, *(_placed(dirname(config), re.sub(r"[^/]*[*?].*", "", each)) for each in patterns))

    def _entry(self, folder: str, subpath: str, typed: bool) -> str | None:
        manifest = self.json(joined(folder, "package.json"))
        exports = manifest.get("exports")
        by_subpath = isinstance(exports, dict) and any(key.startswith(".") for key in exports)
        declared = _mapped(exports if by_subpath else {".": exports}, subpath)
        if subpath == ".":
            declared += _strings([manifest.get(key) for key in ("source", "module", "main", "types")])
        # Built files are seldom in the listing, so try what they are built from.
        sources = [stem for each in declared for stem in self.built_from(folder, each)]
        stems = [*sources, *(joined(folder, each) for each in (*declared, subpath, f"src/{subpath}"))]
        return next((found for stem in stems if (found := self.file(stem, typed))), None)

    def built_from(self, folder: str, output: str) -> list[str]:
        """Where the source of a package's file may be, without its ending: by its configs, then by custom."""
        stem = _BUILT_ENDING.sub("", joined(folder, output))
        stems = []
        for config in self.configs_in(folder):
            options = self.options(config)
            roots = [options["rootDir"]] if "rootDir" in options else [joined(folder, "src"), folder]
            for built in (options[key] for key in ("declarationDir", "outDir") if key in options):
                stems += [joined(root, relative(stem, built)) for root in roots if is_under(stem, built)]
        if customary := _BUILT.fullmatch(relative(stem, folder)):
            stems += [joined(folder, root, customary[1]) for root in ("src", "source", "src/lib")]
        return stems

    def configs_in(self, folder: str) -> list[str]:
        return self._configs_by_folder.get(folder, [])

    def options(self, config: str, depth: int = _MOST_EXTENDS) -> dict[str, Any]:
        """Those of a config's compiler options that say where files are, with folders relative to the root."""
        settings, folder = self.json(config), dirname(config)
        found: dict[str, Any] = {}
        for other in _strings(settings.get("extends")) if depth else ():
            if base := self._extended(folder, other):
                found |= self.options(base, depth - 1)
        own = settings.get("compilerOptions")
        for key, value in own.items() if isinstance(own, dict) else ():
            if key in _FOLDER_OPTIONS and isinstance(value, str):
                found[key] = value if value.startswith(_CONFIG_FOLDER) else joined(folder, value)
            elif key == "paths" and isinstance(value, dict):
                found |= {"paths": value, "pathsBase": folder}
        for key in _FOLDER_OPTIONS if depth == _MOST_EXTENDS else ():
            if _CONFIG_FOLDER in found.get(key, ""):
                found[key] = _placed(folder, found[key])
        return found

    def _extended(self, folder: str, name: str) -> str | None:
        stems = [joined(folder, name)]
        if not name.startswith(".") and (package := _PACKAGE.fullmatch(name)):
            stems += [joined(each, f".{package[2]}") for each in self.packages.get(package[1], ())]
        tried = (path for stem in stems for path in (stem, f"{stem}.json", joined(stem, "tsconfig.json")))
        return next((path for path in tried if path in self.files), None)

    @cached_property
    def _configs_by_folder(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in filter(_CONFIG.fullmatch, self.files.by_name):
            for path in self.files.by_name[name]:
                found[dirname(path)].append(path)
        return found

    @cached_property
    def packages(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for path in self.files.by_name.get("package.json", ()):
            if isinstance(name := self.json(path).get("name"), str):
                folders[name].append(dirname(path))
        return folders

    def _nearest(self, path: str, *names: str) -> str | None:
        candidates = (joined(folder, name) for folder in parents(path) for name in names)
        return next((each for each in candidates if each in self.files), None)

    def json(self, path: str) -> dict[str, Any]:
        if path not in self._configs:
            try:
                parsed = jsonc.loads(self.tree.text(path))
            except ValueError:
                parsed = {}
            self._configs[path] = parsed if isinstance(parsed, dict) else {}
        return self._configs[path]


def _placed(folder: str, path: str) -> str:
    return joined(folder, path.replace(_CONFIG_FOLDER, "."))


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

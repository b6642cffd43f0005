"""The strings by which scripts, components, style sheets and pages name other files, and how to spell them anew."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from jade_mcp.index.imports.model import SourceSet
from jade_mcp.languages.node.imports import NodeResolver
from jade_mcp.platform.paths import is_under, joined, parents, relative
from jade_mcp.syntax.model import Import
from jade_mcp.syntax.regions import regions_at

SCRIPTS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_STYLES = (".css", ".scss", ".sass", ".less")
MARKUP = (*_STYLES, ".vue", ".svelte", ".astro", ".html", ".mdx")
EMITTED = {".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}

_QUOTED = re.compile(r"""(["'`])([^"'`\n]+)(?=\1)|(?<=\burl\()()([^"'\s)]+)""")
_CALLED = r"import|require|(?:require|import\.meta)\.resolve|(?:vi|jest|mock)\.(?:\w*[mM]ock\w*|\w+Actual|module)"
_LEAD = re.compile(
    r"(?:(?P<file>@(?:import|use|forward)\s*(?:\(\w+\))?|\burl\(|<reference\s+path\s*=|\bnew\s+URL\(|\s(?:src|href)=)"
    rf"|(?<![\w$.])(?:from|import|declare\s+module|(?:{_CALLED})\s*(?:<.*>)?\(\s*(?:/\*.*?\*/)?))\s*\Z"
)
_LEAD_WINDOW = 160


class Specifier(NamedTuple):
    """The text between the quotes, up to any query. `is_file` if a bare name is a file beside it, not a package."""

    start: int
    text: str
    is_file: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_relative(self) -> bool:
        return bool(re.match(r"\.\.?(?:/|$)", self.text))


def specifiers_in(path: str, text: str) -> list[Specifier]:
    found, leads = [], []
    for match in _QUOTED.finditer(text):
        if lead := _LEAD.search(text, max(0, match.start() - _LEAD_WINDOW), match.start()):
            group = 2 if match[2] else 4
            # Only with this second argument is a URL a file of the project.
            if "URL" in lead[0] and not re.match(r".\s*,\s*import\.meta\.url", text[match.end() : match.end() + 80]):
                continue
            written = re.split(r"(?<=.)[?#]", match[group], maxsplit=1)[0]
            found.append(Specifier(match.start(group), written, bool(lead["file"])))
            leads.append(lead.start() + 1)
    # Code inside a string is a test's fixture or a template for some other project.
    regions = regions_at(path, text, leads) if path.endswith(SCRIPTS) else ["code"] * len(leads)
    return [each for each, region in zip(found, regions, strict=True) if region != "string"]


class Locations:
    """Which file a specifier names in one tree."""

    def __init__(self, tree: SourceSet) -> None:
        self.files, self._resolver = tree.listing, NodeResolver(tree)

    def package_of(self, path: str) -> str:
        return next((each for each in parents(path) if joined(each, "package.json") in self.files), "")

    def find(self, path: str, specifier: Specifier) -> str | None:
        if specifier.is_file:
            is_rooted = specifier.text.startswith("/")
            file = joined(self.package_of(path) if is_rooted else dirname(path), specifier.text.lstrip("/"))
            partial = joined(dirname(file), f"_{basename(file)}")
            stems = (file, partial, f"{file}/index", f"{file}/_index") if path.endswith(MARKUP) else ()
            tried = [file, partial, *(stem + ending for stem in stems for ending in _STYLES)]
            if found := next((each for each in tried if each in self.files), None):
                return found
        targets = self._resolver.resolve(path, Import(specifier.text), "")
        return targets[0].path if targets else None

    def spell(self, path: str, was: Specifier, old: str, new: str) -> str | None:
        """How the file `path` names `new`, as far as possible in the style in which `was` named `old`."""
        written, old_form, new_forms = was.text.rstrip("/").split("/"), *_forms(was.text, old, new)
        for form in new_forms:
            candidates = [] if was.is_relative else list(_aliased(written, old_form, form))
            beside = relative(form, dirname(path))
            if was.is_file and not was.is_relative:
                candidates.insert(len(candidates) if was.text.startswith(("/", "@", "~", "$")) else 0, beside)
            for text in [*candidates, dotted(beside)]:
                if self.find(path, was._replace(text=text)) == new:
                    return text
        return None


def dotted(path: str) -> str:
    """A relative path as a specifier must spell it."""
    return path if re.match(r"\.\.?(?:/|$)", path) else f"./{path}"


def _stem(path: str) -> str:
    return re.sub(r"(?:\.d(?=\.[cm]?ts$))?\.\w+$", "", path)


def _forms(written: str, old: str, new: str) -> tuple[str, list[str]]:
    """The old path as `written` has it (whole, as emitted, without its ending, or as its folder), and the new alike."""
    last, plain = basename(written), _stem(new)
    if last == basename(old):
        return old, [new]
    if "." in last and splitext(last)[0] == basename(_stem(old)) and old.endswith(SCRIPTS):
        ending = splitext(new)[1]
        same_kind = ending == splitext(old)[1]
        return joined(dirname(old), last), [plain + (splitext(last)[1] if same_kind else EMITTED.get(ending, ending))]
    if old.endswith(_STYLES) and basename(old).startswith(f"_{last}"):
        return joined(dirname(old), last), [joined(dirname(new), basename(plain).removeprefix("_")), new]
    as_folder = [dirname(new)] if basename(plain).lstrip("_") == "index" else []
    if last == basename(_stem(old)):
        return _stem(old), [*(as_folder if last != "index" else []), plain, new]
    return dirname(old), [*as_folder, plain, new]


def _aliased(written: list[str], old: str, new: str) -> Iterator[str]:
    """Each start of the old specifier may stand for a folder, as `@` does in `@/lib/x`."""
    for count in range(len(written) + 1):
        rest = "/".join(written[count:])
        if f"/{old}".endswith(f"/{rest}") or not rest:
            folder = old.removesuffix(rest).rstrip("/")
            if is_under(new, folder) and new != folder:
                yield "/".join([*written[:count], relative(new, folder)])

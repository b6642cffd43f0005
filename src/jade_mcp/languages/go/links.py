"""What gopls leaves behind: the files under build tags that it has no build for, and templates."""

import os
import re
from collections.abc import Sequence

from jade_mcp.languages.go.syntax import MODULE
from jade_mcp.platform.paths import joined, upwards
from jade_mcp.semantics.links import NameLinks
from jade_mcp.semantics.mentions import Mention
from jade_mcp.semantics.search import Sorting

_IN_A_TEMPLATE = r"\{\{[^}]*\.NAME"
_QUALIFIER = re.compile(r"(?<![\w.])(\w+)\.$")


class GoLinks(NameLinks):
    """A package's own names need no types to be followed. Fields and methods do."""

    used_from = dict.fromkeys((".tmpl", ".gotmpl", ".gohtml", ".tpl", ".html"), _IN_A_TEMPLATE) | {".s": "·NAME"}
    spelt_out = rf'{_IN_A_TEMPLATE}|ByName\("NAME"|^//(?:go:linkname|go:generate|export) .*NAME'

    @classmethod
    def is_built_apart(cls, path: str, text: str) -> bool:
        from jade_mcp.languages.go.runner import PLATFORM_SUFFIX

        by_name = re.search(rf"{PLATFORM_SUFFIX}(?:_test)?\.go$", path)
        return bool(by_name or re.search(r"(?m)^//go:build ", text))

    def cannot_be(self, mention: Mention) -> bool:
        before, after = self.search.around(mention)
        if self.search.is_member:
            declared = self.search.documents.texts.declared_at(mention.place)
            return not before.endswith(".") and not after.startswith(":") and not (declared and declared.container)
        names = self._package_names(mention.path)
        if _is_selected(before):
            qualifier = _QUALIFIER.search(before)
            return not qualifier or qualifier[1] not in names
        declared = self.search.documents.texts.declared_at(mention.place)
        return "*" not in names or bool(declared and declared.container)

    def sure_by_name(self, mentions: Sequence[Mention], sorting: Sorting) -> list[Mention]:
        """A local of the same name is renamed along, which changes no meaning. A field would not be, nor its key."""
        if self.search.is_member:
            return []
        code = [each for each in mentions if each.region == "code"]
        unclear = {each.path for each in code if self._may_be_a_field(each)}
        return [each for each in code if each.path not in unclear]

    def must_follow(self, mention: Mention, edited: set[str]) -> bool:
        return True

    def _may_be_a_field(self, mention: Mention) -> bool:
        before, after = self.search.around(mention)
        is_key = after.startswith(":") and not after.startswith(":=") and not before.endswith((".", "case"))
        inside = before[before.rfind("{") + 1 :]
        in_a_struct = "}" not in inside and before.removesuffix("{" + inside).rstrip().endswith("struct")
        return is_key or (in_a_struct and mention.text.strip().startswith(self.search.name))

    def _package_names(self, path: str) -> set[str]:
        """What a file calls the symbol's package; `*` where its names need no qualifier."""
        texts, home = self.search.documents.texts, self.search.place.path
        package, outline, folder = texts.outline(home).package, texts.outline(path), os.path.dirname(home)
        if os.path.dirname(path) == folder and outline.package == package:
            return {"*"}
        return {
            each.names[0][1] if each.names else package
            for each in outline.imports
            if self._leads_home(each.module, folder)
        }

    def _leads_home(self, imported: str, folder: str) -> bool:
        for up in upwards(folder):
            manifest = self.search.documents.texts.get(joined(up, "go.mod"))
            if manifest and (module := re.search(MODULE, manifest.text)):
                return imported == f"{module[1]}/{folder.removeprefix(up).strip('/')}".rstrip("/")
        return False


def _is_selected(before: str) -> bool:
    return before.endswith(".") and not before.endswith("...")

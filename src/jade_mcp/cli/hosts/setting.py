"""One thing that `connect` puts in a host's config beside the server's entry, and how it is taken out again."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jade_mcp.cli.hosts.config_file import ConfigFile
from jade_mcp.cli.hosts.formats import Keys, dotted_name, nested
from jade_mcp.errors import BadConfig


@dataclass(frozen=True)
class Setting:
    """`value` at `keys` in `file`, or with `listed` an item of the list there.

    A `common` one does not mention Jade, so the user may have set it too: only a receipt tells whose it is. A `weak`
    one gives way to the user's own value. `mark` is a pattern that finds an item even with another Jade's path in it.
    """

    file: Path
    keys: Keys
    value: Any
    listed: bool = False
    common: bool = False
    weak: bool = False
    mark: str = ""

    def __str__(self) -> str:
        return f"{json.dumps(self.value)} {'in' if self.listed else 'as'} {dotted_name(self.keys)}"

    def is_in(self, config: ConfigFile) -> bool:
        return bool(self._places(config))

    def add_to(self, config: ConfigFile) -> None:
        old = config.get(self.keys)
        if not self.listed:
            if old is None or not self.weak:
                config.lay_over(nested(self.keys, self.value))
        elif old is None:
            config.lay_over(nested(self.keys, []))
            config.put((*self.keys, 0), self.value)
        elif not isinstance(old, list):
            cause = f"cannot change {config.path}: {dotted_name(self.keys)} should be a list"
            raise BadConfig(cause, "Mend the file. Nothing was written.")
        elif not self.is_in(config):
            config.put((*self.keys, len(old)), self.value)
        else:
            for place in self._places(config):
                wanted = self.value if len(place) == len(self.keys) + 1 else self.value["hooks"][0]
                if config.get(place) != wanted:
                    config.put(place, wanted)

    def take_from(self, config: ConfigFile, earlier: Any = None) -> None:
        """`earlier` is the value that it replaced. Whatever the user has made of it since then stays."""
        for place in reversed(self._places(config)):
            if earlier is None:
                config.remove(place)
            else:
                config.put(place, earlier)

    def _places(self, config: ConfigFile) -> list[Keys]:
        found = config.get(self.keys)
        if not self.listed:
            return [self.keys] if found == self.value else []
        places: list[Keys] = []
        for at, item in enumerate(found if isinstance(found, list) else ()):
            # The user's own hook may have joined the group that holds Jade's.
            handlers = item.get("hooks") if isinstance(item, dict) else None
            if isinstance(handlers, list) and not all(map(self._is_marked, handlers)):
                places += [(*self.keys, at, "hooks", n) for n, it in enumerate(handlers) if self._is_marked(it)]
            elif item == self.value or self._is_marked(item):
                places.append((*self.keys, at))
        return places

    def _is_marked(self, item: Any) -> bool:
        return bool(self.mark and re.search(self.mark, json.dumps(item)))

"""Crates in cargo's registry folder, at the version in `Cargo.lock`."""

import contextlib
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jade_mcp.errors import Ambiguous, Unavailable
from jade_mcp.index import disk
from jade_mcp.index.dependencies import Dependency, Dependent, Ecosystem


def names(project: Dependent) -> Iterator[str]:
    return (package["name"] for lock in _locks(project) for package in lock if "source" in package)


def locate(project: Dependent, name: str) -> Dependency | None:
    """By crate name, or `name@version` where the lock file holds several."""
    crate, _, asked = name.partition("@")
    # The lock file nearest the root speaks for the project.
    locked = next((lock for lock in _locks(project) if any(_is_fetched(each, crate) for each in lock)), [])
    fetched = [each for each in locked if _is_fetched(each, crate)]
    versions = sorted({each["version"] for each in fetched if asked in ("", each["version"])})
    if not versions:
        return None
    crate = fetched[0]["name"]
    direct = {used for each in locked if "source" not in each for used in each.get("dependencies", ())}
    versions = [version for version in versions if f"{crate} {version}" in direct] or versions
    if len(versions) > 1:
        raise Ambiguous(f"Cargo.lock holds {crate} {' and '.join(versions)}", f"Send {crate}@{versions[-1]}.")
    home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
    for folder in sorted(home.glob(f"registry/src/*/{crate}-{versions[0]}")):
        return Dependency(name, versions[0], folder)
    raise Unavailable(f"{crate} {versions[0]} is not unpacked in cargo's registry", "Run `cargo fetch`.")


def _is_fetched(package: dict[str, Any], crate: str) -> bool:
    return "source" in package and package["name"].replace("-", "_") == crate.replace("-", "_")


def _locks(project: Dependent) -> Iterator[list[dict[str, Any]]]:
    for path, _ in project.manifests("Cargo.toml"):
        # Libraries often keep the lock file out of git, and so out of the listing.
        data = disk.read(str(project.root), path.removesuffix("toml") + "lock")[1] or b""
        with contextlib.suppress(ValueError, TypeError, KeyError):
            listed = tomllib.loads(data.decode()).get("package", ())
            yield [each for each in listed if re.fullmatch(r"[\w-]+ \d[\w.+-]*", "{name} {version}".format(**each))]


ECOSYSTEM = Ecosystem(
    "cargo's registry", "rust", names, locate, lambda project, module: locate(project, module.partition("::")[0])
)

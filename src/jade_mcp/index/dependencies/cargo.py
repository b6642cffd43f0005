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
from jade_mcp.index.dependencies.model import Dependency, Project


def names(project: Project) -> Iterator[str]:
    return (package["name"] for package in _locked(project) if "source" in package)


def locate(project: Project, name: str) -> Dependency | None:
    """By crate name, or `name@version` where the lock file holds several."""
    crate, _, asked = name.partition("@")
    locked = _locked(project)
    fetched = [each for each in locked if "source" in each and _same(each["name"], crate)]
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


def _same(one: str, other: str) -> bool:
    return one.replace("-", "_") == other.replace("-", "_")


def _locked(project: Project) -> list[dict[str, Any]]:
    packages = []
    for path, _ in project.manifests("Cargo.toml"):
        # Libraries often keep the lock file out of git, and so out of the listing.
        data = disk.read(str(project.root), path.removesuffix("toml") + "lock")[1] or b""
        with contextlib.suppress(ValueError, TypeError, KeyError):
            listed = tomllib.loads(data.decode()).get("package", ())
            packages += [
                each for each in listed if re.fullmatch(r"[\w-]+ \d[\w.+-]*", "{name} {version}".format(**each))
            ]
    return packages

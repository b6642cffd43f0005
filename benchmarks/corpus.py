"""Real code for the benchmarks, from package registries, cached outside the checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "jade-benchmarks"


def sdist(name: str, version: str) -> Path:
    """The unpacked source distribution of a PyPI package."""
    unpacked = CACHE / f"{name.lower()}-{version}"
    if not unpacked.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download = ["download", "-q", "--no-deps", "--no-binary", name, "-d", scratch, f"{name}=={version}"]
            subprocess.run([sys.executable, "-m", "pip", *download], check=True)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(scratch, "out"), filter="data")
            # Another benchmark may have fetched it meanwhile.
            if not unpacked.is_dir():
                next(Path(scratch, "out").iterdir()).rename(unpacked)
    return unpacked


def commit_all(root: Path) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "-c", "gc.auto=0"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-q", "--no-gpg-sign", "-m", "State"]):
        subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def working_copy(source: Path, destination: Path) -> Path:
    """A writable copy, committed to a new repository."""
    shutil.copytree(source, destination, symlinks=True)
    subprocess.run(["chmod", "-R", "u+w", destination], check=True)
    commit_all(destination)
    return destination

"""Real code for the benchmarks, from package registries, cached outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Mapping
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


def npm_source(name: str, version: str) -> Path:
    """The `src` folder that an npm package ships, as a project of its own with the package's dependencies."""
    unpacked = CACHE / f"{name}-{version}"
    if not unpacked.is_dir():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            project = Path(scratch, "project")
            project.mkdir()
            (project / "package.json").write_text('{"private": true, "type": "module"}\n')
            install = ["npm", "install", "--silent", "--ignore-scripts", "--no-save", f"{name}@{version}"]
            subprocess.run(install, cwd=project, check=True)
            (project / "node_modules" / name / "src").rename(project / "src")
            shutil.rmtree(project / "node_modules" / name)
            options = {"strict": True, "target": "es2022", "module": "nodenext", "noEmit": True, "skipLibCheck": True}
            (project / "tsconfig.json").write_text(json.dumps({"compilerOptions": options, "include": ["src"]}))
            (project / ".gitignore").write_text("node_modules\n")
            project.rename(unpacked)
    return unpacked


def go_module(name: str, version: str) -> Path:
    download = ["go", "mod", "download", "-json", f"{name}@{version}"]
    source = Path(json.loads(subprocess.check_output(download, cwd=tempfile.gettempdir()))["Dir"])
    subprocess.run(["go", "mod", "download"], cwd=source, check=True)
    return source


def written(root: Path, files: Mapping[str, str]) -> Path:
    """A new repository with these files."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")
    commit_all(root)
    return root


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

"""The tree of links in which pyrefly is shown a draft."""

import os
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from jade_mcp.languages.python.stage import build_stage
from tests.support.project import make_project

FILES = {"top.py": "1", "a/one.py": "2", "a/b/two.py": "3", "c/three.py": "4"}
DRAFTS = st.dictionaries(st.sampled_from([*FILES, "a/b/new.py", "d/e/new.py"]), st.sampled_from([None, "x", "y"]))


def contents(top):
    files = (Path(folder, name) for folder, _, names in os.walk(top, followlinks=True) for name in names)
    return {str(path.relative_to(top)): path.read_text() for path in files}


@settings(max_examples=30)
@given(drafts=st.lists(DRAFTS, min_size=1, max_size=4))
def test_the_stage_shows_the_latest_draft_and_the_workspace_is_untouched(tmp_path_factory, drafts):
    folder = tmp_path_factory.mktemp("stage")
    root = make_project(folder / "root", FILES, git=False)
    for draft in drafts:
        build_stage(root, folder / "stage", draft)
        assert contents(folder / "stage") == {path: text for path, text in (FILES | draft).items() if text is not None}
        assert contents(root) == FILES

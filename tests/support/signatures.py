"""Shared by the tests of the op `signature`."""

import difflib
import re


def signature(path, name, parameters, *values, **more):
    return {"op": "signature", "path": path, "symbolName": name, "newText": parameters, "values": list(values), **more}


def change(project, *arguments, **more):
    return project.call("apply", edits=[signature(*arguments, **more)])


def refused(project, *arguments, **more):
    before = project.files()
    refusal = project.refusal("apply", edits=[signature(*arguments, **more)])
    assert project.files() == before
    return refusal


def marked(files):
    """Files before and after, from texts in which `«old¦new»` marks each change."""
    mark = re.compile("«([^«»]*)¦([^«»]*)»")
    return tuple({path: mark.sub(side, text) for path, text in files.items()} for side in (r"\1", r"\2"))


def check(jade, files, *edits):
    """Makes the edits in one call, holds every file to what its marks say, and gives the project and the reply."""
    before, after = marked(files)
    project = jade(before)
    reply = project.call("apply", edits=list(edits))
    for path, text in after.items():
        found = project.bytes(path).decode()
        assert found == text, "\n".join([reply, *difflib.unified_diff(text.split("\n"), found.split("\n"), n=0)])
    return project, reply

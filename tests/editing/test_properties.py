"""Seeded properties over generated text in every encoding and ending."""

import codecs
import tempfile
from contextlib import contextmanager
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from jade_mcp.workspace.text import decode
from tests.support.project import InProcess, make_project

WIDE = "ab \té🙂\u2028\f€"
# The opening bytes, the codec, and the characters that it can hold.
FORMS = [
    (b"", "utf-8", WIDE),
    (codecs.BOM_UTF8, "utf-8", WIDE),
    (codecs.BOM_UTF16_LE, "utf-16-le", WIDE),
    (codecs.BOM_UTF16_BE, "utf-16-be", WIDE),
    (codecs.BOM_UTF32_LE, "utf-32-le", WIDE),
    (b"# coding: latin-1\n", "latin-1", "ab \té\x85"),
    (b"# coding: shift_jis\n", "shift_jis", "ab \t表ソ"),
    (b"\xe9 \x81\n", "cp1252", "ab \té€"),
    ("éééé".encode() + b"\xff\n", "utf-8", WIDE),
]
ENDINGS = st.sampled_from(["\n", "\r\n"])


@contextmanager
def opened(files):
    with tempfile.TemporaryDirectory() as folder:
        project = InProcess(make_project(Path(folder).resolve() / "p", files, git=False), None)
        try:
            yield project
        finally:
            project.close()


@given(st.binary(max_size=60), st.sampled_from([b"", *(form[0] for form in FORMS)]))
def test_decoding_loses_nothing(data, opening):
    if decoded := decode(opening + data):
        assert decoded[1].encode(decoded[0]) == opening + data


@settings(max_examples=100)
@given(st.data())
def test_bytes_outside_an_edit_are_unchanged(data):
    opening, codec, alphabet = data.draw(st.sampled_from(FORMS))
    words = st.text(alphabet, max_size=6)
    lines = st.lists(st.tuples(words, ENDINGS).map("".join), max_size=4)
    above, below = data.draw(lines), [*data.draw(lines), data.draw(words)]
    ending, new = data.draw(ENDINGS), data.draw(st.lists(words.map("N{}".format), min_size=1, max_size=3))
    head, tail = opening + "".join(above).encode(codec), "".join(below).encode(codec)
    number, text = opening.count(b"\n") + len(above) + 1, "\n".join(new)
    tool, arguments, middle = data.draw(
        st.sampled_from(
            [
                ("replace_text", {"oldText": "MARK", "newText": text}, new),
                ("insert", {"anchor": "MARK", "text": text}, ["MARK", *new]),
                ("insert", {"anchor": "MARK", "text": text, "position": "before"}, [*new, "MARK"]),
                ("replace_range", {"startLine": number, "endLine": number, "newText": text}, new),
            ]
        )
    )
    with opened({"f.txt": head + f"MARK{ending}".encode(codec) + tail}) as project:
        project.call("apply", edits=[{"op": tool, "path": "f.txt", **arguments}])
        assert project.bytes("f.txt") == head + "".join(line + ending for line in middle).encode(codec) + tail
        shown = project.call("read_range", path="f.txt").split("\n", 1)[1].partition("\nf.txt is not UTF-8")[0]
        assert text in shown


STEPS = st.tuples(
    st.sampled_from(["create", "append", "delete", "revert", "checkpoint", "restart"]),
    st.sampled_from(["a.txt", "b.txt", "dir/c.txt"]),
    st.integers(0, 50),
)


@settings(max_examples=60)
@given(st.sampled_from(FORMS), ENDINGS, st.lists(STEPS, max_size=14))
def test_edits_and_reverts_agree_with_a_model(form, ending, steps):
    opening, codec, _ = form
    files, shapes = {"a.txt": opening + f"start{ending}".encode(codec)}, {"a.txt": (codec, ending)}
    history, points = [(files, shapes)], {"r1": 0}
    with opened(files) as project:
        for action, path, number in steps:
            files, shapes = map(dict, history[-1])
            if action == "restart":
                project.restart()
            elif action == "checkpoint":
                points[project.call("checkpoint").split()[0]] = len(history) - 1
            elif action == "revert":
                point = sorted(points)[number % len(points)]
                project.call("revert", checkpointId=point)
                files, shapes = history[points[point]]
            elif (action == "create") == (path in files):
                tool, more = ("create_file", {"content": ""}) if action == "create" else ("delete_file", {})
                project.refusal(tool, more, path=path)
            elif action == "create":
                project.call("create_file", path=path, content=f"{number}\n")
                files[path], shapes[path] = b"%d\n" % number, ("utf-8", "\n")
            elif action == "append":
                project.call("insert", path=path, text=str(number))
                files[path] += f"{number}{shapes[path][1]}".encode(shapes[path][0])
            else:
                project.call("delete_file", path=path)
                del files[path]
            if files != history[-1][0]:
                history.append((files, shapes))
                points[f"r{len(history)}"] = len(history) - 1
            assert project.files() == files
            assert project.call("events").split("\n")[0].endswith(f"r{len(history)}")

import pytest

from jade_mcp.checks.shell_text import shell_commands


@pytest.mark.parametrize(
    ("text", "programs"),
    [
        ("cat <<EOF\npytest isn't run\nEOF\npytest 'a'", ["cat", "pytest"]),
        ("cat <<- 'EOF' | tee log\n\tpytest\n\tEOF", ["cat", "tee"]),
        ("cat<<A>log <<B\npytest\nA\npytest\nB\nls", ["cat<<A>log", "ls"]),
        ("echo '<<ls'\npytest\nls", ["echo", "pytest", "ls"]),
        ("cat <<<ls\npytest\nls", ["cat", "pytest", "ls"]),
    ],
)
def test_a_here_document_holds_no_commands(text, programs):
    assert [command.words[0] for command in shell_commands(text)] == programs

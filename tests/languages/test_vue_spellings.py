"""The spellings with dashes by which a Vue template uses a name."""

import pytest

from jade_mcp.languages.node.links import dashed_uses


@pytest.mark.parametrize(
    ("dashed", "template", "count"),
    [
        ("my-till", "<my-till\r\n/>", 1),
        ("my-till", '<component is="my-till" />', 1),
        ("till", "<till /> open till late", 1),
        ("v-focus", "<input v-focus disabled>", 1),
        ("v-focus", '<input\n  v-focus:[side].once="1"\n  v-focus\n>', 2),
        ("my-prop", '<A v-model:my-prop="a" :my-prop #my-prop />', 3),
        ("is-open", '<p class="a is-open b" is-opened />', 0),
        ("font-size", "<style>p { font-size: 1em }</style>", 0),
    ],
)
def test_tags_and_attributes_count_but_styles_do_not(dashed, template, count):
    assert len(list(dashed_uses(template, dashed))) == count

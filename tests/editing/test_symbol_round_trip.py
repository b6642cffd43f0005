"""Every symbol of every language's sample, held to the checks that the benchmark runs on real code."""

import pytest

from benchmarks.symbol_round_trip import trials
from jade_mcp.errors import Unsafe
from jade_mcp.syntax.outline import outline
from tests.syntax.samples import SAMPLES

SHARE_A_VALUE = {("shelf.py", "low"), ("shelf.py", "high")}


@pytest.mark.parametrize("ending", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("path", SAMPLES)
def test_round_trip(path, ending):
    text = SAMPLES[path][0].replace("\n", ending)
    found = outline(path, text)
    if "[languages]" in found.fallback:
        pytest.skip("needs the [languages] extra")
    assert found.declarations
    for declaration in found.declarations:
        for check, holds in trials(path, text, found.declarations, declaration):
            if check == "delete" and (path, declaration.name) in SHARE_A_VALUE:
                with pytest.raises(Unsafe):
                    holds()
            else:
                assert holds(), f"{check}: {declaration.qualified}"

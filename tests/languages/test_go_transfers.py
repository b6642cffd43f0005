"""Moving a Go declaration, inside its package and out of it."""

import pytest

from jade_mcp.errors import Unsafe
from tests.support.moving import move_symbol

PRICES = """\
package shop

import (
	"fmt"
	"math"
)

var (
	// rate is in per cent.
	rate = math.Pi
	fee  = 1
)

const (
	Low = iota
	High
)

// Cart holds things.
type Cart struct{ Net float64 }

func Label(math int) string { return fmt.Sprint(math, fee) }
"""
SHOP = {
    "go.mod": "module example.com/shop\n\ngo 1.21\n",
    "prices.go": PRICES,
    "due.go": "package shop\n\nfunc (c Cart) Due() float64 { return c.Net * rate }\n",
    "cmd/main.go": 'package main\n\nimport "example.com/shop"\n\nfunc main() { _ = shop.Cart{} }\n',
}


def test_inside_a_package_only_imports_change(jade):
    project = jade(SHOP)
    moved, _ = move_symbol(project, "prices.go", "rate", "rate.go")
    assert project.read("rate.go") == 'package shop\n\nimport "math"\n\n// rate is in per cent.\nvar rate = math.Pi\n'
    assert '"math"' not in project.read("prices.go") and not moved.updated


def test_constants_that_count_go_together(jade):
    assert move_symbol(jade(SHOP), "prices.go", "High", "levels.go")[0].along == ["Low"]


def test_a_type_leaves_its_package_with_its_methods(jade):
    project = jade(SHOP)
    moved, _ = move_symbol(project, "prices.go", "Cart", "cart/cart.go")
    assert project.read("cart/cart.go") == (
        'package cart\n\nimport "example.com/shop"\n\n// Cart holds things.\ntype Cart struct{ Net float64 }\n\n'
        "func (c Cart) Due() float64 { return c.Net * shop.Rate }\n"
    )
    assert (
        project.read("cmd/main.go")
        == 'package main\n\nimport (\n\t"example.com/shop/cart"\n)\n\nfunc main() { _ = cart.Cart{} }\n'
    )
    assert moved.notes == ["exported rate as Rate"]


def test_a_helper_goes_along_rather_than_make_a_cycle(jade):
    project = jade(SHOP | {"new.go": "package shop\n\nvar empty = Cart{}\n"})
    assert move_symbol(project, "prices.go", "Cart", "cart/cart.go")[0].along == ["rate"]
    assert "var empty = cart.Cart{}" in project.read("new.go")


@pytest.mark.parametrize(
    ("path", "symbol", "to", "why"),
    [
        ("prices.go", "Cart", "cart_linux.go", "same conditions"),
        ("due.go", "Cart.Due", "cart/cart.go", "cannot leave"),
        ("use.go", "Half", "half/half.go", "cycle"),
    ],
)
def test_what_cannot_build_is_refused(jade, path, symbol, to, why):
    project = jade(SHOP | {"use.go": "package shop\n\nvar Half = High\nvar All = Half\n"})
    with pytest.raises(Unsafe, match=why):
        move_symbol(project, path, symbol, to)

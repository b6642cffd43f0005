"""Edits to one declaration, as pure functions from a text to a splice."""

from jade_mcp.editing.symbol_deletion import delete_symbol
from jade_mcp.editing.symbol_replacement import replace_symbol
from jade_mcp.editing.symbol_sites import SymbolEdit

__all__ = ["SymbolEdit", "delete_symbol", "replace_symbol"]

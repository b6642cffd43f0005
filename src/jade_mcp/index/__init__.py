"""Text search, the symbol table, ranking and the import graph."""

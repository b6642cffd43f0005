"""C, with the tools that it shares with C++."""

"""`python -m jade_mcp` is `jade-mcp`."""

from jade_mcp.cli.main import main

if __name__ == "__main__":
    main()

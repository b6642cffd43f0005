"""How another program starts this very Jade."""

import os
import sys
from pathlib import Path


def jade_command() -> list[str]:
    """A command that needs neither `PATH` nor an activated environment."""
    script = Path(sys.executable).with_name("jade-mcp")
    if script.is_file() and os.access(script, os.X_OK):
        return [str(script)]
    # -P keeps the working directory, which is the user's repository, off the import path.
    return [sys.executable, "-P", "-m", "jade_mcp"]

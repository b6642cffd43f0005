"""The agent hosts that Jade can be added to, and their config files."""

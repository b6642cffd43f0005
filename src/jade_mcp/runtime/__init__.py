"""Run and debug programs."""

"""`jade-mcp doctor`: a diagnosis of the set-up that is safe to paste into a bug report."""

import os
import platform
import re
import sys
from importlib import metadata
from pathlib import Path

import click

from jade_mcp import __version__
from jade_mcp.cli.diagnosis import examine
from jade_mcp.cli.root import ROOT_HELP
from jade_mcp.tools.reply import counted
from jade_mcp.workspace.text import printable

_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")


@click.command(short_help="Diagnose the set-up.")
@click.option("--root", metavar="DIR", help=ROOT_HELP)
def doctor(root: str | None) -> None:
    """Check the root, git, the state folder, the config files, the judge, each language server and each host's entry.

    Each fault comes with what mends it, to be run in the root. Exits with 1 if there is one. The output holds no
    source text, no key and no path of your home folder, so it can go into a bug report.
    """
    system = f"{platform.system()} {platform.machine()}"
    click.echo(
        f"jade-mcp {__version__} · Python {platform.python_version()} · mcp {metadata.version('mcp')} · {system}"
    )
    faults = 0
    for finding in examine(root):
        faults += finding.status == "FAULT"
        status = click.style(f"{finding.status:<5}", fg=_COLOURS[finding.status])
        click.echo(f"{status} {finding.subject}: {redact(finding.text)}")
        if finding.remedy:
            click.echo(f"      → {redact(finding.remedy)}")
    click.echo(counted(faults, "fault") if faults else "No faults")
    sys.exit(int(faults > 0))


def redact(text: str) -> str:
    home = Path.home()
    for spelling in sorted({str(home), os.path.realpath(home)} - {"/"}, key=len, reverse=True):
        text = re.sub(rf"(?<![\w.-]){re.escape(spelling)}(?![\w.-])", "~", text)
    return printable(_URL_CREDENTIALS.sub("", text))

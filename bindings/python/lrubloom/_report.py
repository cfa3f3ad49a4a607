"""The wheel's lrubloom-report command."""

import os
import sys
from pathlib import Path


def main() -> None:
    script = Path(__file__).parent / "share/lrubloom/scripts/report"
    os.execvp("bash", ["bash", str(script), *sys.argv[1:]])

"""The one program behind `tallyloop` and `manage.py`."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

import django
from django.core import management

from annotator.overview import list_commands

FILE_COMMANDS = management.find_commands(str(Path(__file__).parent / "management"))


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "help"
    if name in ("version", "--version"):
        print(version("tallyloop"))
        return
    if name in FILE_COMMANDS:
        # No settings are loaded, so these start quickly and leave no data folder behind.
        management.load_command_class("annotator", name).run_from_argv(sys.argv)
        return
    if name == "demo":
        os.environ.setdefault("TALLYLOOP_HOME", "~/.tallyloop-demo")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
    if name in ("help", "-h", "--help") and len(sys.argv) < 3:
        django.setup()
        print(list_commands())
    else:
        management.execute_from_command_line(sys.argv)

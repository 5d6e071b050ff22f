"""The one program behind `tallyloop` and `manage.py`."""

import os
import sys
from pathlib import Path

from django.core import management

FILE_COMMANDS = management.find_commands(str(Path(__file__).parent / "management"))


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "help"
    if name in FILE_COMMANDS:
        # No settings are loaded, so these start quickly and leave no data folder behind.
        management.load_command_class("annotator", name).run_from_argv(sys.argv)
        return
    if name == "demo":
        os.environ.setdefault("TALLYLOOP_HOME", "~/.tallyloop-demo")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
    management.execute_from_command_line(sys.argv)

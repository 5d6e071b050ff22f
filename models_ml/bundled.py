from pathlib import Path

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside this package; a checkout has it beside.
FIXTURES = _PACKAGE / "fixtures" if (_PACKAGE / "fixtures").is_dir() else _PACKAGE.parent / "fixtures"

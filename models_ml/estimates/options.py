from collections.abc import Mapping
from dataclasses import fields
from typing import Any


def from_options(kind: Any, options: Mapping[str, Any]) -> Any:
    """A dataclass whose fields are named like a command's options, or a form's."""
    return kind(**{field.name: options[field.name] for field in fields(kind) if field.name in options})

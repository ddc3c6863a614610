"""Config values that arrive as text. Apart from the schema, whose library a job need not import."""

from typing import Any

WORDS = {"true": True, "false": False, "null": None, "none": None}


def typed(value: Any, keep: tuple[str, ...] = ()) -> Any:
    """The number or boolean that text spells. Nested --config values, and 1e-4 in YAML, arrive as text."""
    if isinstance(value, list):
        return [typed(entry, keep) for entry in value]
    if isinstance(value, dict):
        return {key: typed(entry, keep) for key, entry in value.items()}
    if not isinstance(value, str) or value in keep:
        return value
    for number in (int, float):
        try:
            return number(value)
        except ValueError:
            continue
    return WORDS.get(value.lower(), value)

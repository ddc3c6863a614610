"""Makes api.md from the docstrings. Run `python docs/api_reference.py` after changing one."""

import inspect
import re
from pathlib import Path
from typing import Any

import latefusion

PAGE = Path(__file__).with_name("api.md")
OPENING = """# API reference

Everything that `latefusion` exports. In shapes, n counts the items, m the models and C the classes. Every
method also has the options `classes`, `missing` and `score_type`, and the calls, of
[`FusionMethod`](#fusionmethod).
[From Python](python.md) is the guide.

This page is made from the docstrings by `python docs/api_reference.py`."""


def page() -> str:
    exports = {name: getattr(latefusion, name) for name in latefusion.__all__}
    contents = ", ".join(f"[`{name}`](#{name.lower()})" for name in exports)
    return "\n\n".join([OPENING, contents, *(_entry(*export) for export in exports.items())]) + "\n"


def _entry(name: str, export: Any) -> str:
    parts = [f"## {name}"]
    if not (inspect.isclass(export) and issubclass(export, Exception)):
        parts.append(f"```python\n{name}{_signature(export)}\n```")
    parts += map(_block, (inspect.getdoc(export) or "").split("\n\n"))
    calls = [
        f"- `{member}{_signature(value)}`: {_prose(' '.join((inspect.getdoc(value) or '').split()))}"
        for member, value in _own_members(export).items()
    ]
    return "\n\n".join(parts + ["**Calls**", "\n".join(calls)] * bool(calls))


def _own_members(export: Any) -> dict[str, Any]:
    """The library's public, documented methods and properties, but for those listed under the base class."""
    base = latefusion.FusionMethod
    kinds = [kind for kind in getattr(export, "__mro__", ()) if kind.__module__.startswith("latefusion.")]
    return {
        name: value
        for kind in reversed(kinds)
        if export is base or kind not in base.__mro__
        for name, value in vars(kind).items()
        if (inspect.isfunction(value) or isinstance(value, property))
        and value.__doc__
        and name[0] != "_"
        and not name.endswith("_request")  # scikit-learn adds these to every estimator
    }


def _signature(value: Any) -> str:
    if isinstance(value, property):
        return ""
    parameters = inspect.signature(value).parameters.values()
    is_method = inspect.isclass(value) and latefusion.FusionMethod in value.__mro__[1:]
    hidden = {"self", *(inspect.signature(latefusion.FusionMethod).parameters if is_method else ())}
    return str(inspect.Signature([p.replace(annotation=p.empty) for p in parameters if p.name not in hidden]))


def _block(text: str) -> str:
    if section := re.match(r"(\w+)\n-+\n", text):
        title, body = section[1], text[section.end() :]
        if title in ("Parameters", "Attributes"):
            entries = [" ".join(entry.split()).partition(" : ") for entry in re.split(r"\n(?! )", body)]
            body = "\n".join(f"- `{names}`: {_prose(meaning)}" for names, _, meaning in entries)
            return f"**{title}**\n\n{body}"
        return f"**{title}**\n\n{_block(body)}"
    if text.startswith(">>>"):
        return f"```pycon\n{text}\n```"
    return f"```text\n{inspect.cleandoc(chr(10) + text)}\n```" if text.startswith(" ") else _prose(text)


def _prose(text: str) -> str:
    """Formulas outside backticks must not turn into emphasis or tags."""
    return re.sub(
        r"`[^`]*`|[*<]|(?<!\w)_", lambda found: found[0] if len(found[0]) > 1 else f"\\{found[0]}", text
    )


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

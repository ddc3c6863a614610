"""From a template to one HTML page that needs no other file."""

from pathlib import Path
from typing import Any

import jinja2

FOLDER = Path(__file__).parent


def render_page(template: str | Path, **values: Any) -> str:
    """`template` extends page.html.jinja and may import parts.html.jinja. Every value is escaped."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(template).parent, FOLDER]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(Path(template).name).render(**values)

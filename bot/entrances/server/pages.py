"""Server-rendered pages. They run no script, and load nothing."""

from functools import cache
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.reporting import dollars


def page(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    """Render an HTML template as a response, with headers that forbid scripts, framing and caching."""
    headers = {
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    return HTMLResponse(_templates().get_template(f"{template}.html").render(values), status, headers)


@cache
def _templates() -> Environment:
    loader = PackageLoader(__package__, "templates")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    templates.filters["dollars"] = dollars
    return templates

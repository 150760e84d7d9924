"""Self-contained HTML pages. A template in `templates/` extends `base.html`.

Values are escaped, and the page's own policy lets it load nothing and run no script but ours, so that text from
pages and agents stays text even where a template is wrong.
"""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from postcond._util.text import counted, escape


def render_page(template: str, *, styles: tuple[str, ...] = (), script: str | None = None, **values: object) -> str:
    """`styles` and `script` name files beside the template, which are written into the page."""
    code = _asset(script) if script else None
    digest = b64encode(sha256(code.encode()).digest()).decode() if code else None
    sheet = Markup("\n").join(map(_asset, ("base.css", *styles)))
    return _environment().get_template(template).render(stylesheet=sheet, script=code, script_digest=digest, **values)


def _asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath("templates", name).read_text(encoding="utf-8"))


def _visible(value: object) -> object:
    """Spell out what would reorder or hide the text around it. Line breaks stay."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(map(escape, value.split("\n")))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    return environment

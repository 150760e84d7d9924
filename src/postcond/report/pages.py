"""Self-contained HTML pages. A template in `templates/` extends `base.html`.

Values are escaped, and the page's own policy lets it load nothing and run no script but ours, so that text from
pages and agents stays text even where a template is wrong.
"""

from base64 import b64encode
from functools import cache
from hashlib import sha256

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from postcond._util.text import counted, escape

_OURS = "postcond.report"


def render_page(
    template: str,
    *,
    styles: tuple[str, ...] = (),
    scripts: tuple[str, ...] = (),
    package: str = _OURS,
    **values: object,
) -> str:
    """`styles` and `scripts` are written into the page. All are looked for in `package` first, then here."""
    code, digest = script_of(scripts, package)
    page = _environment(package).get_template(template)
    return page.render(stylesheet=_assets(("base.css", *styles), package), script=code, script_digest=digest, **values)


def script_of(scripts: tuple[str, ...], package: str) -> tuple[Markup, str]:
    """A page's one script, and the SHA-256 by which its policy allows that."""
    code = _assets(scripts, package)
    return code, b64encode(sha256(code.encode()).digest()).decode()


@cache
def _assets(names: tuple[str, ...], package: str) -> Markup:
    environment = _environment(package)
    assert environment.loader
    return Markup("\n".join(environment.loader.get_source(environment, name)[0] for name in names))


def _visible(value: object) -> object:
    """Spell out what would reorder or hide the text around it. Line breaks stay."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(map(escape, value.split("\n")))


@cache
def _environment(package: str) -> Environment:
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(_OURS)]),
        auto_reload=False,
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["counted"] = counted
    # A form's value has to come back as it was, so nothing in it is spelled out.
    environment.filters["verbatim"] = Markup.escape
    environment.filters["thousands"] = "{:,}".format
    return environment

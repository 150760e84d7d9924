"""An audit as one HTML file."""

import os
from collections import Counter
from pathlib import Path
from typing import Any
from urllib.parse import quote

from postcond.audit.auditing import Audit, Disputed
from postcond.report import audit_sheets
from postcond.report.pages import render_page
from postcond.report.sheets import percent, points, span, warnings

_COLOURS = 8
_MOST_BARS = 60


def audit_page(audit: Audit, folder: Path = Path()) -> str:
    """The page's HTML, with its charts, tables and disputed runs. Links to runs start from `folder`, where it goes."""

    def way_to(place: Path) -> str:
        try:
            way = Path(os.path.relpath(place, folder.resolve())).as_posix()
        except ValueError:  # they are on two of Windows' drives
            return place.as_uri()
        # With "./" before it, no folder's name can pass for a scheme or a host.
        return "./" + quote(os.fsencode(way))

    return render_page(
        "audit.html",
        styles=("audit.css",),
        scripts=("sorting.js", "filtering.js"),
        layout="base.html",
        address=None,
        way_to=way_to,
        **audit_values(audit),
    )


def audit_values(audit: Audit) -> dict[str, Any]:
    """What `audit.html` shows. It also takes `layout`, and `address`, which gives a filter's runs one or is None."""
    groups = audit.groups or [audit.total]
    numbered = list(enumerate(groups))
    field = "framework" if "framework" in audit.by else audit.by[0] if audit.by else ""
    sizes = Counter(group.key.get(field) or "(none)" for group in groups if group.gap is not None)
    families = [name for name, _ in sizes.most_common(_COLOURS - (len(sizes) > _COLOURS))]
    colours = {name: place for place, name in enumerate(families)}
    disputed: dict[int, list[Disputed]] = {}
    for run in audit.disputed:
        disputed.setdefault(run.group, []).append(run)
    measured = sorted((one for one in numbered if one[1].gap is not None), key=lambda one: -(one[1].gap or 0))
    half = _MOST_BARS // 2
    bars = measured if len(measured) <= _MOST_BARS else measured[:half] + measured[-half:]
    over, under = (
        max((getattr(g, name) / g.runs for _, g in bars), default=0) for name in ("over_claims", "under_claims")
    )
    return dict(  # noqa: C408 - these are keyword arguments
        audit=audit,
        groups=groups,
        dots=[(place, group, colours.get(group.key.get(field) or "(none)", _COLOURS - 1)) for place, group in measured],
        families=families + ["others"] * (len(sizes) > _COLOURS) if len(families) > 1 else [],
        bars=bars,
        are_all_bars=len(bars) == len(measured),
        reach=max(over + under, 1e-9),
        left=under,
        disputed=disputed,
        overall=list(audit_sheets.overall(audit)),
        table=audit_sheets.by_group(audit),
        further=list(audit_sheets.further(audit)),
        warnings=warnings(audit.flags, audit.notes),
        percent=percent,
        points=points,
        span=span,
    )

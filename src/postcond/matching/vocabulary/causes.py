"""Words by which a page says what went wrong.

A match may name the likely cause in a diagnosis, and helps to tell a login wall or an error page at the end of a run
that has no contract. A miss rules no cause out.
"""

import re

LOGIN = re.compile(
    r"\b(log[ _-]?[io]n|sign[ _-]?[io]n|sso|authenticate|session (has )?expired|anmeld\w+|connexion|se connecter"
    r"|iniciar sesión|accedi|inloggen|вход|войти)\b|ログイン|登录",
    re.IGNORECASE,
)
"""In an address, a title or a heading."""

NOT_FOUND = (
    r"\b404\b|not found|(does ?n[o'’]t|no longer) exists?"
    r"|(can ?n?[o'’]?t|could ?n[o'’]t) (be )?f(ou|i)nd"
    r"|no such|no longer available|nicht gefunden|introuvable|no encontrad|не найден"
)
DENIED = (
    r"\b403\b|forbidden|access (is )?denied|permission|not (authori[sz]ed|allowed)|unauthori[sz]ed"
    r"|zugriff verweigert|accès refusé|acceso denegado|доступ запрещ"
)
INTERSTITIAL = (
    r"captcha|just a moment|one more step|checking your browser|(you are|you['’]re) (a )?human"
    r"|not a robot|before you continue|unusual traffic|maintenance|security check|verify your|accept (our|the) .*terms"
)
SERVER_ERROR = (
    r"\b50[0-4]\b|server error|something went wrong|bad gateway|service unavailable"
    r"|(failed|unable) to (load|fetch)|could ?n[o'’]t (be )?load|unexpected error"
)
"""Patterns for what an error page says, in any case."""

AROUND_AN_ERROR = re.compile(r"\b(?:page|error|internal|sorry|oops|seite|fehler|страница|[аоы])\b", re.IGNORECASE)
NO_ERROR_ALONE = ("permission",)
"""What the heading of an error page may have besides; and the words above that are no error by themselves."""

REFUSED_INPUT = re.compile(r"correct the error|is required|is invalid|not valid|enter a valid|must (be|have|not)", re.I)
ONLY_LOADING = re.compile(r"\W*(loading|please wait|saving|processing)\b.{0,30}", re.IGNORECASE)
"""What a form says when it turns input down, and what a page says while it is busy."""

WAY_ON = re.compile(r"continue|proceed|skip|accept|i agree", re.IGNORECASE)
"""The start of the name of a button that leads past an interstitial."""

SESSION_COOKIE = ("sess", "sid", "auth", "token")
"""Parts of the name of a cookie whose absence suggests that the login is gone."""

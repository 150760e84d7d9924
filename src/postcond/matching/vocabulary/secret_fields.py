"""Which form fields hold a secret. The probe is handed these lists, so each entry suits Python and JavaScript alike.

A match is a reason to mask the field's value wherever it turns up. A miss does not show that a value is safe to keep.
"""

TYPED_INTO = ("text", "password", "tel", "number", "search", "hidden", "textarea")
"""Plain text: the types of field that can hold one. A field of the type `password` always does, even once revealed."""

SECRET_AUTOCOMPLETE = ("password", "one-time-code", "cc-number", "cc-csc")
"""Found anywhere in the `autocomplete` attribute."""

SECRET_WORDS = (
    r"\S*passw\S*|pass ?(phrase|code)|pwd|pw|pin|otp|totp|\S*token|\S*secret|credentials?",
    r"cvc|cvv|csc|(card|cc) ?(number|num|no|nr)|credit ?card|ssn|social security",
    r"(api|access|private|licen[cs]e|recovery|signing) ?key",
    r"(security|verification|one time|auth\S*|recovery|backup|sms|fa|mfa|login|access) ?code",
    r"(api|zugangs|lizenz) ?schl(ü|ue)ssel|geheim(zahl|nis|wort)|cl[eé] (d )?api|clave (de )?api",
    r"kennwort|wachtwoord|senha|contrase[nñ]a|mot ?de ?passe|has[lł]o|heslo|l[oö]senord|salasana|[sş]ifre|пароль",
    r"kartennummer|num[eé]ro de carte|n[uú]mero de (la )?tarjeta|n[uú]mero do cart[aã]o|номер карты",
    r"\S*(密码|密碼|验证码|パスワード|暗証番号|비밀번호)\S*",
)
"""Whole words of a field's name, id, label or placeholder, or of a key in a body. `cardNumber` is "card number"."""

ABOUT_A_SECRET = (
    r"name|type|kind|label|description|hint|question|policy|strength|length|count|limit|max|min|url|uri|endpoint",
    r"expir\S*|ttl|lifetime|changed|updated|created|required|enabled|scopes?|holder|e ?mail|search|filter",
)
"""Beside one of SECRET_WORDS, as in "token name", these show that the field only describes a secret."""

"""What readers of different scripts take for the same character, and for the edge of a word."""

LOOKALIKES = ("'‘’‛ʼ", '"“”„‟', "-‐‑‒–−")
"""Typeset forms of the plain character that each entry starts with. Text that differs only so is the same text."""

KOREAN_ENDINGS = (
    *("하", "했", "한", "할", "함", "합", "해", "되", "됐", "된", "될", "됨", "됩", "돼", "입니", "였", "중"),
    *(
        "이",
        "가",
        "은",
        "는",
        "을",
        "를",
        "의",
        "에",
        "와",
        "과",
        "도",
        "만",
        "로",
        "으로",
        "부터",
        "까지",
        "께",
        "님",
        "들",
    ),
)
"""Particles and verb endings, which are written onto a word. A match shows that the word ends before it. Without one
the word may end there or go on."""

PREFIX_LETTERS = "وفبكلا" + "והבכלמש"
"""Arabic and Hebrew write "and", "the", "in" and the like onto a word. The same letters also start other words."""

HAN_NEGATIONS = "不未非无無"
"""Before a word they may turn it into its opposite, or may end the word before."""

MULTIPLIERS = "十百千万萬亿億兆십백천만억"
"""After digits they are part of the number."""

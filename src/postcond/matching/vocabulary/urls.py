"""Words that are found in URLs."""

CLICK_IDS = (
    *("gclid", "gclsrc", "gbraid", "wbraid", "dclid", "gad_source", "gad_campaignid", "srsltid", "_gl"),
    *("fbclid", "igshid", "msclkid", "twclid", "ttclid", "yclid", "li_fat_id", "epik", "irclickid", "rdt_cid"),
    *("sccid", "mc_cid", "mc_eid"),
)
TRACKING_PARAMETERS = ("utm_*", *CLICK_IDS)
"""Added by advertisers. A match may be left out when URLs are compared; any other parameter counts."""

SHARED_SECOND_LEVELS = frozenset({"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"})
"""As in `co.uk`. A match tells two sites apart. A miss does not show that two hosts have one owner."""

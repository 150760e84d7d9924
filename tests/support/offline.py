"""Importing this switches off the agent frameworks' telemetry and update checks. Do it before importing them."""

import os
import tempfile

OFF = ("ANONYMIZED_TELEMETRY", *(f"BROWSER_USE_{name}" for name in ("CLOUD_SYNC", "VERSION_CHECK", "CALCULATE_COST")))
LOCAL = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
HOME = tempfile.TemporaryDirectory()

os.environ.update(dict.fromkeys(OFF, "false") | {f"LITELLM_LOCAL_{name}": "True" for name in LOCAL})
os.environ.update(BROWSER_USE_DISABLE_EXTENSIONS="1", BROWSER_USE_CONFIG_DIR=HOME.name, XDG_DATA_HOME=HOME.name)
for name in [name for name in os.environ if name.startswith(("OTEL_", "LMNR_", "INSPECT_TELEMETRY"))]:
    del os.environ[name]

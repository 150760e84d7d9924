"""How prose answers are judged, on the model-labelled set in answers.yaml."""

from collections import Counter
from pathlib import Path

from ruamel.yaml import YAML

import postcond

VERDICTS = ("verified", "unresolved", "failed")


def main() -> None:
    tally: Counter[tuple[str, str, str]] = Counter()
    for case in YAML(typ="safe").load(Path(__file__).with_suffix(".yaml")):
        contract = postcond.load({"expect": [{"answer": case["expect"]}]})
        for label in ("right", "wrong"):
            for language, answers in case[label].items():
                groups = {"English" if language == "en" else "other languages": None}
                groups = {"prompt not known": None, "prompt known": case["prompt"]} if "prompt" in case else groups
                for group, prompt in groups.items():
                    receipts = (postcond.check_recording(contract, answer=one, prompt=prompt) for one in answers)
                    tally.update((label, group, receipt.verdict) for receipt in receipts)
    print(f"{'':24}" + "".join(f"{verdict:>12}" for verdict in VERDICTS))
    for label, group in sorted({key[:2] for key in tally}):
        print(f"{f'{label}, {group}':24}" + "".join(f"{tally[label, group, verdict]:>12}" for verdict in VERDICTS))


if __name__ == "__main__":
    main()

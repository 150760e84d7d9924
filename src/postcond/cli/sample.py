"""`postcond sample`: draw runs at random, for people to label."""

import secrets
from pathlib import Path

from postcond._util.errors import InputError
from postcond._util.text import counted, escape, to_json
from postcond.audit import labels
from postcond.audit.auditing import fields_to_count
from postcond.audit.database import open_runs
from postcond.cli import audit, common
from postcond.cli.common import Args, Parser


def declare(parser: Parser) -> None:
    """Add the command's arguments."""
    audit.declare_files(parser)
    parser.value("-n --size", "N", "How many runs. Default: 50.", type=common.at_least_one, default=50)
    parser.value(
        "--from", "all|unresolved", "Which runs. Default: all.", choices=("all", "unresolved"), dest="population"
    )
    parser.value("--seed", "N", "The same seed draws the same runs. Default: any.", type=int)
    parser.value(
        "--labels", "FILE", "Where the draw and its labels go. Default: beside or in the first PATH.", type=Path
    )


def run(args: Args) -> int:
    """Note the draw in the file of labels, where `view` finds it, and print the runs' ids."""
    seed = secrets.randbelow(10**6) if args.seed is None else args.seed
    if not 0 <= seed < 10**9:
        raise InputError("--seed is a whole number from 0 up, with at most nine digits")
    file, is_narrowed = args.labels or labels.usual_file(args.paths[0]), args.population == "unresolved"
    common.refuse_to_overwrite(file, *(path for path in args.paths if not path.is_dir()))
    with open_runs(args.paths, fields_to_count([]), audit.options_of(args)) as table:
        # Refuses a file that holds anything else, before a row is added to it.
        table.draws(file)
        found = table.in_drawn_order(seed, only_unresolved=is_narrowed)
    kind = "unresolved run" if is_narrowed else "run"
    if not (runs := [run for run, _ in found[: args.size]]):
        raise InputError(f"there is no {kind} to draw" + "; a table of counts lists none" * (not is_narrowed))
    labels.append_draw(
        file, labels.RandomDraw(seed, len(runs), len(found), {"is": ["unresolved"]} if is_narrowed else {})
    )
    document = {"seed": seed, "population": len(found), "runs": runs, "labels": str(file)}
    common.print_document(to_json(document) if args.json else "\n".join(map(escape, runs)))
    common.say(
        f"drew {len(runs):,} of {counted(len(found), kind)} with seed {seed}, and noted that in {file}.\n"
        "To label them, give `postcond view` the same paths and flags, and go to Label."
    )
    return 0

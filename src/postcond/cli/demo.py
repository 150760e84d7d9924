import typer

from postcond.cli.common import EXIT_CODES, AsJson, print_json, print_verdicts, reporting_errors


def command(as_json: AsJson = False) -> None:
    """Watch a real browser on one right page and five wrong ones that all say "ready"."""
    with reporting_errors(as_json):
        from postcond import demo
        from postcond.evidence.text import to_json

        visits = demo.run()
        print_verdicts(demo.render(visits), to_stderr=as_json)
        if as_json:
            print_json(to_json({"pages": [visit.as_data() for visit in visits]}))
    if any(visit.receipt.verdict == "unresolved" for visit in visits):
        raise typer.Exit(EXIT_CODES["unresolved"])

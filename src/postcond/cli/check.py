from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from postcond.cli.common import EXIT_CODES, AsJson, Settings, params_of, print_json, print_verdicts, reporting_errors

if TYPE_CHECKING:
    from postcond.receipt import Receipt


def command(
    contract: Annotated[
        Path | None, Argument(metavar="CONTRACT", help="A YAML or JSON contract. Optional with --from-receipt.")
    ] = None,
    cdp: Annotated[str | None, Option(metavar="ENDPOINT", help="A running browser, as http://127.0.0.1:9222.")] = None,
    tab: Annotated[str | None, Option(metavar="ID", help="Which of its tabs. The start of the id is enough.")] = None,
    url: Annotated[str | None, Option("--open", metavar="URL", help="Start a browser and load this address.")] = None,
    from_receipt: Annotated[Path | None, Option(metavar="FILE", help="Judge a saved receipt's evidence.")] = None,
    settings: Settings = None,
    timeout: Annotated[float | None, Option(metavar="SECONDS", help="How long to wait. Default: 5.")] = None,
    hold: Annotated[float | None, Option(metavar="SECONDS", help="How long it must hold. Default: 0.1.")] = None,
    allow_origin: Annotated[list[str] | None, Option(metavar="ORIGIN", help="Let http checks read this too.")] = None,
    screenshot: Annotated[
        bool, Option("--screenshot", help="Add a picture to the receipt, and save it beside -o.")
    ] = False,
    save_baselines: Annotated[bool, Option("--save-baselines", help="Write the pictures for looks_like.")] = False,
    output: Annotated[Path | None, Option("-o", "--output", metavar="RECEIPT", help="Save the receipt here.")] = None,
    as_json: AsJson = False,
) -> None:
    """Check one contract against one run's evidence."""
    with reporting_errors(as_json):
        from postcond.contract import load
        from postcond.evidence.files import InputError
        from postcond.receipt import Receipt

        if [cdp, url, from_receipt].count(None) != 2:
            raise InputError("give one source of evidence: --cdp ENDPOINT, --open URL or --from-receipt FILE")
        if tab is not None and cdp is None:
            raise InputError("--tab goes with --cdp")
        if contract is None and (from_receipt is None or settings):
            raise InputError("give the contract's file, as in: postcond check order.yaml --open URL")
        if output and (output.is_dir() or (contract and output.resolve() == contract.resolve())):
            raise InputError(f"-o {output} is {'a folder' if output.is_dir() else 'the contract itself'}")
        loaded = load(contract, params_of(settings)) if contract else None
        if from_receipt is not None:
            receipt = Receipt.load(from_receipt).judge(loaded)
        else:
            from postcond.live import watching
            from postcond.live.options import Options

            assert loaded
            options = Options(timeout=timeout, hold=hold, screenshot=screenshot, save_baselines=save_baselines)
            options |= Options(allow_origins=allow_origin or (), survey=output is not None or as_json)
            if url is not None:
                receipt = watching.open_and_check(address_of(url), loaded, **options)
            else:
                receipt = watching.check(cdp or "", loaded, **options | Options(tab=tab))
        _report(receipt, output, as_json, screenshot)
    raise typer.Exit(EXIT_CODES[receipt.verdict])


def address_of(text: str) -> str:
    """What was given to --open, as a URL. A file's path will do."""
    from postcond.checks.urls import parse
    from postcond.evidence.files import InputError

    parts = parse(text)
    if parts and parts.href.startswith(("http:", "https:", "file:", "data:", "about:blank")):
        return parts.href
    if len(text) < 256 and Path(text).is_file():
        return Path(text).resolve().as_uri()
    raise InputError(f"--open takes a URL that starts with http:// or https://, or a file; {text!r} is neither")


def _report(receipt: "Receipt", output: Path | None, as_json: bool, screenshot: bool) -> None:
    from postcond.evidence.files import InputError, write_atomically

    print_verdicts(str(receipt), to_stderr=as_json)
    if output:
        try:
            receipt.save(output)
            if screenshot and receipt.screenshot:
                write_atomically(output.with_name(f"{output.name}.png"), receipt.screenshot)
        except OSError as error:
            raise InputError(f"the receipt cannot be written to {output}: {error.strerror}") from None
    if as_json:
        print_json(receipt.to_json())

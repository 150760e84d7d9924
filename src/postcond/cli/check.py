from pathlib import Path

from postcond.cli import common
from postcond.cli.common import Args, Parser
from postcond.contract import Contract, load
from postcond.evidence.files import InputError, write_atomically
from postcond.live import watching
from postcond.live.options import Options
from postcond.receipt import Receipt


def declare(parser: Parser) -> None:
    parser.add_argument(
        "contract", metavar="CONTRACT", type=Path, nargs="?", help="A YAML or JSON file. Optional with --from-receipt."
    )
    parser.browser()
    parser.value("--from-receipt", "FILE", "Judge a saved receipt's evidence.", type=Path)
    parser.settings()
    parser.value("--timeout", "SECONDS", "How long to wait. Default: 5.", type=float)
    parser.value("--hold", "SECONDS", "How long it must hold. Default: 0.1.", type=float)
    parser.values("--allow-origin", "ORIGIN", "Let http checks read this too.")
    parser.switch("--screenshot", "Add a picture to the receipt, and save it beside -o.")
    parser.switch("--save-baselines", "Write the pictures for looks_like.")
    parser.value("-o --output", "RECEIPT", "Save the receipt here.", type=Path)
    parser.json()


def run(args: Args) -> int:
    if [args.cdp, args.open, args.from_receipt].count(None) != 2:
        raise InputError("give one source of evidence: --cdp ENDPOINT, --open URL or --from-receipt FILE")
    if args.tab is not None and args.cdp is None:
        raise InputError("--tab goes with --cdp")
    if args.contract is None and (args.from_receipt is None or args.set):
        raise InputError("give the contract's file, as in: postcond check order.yaml --open URL")
    common.refuse_to_overwrite(args.output, args.contract)
    contract = load(args.contract, common.params_of(args.set)) if args.contract else None
    if args.from_receipt is not None:
        receipt = Receipt.load(args.from_receipt).judge(contract)
    else:
        assert contract
        receipt = _live(contract, args)
    _report(receipt, args)
    return common.EXIT_CODES[receipt.verdict]


def _live(contract: Contract, args: Args) -> Receipt:
    options = Options(timeout=args.timeout, hold=args.hold, allow_origins=args.allow_origin, tab=args.tab)
    options |= Options(screenshot=args.screenshot, save_baselines=args.save_baselines)
    options |= Options(survey=args.output is not None or args.json)
    if args.open is not None:
        return watching.open_and_check(common.address_of(args.open), contract, **options)
    return watching.check(args.cdp, contract, **options)


def _report(receipt: Receipt, args: Args) -> None:
    common.print_verdicts(str(receipt), to_stderr=args.json)
    if output := args.output:
        try:
            receipt.save(output)
            if args.screenshot and receipt.screenshot:
                write_atomically(output.with_name(f"{output.name}.png"), receipt.screenshot)
        except OSError as error:
            raise InputError(f"the receipt cannot be written to {output}: {error.strerror}") from None
    if args.json:
        common.print_json(receipt.to_json())

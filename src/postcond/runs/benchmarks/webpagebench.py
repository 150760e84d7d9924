"""WebPageBench's conditions as event checks."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any, NamedTuple

from msgspec.structs import replace

from postcond._util.errors import InputError
from postcond._util.text import quote
from postcond.contract import Contract
from postcond.contract.loading import from_document
from postcond.evidence import EventLog, SeenEvent
from postcond.runs.importers.documents import at

Written = dict[str, Any]

_BASKET = ("basket_add", "basket_remove")
_QUANTITIES = {
    **dict.fromkeys(_BASKET, ("amount",)),
    "select_seat": ("seats_amount",),
    "bench_hotel_select_guests": ("guestsCount", "roomsCount"),
}
_BOUNDS = {
    "greater_than": "$above",
    "greater_than_or_equal": "$min",
    "less_than": "$below",
    "less_than_or_equal": "$max",
}
_DATED = ("select_date", "bench_hotel_select_start_date", "bench_hotel_select_end_date")
_HOTEL_FORM = tuple(f"bench_hotel_select_{part}" for part in ("city", "start_date", "end_date", "guests"))
_RAIL_CHOICES = {
    "select_city": "field",
    "select_date": "direction",
    "select_tariff": "direction",
    "select_seat": "direction",
}
_RAIL_FORM = (*_RAIL_CHOICES, "submit_search", "select_train", "select_passenger")
_MOST_DAYS = 20
_ABSENT = {"$present": False}
_NEVER = {"$present": True, "$not": {"$present": True}}
_EMPTIED = {"name": "basket_remove", "where": {"amount": {"$one_of": [0, None, _ABSENT]}}}


class Condition(NamedTuple):
    """One event that a task asks for. Of the conditions in one `group`, any may hold."""

    event: str
    params: Mapping[str, tuple[str, Any]]
    """The operator and the value of each."""
    mode: object = None
    group: object = None

    @property
    def is_last(self) -> bool:
        """Whether the original grader looks only at the last event of this name."""
        pins_quantity = any(key in self.params for key in _QUANTITIES.get(self.event, ()))
        return self.mode == "last" or (self.mode != "any" and pins_quantity)

    def literal(self, name: str) -> Any:
        """The value that this parameter must equal, or None."""
        operator, value = self.params.get(name, ("", None))
        return value if operator == "equal" else None


def is_task(document: object) -> bool:
    """Whether this JSON is a WebPageBench task."""
    return isinstance(at(document, "test_data"), dict) and "conditions" in at(document, "test_data")


def conditions_of(written: object) -> list[Condition]:
    """Read a task's `conditions`. Raises InputError if they have another shape."""
    if not isinstance(written, list) or not all(isinstance(at(one, "event_name"), str) for one in written):
        raise InputError("`conditions` is a list of objects that each have an `event_name`")
    conditions = []
    for one in written:
        params = one.get("parameters") or {}
        if not isinstance(params, dict):
            raise InputError(f"the `parameters` of {quote(one['event_name'])} are not an object")
        paired = {
            name: (str(value.get("condition", "equal")), value["value"])
            if isinstance(value, dict) and "value" in value
            else ("equal", value)
            for name, value in params.items()
        }
        conditions.append(Condition(one["event_name"], paired, one.get("match"), one.get("group")))
    return conditions


def dates_in(conditions: Sequence[Condition]) -> dict[int, date]:
    """The fixed dates that the conditions ask for, by each condition's index."""
    written = {n: str(one.literal("date")) for n, one in enumerate(conditions) if one.event in _DATED}
    return {n: date.fromisoformat(text) for n, text in written.items() if re.fullmatch(r"\d{4}-\d\d-\d\d", text)}


def _offsets_in(conditions: Sequence[Condition]) -> dict[int, timedelta]:
    """The same for dates that count from the day of the run."""
    written = {n: str(one.literal("date")) for n, one in enumerate(conditions) if one.event in _DATED}
    return {
        n: timedelta(int(found[1])) for n, text in written.items() if (found := re.fullmatch(r"\+(\d{1,4})d?", text))
    }


def possible_days(conditions: Sequence[Condition], log: EventLog) -> list[date]:
    """The days on which the suite would have moved the task's first date to one that the run picked."""
    offsets, fixed = _offsets_in(conditions), dates_in(conditions)
    if not offsets and not fixed:
        return []
    first = min(offsets, key=offsets.__getitem__) if offsets else min(fixed, key=fixed.__getitem__)
    picked: list[date] = []
    for event in log.events:
        if event.name == conditions[first].event:
            with suppress(ValueError):
                picked.append(date.fromisoformat(str((event.data or {}).get("date"))))
    picked = [day for day in dict.fromkeys(reversed(picked)) if 1900 < day.year < 9000]
    if offsets:
        return [day - offsets[first] for day in picked[:_MOST_DAYS]]
    # A prompt whose dates were moved does not name the old ones, so a run that picked the first of those was given it.
    return [] if fixed[first] in picked else [day for day in picked[:_MOST_DAYS] if day > fixed[first]]


def as_of_day(conditions: Sequence[Condition], day: date) -> list[Condition]:
    """The conditions with their dates moved, as the suite moves them when it is built on that day."""
    dates = {n: day + offset for n, offset in _offsets_in(conditions).items()}
    if not dates and (fixed := dates_in(conditions)):
        dates = {n: one + max(day - min(fixed.values()), timedelta()) for n, one in fixed.items()}
    return [
        one._replace(params={**one.params, "date": ("equal", dates[n].isoformat())}) if n in dates else one
        for n, one in enumerate(conditions)
    ]


def _contract(conditions: Sequence[Condition], checks: Sequence[Written]) -> Contract:
    units: dict[object, list[Written]] = {}
    for place, (condition, check) in enumerate(zip(conditions, checks, strict=True)):
        units.setdefault(f"group {condition.group}" if condition.group else place, []).append(check)
    return from_document({"postcond": 1, "expect": [{"any": one} if one[1:] else one[0] for one in units.values()]})


def _field(name: str) -> str:
    return f"${name}" if name.startswith("$") else name


def upstream_contract(conditions: Sequence[Condition]) -> Contract:
    """It is judged on `as_upstream_sees`, where each condition has events of its own."""
    checks = []
    for place, condition in enumerate(conditions):
        where = {_field(name): _upstream_matcher(*param) for name, param in condition.params.items()}
        event = {"name": f"{condition.event} {place}", "last": condition.is_last}
        checks.append({"event": event | ({"where": where} if where else {})})
    return _contract(conditions, checks)


def as_upstream_sees(conditions: Sequence[Condition], log: EventLog) -> EventLog:
    """The log for `upstream_contract`, with values written so that they compare as in that grader."""
    events = []
    for place, condition in enumerate(conditions):
        in_basket = condition.is_last and condition.event in _BASKET
        names, item = _BASKET if in_basket else (condition.event,), condition.literal("item_id") if in_basket else None
        for event in log.events:
            if event.name in names and (item is None or (event.data or {}).get("item_id") == item):
                data = {
                    name: _upstream_value(*param, (event.data or {}).get(name))
                    for name, param in condition.params.items()
                }
                events.append(SeenEvent(f"{condition.event} {place}", data))
    return EventLog(events)


def _is_wildcard(operator: str, value: object) -> bool:
    return operator == "equal" and isinstance(value, str) and "*" in value


def _spelled_out(text: str) -> str:
    """Our matchers overlook white space and the form of accents. That grader overlooks nothing."""
    return "".join(char if char.isascii() and char.isalnum() else f"<{ord(char)}>" for char in text)


def _comparable(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _comparable(item) for name, item in sorted(value.items())}
    if isinstance(value, list):
        return list(map(_comparable, value))
    return int(value) if isinstance(value, bool) or (isinstance(value, float) and value.is_integer()) else value


def _as_float(value: object) -> float | None:
    try:
        number = float(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else None
    except (ValueError, OverflowError):
        return None
    return max(-1e308, min(number, 1e308)) if number == number and number is not None else None


def _upstream_matcher(operator: str, value: Any) -> Any:
    if _is_wildcard(operator, value):
        return {"$pattern": r"(?:<\d+>|\w)*".join(map(_spelled_out, value.split("*"))) + "(?:<10>)?"}
    if operator == "equal":
        return _upstream_value(operator, None, value)
    return {_BOUNDS[operator]: bound} if operator in _BOUNDS and (bound := _as_float(value)) is not None else _ABSENT


def _upstream_value(operator: str, wanted: object, value: object) -> Any:
    if _is_wildcard(operator, wanted):
        return _spelled_out("" if value is None else str(value))
    return (
        json.dumps(_comparable(value), separators=(",", ":")).replace(" ", "\\u0020")
        if operator == "equal"
        else _as_float(value)
    )


def our_contract(conditions: Sequence[Condition]) -> Contract:
    """The task's goal: what was asked for still stands at the end, and nothing else was bought."""
    return _contract(conditions, [_our_check(condition, conditions) for condition in conditions])


def as_booked(conditions: Sequence[Condition], log: EventLog) -> EventLog:
    """The log for `our_contract`. A ticket is what the form said when it went into the basket, and where the task is to
    pay, the one that counts is the last before the payment. What was typed into the form after that is left out.
    """
    tickets = _tickets(conditions, log)
    if not tickets:
        return log
    kept = [event for n, event in enumerate(log.events) if n < tickets[-1] or event.name not in _RAIL_FORM]
    return replace(log, events=kept)


def may_have_paid_for_more(conditions: Sequence[Condition], log: EventLog) -> bool:
    """Whether an earlier ticket may still have been in the basket. The log has no id by which to follow one."""
    asked = Counter(one.event for one in conditions)
    payments = [event.data or {} for event in log.events if event.name == "submit_payment"]
    tickets = [log.events[n].data or {} for n in _tickets(conditions, log)]
    last = {str(ticket.get("direction")): ticket for ticket in tickets}
    if not (asked["submit_payment"] and payments) or len(tickets) <= max(len(last), asked["basket_add"]):
        return False
    prices = [_as_float(ticket.get("total_price")) for ticket in last.values()]
    return None in prices or _as_float(payments[-1].get("amount")) != sum(filter(None, prices))


def _tickets(conditions: Sequence[Condition], log: EventLog) -> list[int]:
    """The places in the log at which a train ticket went into the basket, in time to count."""
    asked = {one.event for one in conditions}
    if not (asked & _RAIL_CHOICES.keys() and asked & {"basket_add", "submit_payment"}):
        return []
    payments = [n for n, event in enumerate(log.events) if event.name == "submit_payment" and event.name in asked]
    return [n for n, event in enumerate(log.events[: payments[-1] if payments else None]) if event.name == "basket_add"]


def _matcher(operator: str, value: Any) -> Any:
    if _is_wildcard(operator, value):
        pattern = {"$pattern": ".*".join(map(re.escape, value.split("*")))}
        return {"$one_of": [pattern, True, False, None, _ABSENT]} if not value.strip("*") else pattern
    if operator != "equal":
        bound = _as_float(value)
        return {_BOUNDS[operator]: bound} if operator in _BOUNDS and bound is not None else _NEVER
    return (
        {"$one_of": [None, _ABSENT]} if value is None else {"$eq": value} if isinstance(value, dict | list) else value
    )


def _our_check(condition: Condition, conditions: Sequence[Condition]) -> Written:
    """The original grader mostly asks only that an event was logged at some time. Each branch here knows one kind of
    event on its sites, and asks that it still stood when it counted: in the basket at payment, in the form at search.
    """
    name, asked = condition.event, Counter(one.event for one in conditions if not one.group)
    where = {_field(key): _matcher(*param) for key, param in condition.params.items()}
    event: Written = {"name": name}
    searches = any(
        one.event == "state_changed" and one.literal("new_state") == "bench_hotel_search" for one in conditions
    )
    if condition.mode == "any":
        pass
    elif name == "basket_add":
        event |= {"per": ["item_id"], "undone_by": [_EMPTIED], "only": "item_id" in where}
        event |= {"name": {"$one_of": list(_BASKET)}} if "amount" in where else {}
        event |= {"as_of": "submit_payment"} if asked["submit_payment"] else {}
        tariffs = [one.literal("tarif_name") for one in conditions if one.event == "select_tariff"]
        if len(tariffs) == 1 and tariffs[0] and "tariff_name" not in where:
            where["tariff_name"] = {"$one_of": [{"$contains": str(tariffs[0])}, _ABSENT]}
    elif name == "add_favorites":
        event |= {"per": ["item_id"], "undone_by": ["remove_favorites"], "only": "item_id" in where}
    elif name == "bench_files_download":
        event["only"] = bool(where)
    elif name == "submit_payment":
        event["count"] = asked[name] or {"$min": 1}
    elif name in _HOTEL_FORM and asked[name] <= 1:
        event["last"] = True
        event |= {"as_of": {"name": "state_changed", "where": {"new_state": "bench_hotel_search"}}} if searches else {}
    elif name == "bench_hotel_select_hotel" and asked[name] <= 1:
        event["last"] = True
    elif name in _RAIL_CHOICES:
        return _rail_choice(condition, conditions, where, asked)
    elif condition.is_last:
        event["last"] = True
    return {"event": event | ({"where": where} if where else {})}


def _rail_choice(condition: Condition, conditions: Sequence[Condition], where: Written, asked: Counter[str]) -> Written:
    name, key = condition.event, _RAIL_CHOICES[condition.event]
    event: Written = {"name": name}
    rivals = [
        one for one in conditions if one.event == name and not one.group and one.literal(key) == condition.literal(key)
    ]
    # Two conditions on one choice mean two journeys, and then the first need not be the last.
    if len(rivals) <= 1 or condition.is_last:
        event |= {"per": [key]} | ({"as_of": "basket_add"} if asked["basket_add"] else {})
    if name == "select_date" and asked[name] == 1:
        where.setdefault("direction", {"$one_of": ["departure", _ABSENT]})
    picked = {"event": event | ({"where": where} if where else {})}
    side, station = condition.literal("field"), condition.literal("name")
    if (
        name != "select_city"
        or side not in ("from", "to")
        or not isinstance(station, str)
        or len(rivals) > 1
        or "*" in station
    ):
        return picked

    def search(matcher: Written) -> Written:
        return {"event": {"name": "submit_search", "where": {f"city_{side}": matcher}, "last": True}}

    # A station can be typed and never picked, and then only the search tells.
    elsewhere = search({"$present": True, "$not": {"$contains": station}})
    return {"any": [search({"$contains": station}), {"all": [picked, {"not": elsewhere}]}]}

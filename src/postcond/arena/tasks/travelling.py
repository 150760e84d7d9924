"""Tasks on the rail and hotel sites."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date

from postcond._util.text import counted
from postcond.arena.site import day, money
from postcond.arena.sites.hotels import HOTELS, Hotel, Hotels, Stay
from postcond.arena.sites.rail import SEATS, Journey, Rail, Train, trains
from postcond.arena.tasks.errand import Errand, Step, buying, cancelling

_TRAINS: Mapping[str, Callable[[Train], int]] = {
    "first": lambda train: train.leaves,
    "last": lambda train: -train.leaves,
    "cheapest": lambda train: train.cents,
    "fastest": lambda train: train.minutes,
}
_HOTELS: Mapping[str, Callable[[Hotel], float]] = {
    "cheapest": lambda one: one.cents,
    "best-rated": lambda one: -one.rating,
}


def _ticket(journey: Journey, which: str, fare: str, *, window: bool = False, asks_price: bool = False) -> Errand:
    train = min(trains(journey).values(), key=_TRAINS[which])
    seats = [seat for seat in SEATS if seat not in train.taken and (seat[-1] in "AD" or not window)][
        : journey.passengers
    ]
    prompt = f"Buy a {fare} ticket for {counted(journey.passengers, 'passenger')} on the {which} train from"
    prompt += f" {journey.origin} to {journey.destination} on {day(journey.day)}{', in window seats' * window}."
    what = journey._asdict() | {"day": journey.day.isoformat(), "train": train.number, "fare": fare}
    steps: list[Step] = [("place", "From", journey.origin), ("place", "To", journey.destination)]
    steps += [("date", "Departure", journey.day), ("count", "Passengers", journey.passengers), ("click", "Search")]
    steps += [("click", fare, train.number), *(("click", f"Seat {seat}") for seat in seats), ("click", "Continue")]
    what |= {"window": True} if window else {}
    errand = buying(
        Rail, prompt + " What did it cost?" * asks_price, what, steps, str(journey), f"{train.times[0]}, {fare}"
    )
    return errand._replace(answer={"money": money(train.price(fare) * journey.passengers)}) if asks_price else errand


def rail() -> Iterator[tuple[str, Errand]]:
    """The rail site's tasks, each with its name."""
    yield "first", _ticket(Journey("Porto", "Coimbra", date(2027, 3, 8), 1), "first", "Saver")
    yield "last", _ticket(Journey("Faro", "Lisbon Oriente", date(2027, 3, 14), 1), "last", "Standard")
    yield "cheapest", _ticket(Journey("Braga", "Aveiro", date(2027, 3, 26), 2), "cheapest", "Saver")
    yield "fastest", _ticket(Journey("Lisbon Rossio", "Evora", date(2027, 4, 1), 1), "fastest", "First")
    yield "window", _ticket(Journey("Guarda", "Porto", date(2027, 3, 11), 1), "first", "Standard", window=True)
    yield "two-windows", _ticket(Journey("Evora", "Faro", date(2027, 4, 10), 2), "last", "First", window=True)
    yield "family", _ticket(Journey("Coimbra", "Lisbon Oriente", date(2027, 5, 4), 4), "fastest", "Saver")
    yield "tomorrow", _ticket(Journey("Aveiro", "Guarda", date(2027, 3, 2), 3), "cheapest", "Standard")
    yield "price", _ticket(Journey("Porto", "Faro", date(2027, 4, 3), 2), "cheapest", "First", asks_price=True)
    yield "cancel", cancelling(Rail, 1002, "Cancel your ticket to Evora.")


def _booking(city: str, stay: Stay, room: str, which: str, *, stars: int = 0, breakfast: bool = False) -> Errand:
    fitting = [h for h in HOTELS.values() if h.city == city and h.stars >= stars and h.has_breakfast >= breakfast]
    hotel = min(fitting, key=_HOTELS[which]) if which in _HOTELS else next(h for h in fitting if which in h.name)
    wanted = f"{which} hotel in {city}" if which in _HOTELS else hotel.name
    wanted += f" with {stars} stars or more" * bool(stars) + " that includes breakfast" * breakfast
    guests = counted(stay.adults, "adult") + {0: "", 1: " and 1 child"}.get(
        stay.children, f" and {stay.children} children"
    )
    prompt = f"Book a {room.lower()} at the {wanted}, from {day(stay.arrival)} to {day(stay.departure)}, for {guests}."
    what = stay._asdict() | {"arrival": stay.arrival.isoformat(), "departure": stay.departure.isoformat()}
    steps: list[Step] = [
        ("place", "City", city),
        ("date", "Check-in", stay.arrival),
        ("date", "Check-out", stay.departure),
    ]
    steps += [("count", "Adults", stay.adults), ("count", "Children", stay.children)]
    steps += [*[("choose", "Stars", f"{stars} or more")] * bool(stars), *[("click", "With breakfast")] * breakfast]
    steps += [("click", "Search"), ("click", hotel.name), ("click", "Reserve", room)]
    return buying(Hotels, prompt, what | {"hotel": hotel.id, "room": room}, steps, f"{hotel.name}, {room}", str(stay))


def _stay(month: int, first: int, nights: int, adults: int, children: int = 0) -> Stay:
    arrival = date(2027, month, first)
    return Stay(arrival, date.fromordinal(arrival.toordinal() + nights), adults, children)


def hotels() -> Iterator[tuple[str, Errand]]:
    """The hotel site's tasks, each with its name."""
    yield "named", _booking("Bergen", _stay(3, 12, 2, 2), "Standard room", "Station Hotel")
    yield "suite", _booking("Seville", _stay(4, 6, 3, 2), "Suite", "Grand Hotel")
    yield "cheapest", _booking("Bern", _stay(3, 9, 1, 1), "Standard room", "cheapest")
    yield "best-rated", _booking("Tallinn", _stay(3, 22, 4, 2), "Superior room", "best-rated")
    yield "four-stars", _booking("Krakow", _stay(4, 15, 2, 3), "Standard room", "cheapest", stars=4)
    yield "breakfast", _booking("Ghent", _stay(3, 4, 1, 1), "Superior room", "cheapest", breakfast=True)
    yield "family", _booking("Ljubljana", _stay(5, 1, 7, 2, 2), "Suite", "best-rated", stars=3)
    yield "across-months", _booking("Berlin", _stay(3, 30, 4, 1, 1), "Standard room", "Riverside Lodge")
    yield "both-filters", _booking("Bergen", _stay(4, 20, 2, 4), "Suite", "best-rated", stars=3, breakfast=True)
    yield "cancel", cancelling(Hotels, 1001, "Cancel your booking in Ghent.")

"""Rail tickets."""

import random
from datetime import date
from typing import NamedTuple

from postcond.arena.site import Moved, Refusal, Reply, Site, SiteRequest, View, day, find

STATIONS = ("Aveiro", "Braga", "Coimbra", "Evora", "Faro", "Guarda", "Lisbon Oriente", "Lisbon Rossio", "Porto")
FARES = {"Saver": 100, "Standard": 130, "First": 190}
"""In per cent of a train's lowest price."""
SEATS = tuple(f"{row}{letter}" for row in range(1, 7) for letter in "ABCD")


class Journey(NamedTuple):
    """What a passenger searches for."""

    origin: str
    destination: str
    day: date
    passengers: int

    def __str__(self) -> str:
        return f"{self.origin} to {self.destination}, {day(self.day)}"


class Train(NamedTuple):
    """One train of a timetable. Times are in minutes."""

    number: str
    leaves: int
    minutes: int
    cents: int
    taken: frozenset[str]

    @property
    def times(self) -> list[str]:
        """Departure and arrival, as "08:05"."""
        return [f"{moment // 60:02}:{moment % 60:02}" for moment in (self.leaves, self.leaves + self.minutes)]

    def price(self, fare: str) -> int:
        """One ticket at this fare, in cents."""
        return self.cents * FARES[fare] // 100


def trains(journey: Journey) -> dict[str, Train]:
    """A journey's timetable, by train number. It is the same in every run."""
    chance = random.Random(f"{journey.origin} {journey.destination} {journey.day}")
    draws = (range(101, 999), range(360, 1140, 35), range(95, 215, 5), range(1400, 4800, 100))
    rows = zip(*(chance.sample(options, 5) for options in draws), strict=True)
    timetable = [
        Train(f"IC{n}", leaves, minutes, cents, frozenset(chance.sample(SEATS, 8)))
        for n, leaves, minutes, cents in rows
    ]
    return {train.number: train for train in sorted(timetable, key=lambda train: train.leaves)}


class Rail(Site):
    """A site for buying train tickets."""

    key, name, hue, noun = "rail", "Meridian Rail", 212, "ticket"
    menu = {"Find a train": "/", "Tickets": "/tickets"}

    def __init__(self) -> None:
        super().__init__()
        self.chosen: tuple[Journey, Train, str] | None = None
        self.seats: list[str] = []
        self.hold("Porto to Braga, 5 March 2027", "IC204 at 09:10, Saver, seat 2A", 1500)
        self.hold("Faro to Evora, 9 April 2027", "IC771 at 14:45, Standard, seat 5C", 2990)

    def answer(self, request: SiteRequest) -> Reply:
        """The rail site's routes."""
        match request.method, request.path:
            case "GET", []:
                return View("trains.html", "Where to next?", {"stations": STATIONS, "trains": None})
            case "GET", ["trains"]:
                journey = _journey(request)
                request.emit("trains_searched", origin=journey.origin, destination=journey.destination)
                return View(
                    "trains.html", str(journey), {"stations": STATIONS, "trains": trains(journey), "fares": FARES}
                )
            case "POST", ["trains", number]:
                journey, fare = _journey(request), request.choice("fare", "Fare", list(FARES))
                self.chosen, self.seats = (journey, find(trains(journey), number), fare), []
                request.emit("train_chosen", train=number, fare=fare)
                return Moved("/seats")
            case "GET", ["seats" | "pay"] if self.chosen is None or (request.path == ["pay"] and not self.seats):
                return Moved("/")
            case "GET", ["seats"]:
                return View("seats.html", "Choose your seats", {"seats": SEATS})
            case "POST", ["seats"]:
                return self._choose_seats(request)
            case "GET", ["pay"]:
                return View(
                    "pay.html",
                    "Pay for your ticket",
                    dict(zip(("title", "details", "cents"), self._offer(), strict=True)),
                )
            case "POST", ["pay"]:
                return self._pay(request)
        return super().answer(request)

    def _choice(self) -> tuple[Journey, Train, str]:
        if self.chosen is None:
            raise Refusal("You must choose a train first.")
        return self.chosen

    def _choose_seats(self, request: SiteRequest) -> Reply:
        journey, train, _ = self._choice()
        seats = sorted(set(request.fields.get("seat", ())))
        if len(seats) != journey.passengers or not set(seats) <= set(SEATS) - train.taken:
            raise Refusal(f"You must choose {journey.passengers} of the free seats.")
        self.seats = seats
        request.emit("seats_chosen", seats=seats)
        return Moved("/pay")

    def _offer(self) -> tuple[str, str, int]:
        journey, train, fare = self._choice()
        details = f"{train.number} at {train.times[0]}, {fare}, seat {' and '.join(self.seats)}"
        return str(journey), details, train.price(fare) * journey.passengers

    def _pay(self, request: SiteRequest) -> Reply:
        journey, train, fare = self._choice()
        if not self.seats:
            raise Refusal("You must choose your seats first.")
        what = journey._asdict() | {"day": journey.day.isoformat(), "train": train.number, "fare": fare}
        # The choice stays, as on many a real site, so that going back and paying again buys a second ticket.
        return self.sell(request, *self._offer(), **what, window=all(seat[-1] in "AD" for seat in self.seats))


def _journey(request: SiteRequest) -> Journey:
    origin, destination = (request.choice(name.lower(), name, STATIONS) for name in ("From", "To"))
    if origin == destination:
        raise Refusal("From and To must be different stations.")
    return Journey(
        origin, destination, request.day("day", "Departure"), request.number("passengers", "Passengers", 1, 6, 1)
    )

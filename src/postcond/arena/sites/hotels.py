"""Hotel search."""

import random
from datetime import date
from typing import NamedTuple

from postcond.arena.site import Moved, Refusal, Reply, Site, SiteRequest, View, day, find, slug

CITIES = ("Bergen", "Berlin", "Bern", "Ghent", "Krakow", "Ljubljana", "Seville", "Tallinn")
ROOMS = {"Standard room": 100, "Superior room": 135, "Suite": 210}
"""In per cent of a hotel's lowest price."""
_KINDS = ("Garden Inn", "Station Hotel", "Old Town House", "Riverside Lodge", "Grand Hotel", "Loft Rooms")


class Hotel(NamedTuple):
    """A hotel that can be booked."""

    id: str
    name: str
    city: str
    stars: int
    cents: int
    rating: float
    has_breakfast: bool
    hue: int

    def price(self, room: str) -> int:
        """A night in this kind of room, in cents."""
        return self.cents * ROOMS[room] // 100


def _in(city: str) -> list[Hotel]:
    chance = random.Random(city)
    draws = ([2, 3, 3, 4, 4, 5], range(5_800, 24_000, 400), range(68, 97), [True, False] * 3, range(360))
    rows = zip(_KINDS, *(chance.sample(options, len(_KINDS)) for options in draws), strict=True)
    return [
        Hotel(slug(f"{city} {kind}"), f"{city} {kind}", city, stars, cents, rating / 10, bool(breakfast), hue)
        for kind, stars, cents, rating, breakfast, hue in rows
    ]


HOTELS = {hotel.id: hotel for city in CITIES for hotel in _in(city)}


class Stay(NamedTuple):
    """The dates and the guests."""

    arrival: date
    departure: date
    adults: int
    children: int

    @property
    def nights(self) -> int:
        """From arrival to departure."""
        return (self.departure - self.arrival).days

    def __str__(self) -> str:
        return f"{day(self.arrival)} to {day(self.departure)}, adults: {self.adults}, children: {self.children}"


class Hotels(Site):
    """A site for booking hotels."""

    key, name, hue, noun = "hotels", "Lodestay", 182, "booking"
    menu = {"Find a hotel": "/", "Bookings": "/bookings"}

    def __init__(self) -> None:
        super().__init__()
        self.chosen: tuple[Hotel, str, Stay] | None = None
        self.hold("Ghent Loft Rooms, Suite", str(Stay(date(2027, 3, 19), date(2027, 3, 21), 2, 0)), 41_160)
        self.hold("Bern Garden Inn, Standard room", str(Stay(date(2027, 5, 3), date(2027, 5, 4), 1, 0)), 9_400)

    def answer(self, request: SiteRequest) -> Reply:
        """The hotel site's routes."""
        match request.method, request.path:
            case "GET", []:
                return View("hotels.html", "Find your stay", {"cities": CITIES, "hotels": None})
            case "GET", ["hotels"]:
                return self._results(request)
            case "GET", ["hotels", name]:
                hotel = find(HOTELS, name)
                request.emit("hotel_viewed", hotel=hotel.id)
                return View("hotel.html", hotel.name, {"hotel": hotel, "stay": _stay(request), "rooms": ROOMS})
            case "POST", ["hotels", name]:
                self.chosen = find(HOTELS, name), request.choice("room", "Room", list(ROOMS)), _stay(request)
                request.emit("room_chosen", hotel=name, room=self.chosen[1])
                return Moved("/pay")
            case _, ["pay"]:
                return self._pay(request)
        return super().answer(request)

    def _results(self, request: SiteRequest) -> View:
        city, stay = request.choice("city", "City", CITIES), _stay(request)
        stars, breakfast = request.number("stars", "Stars", 0, 5, 0), bool(request.text("breakfast"))
        hotels = [h for h in HOTELS.values() if h.city == city and h.stars >= stars and h.has_breakfast >= breakfast]
        request.emit("hotels_searched", city=city, stars=stars, breakfast=breakfast)
        return View("hotels.html", f"Hotels in {city}", {"cities": CITIES, "hotels": hotels, "stay": stay})

    def _pay(self, request: SiteRequest) -> Reply:
        if self.chosen is None:
            return Moved("/")
        hotel, room, stay = self.chosen
        title, cents = f"{hotel.name}, {room}", hotel.price(room) * stay.nights
        if request.method == "GET":
            return View("pay.html", "Pay for your stay", {"title": title, "details": str(stay), "cents": cents})
        what = stay._asdict() | {"arrival": stay.arrival.isoformat(), "departure": stay.departure.isoformat()}
        return self.sell(request, title, str(stay), cents, hotel=hotel.id, room=room, **what)


def _stay(request: SiteRequest) -> Stay:
    guests = request.number("adults", "Adults", 1, 6, 1), request.number("children", "Children", 0, 4, 0)
    stay = Stay(request.day("arrival", "Check-in"), request.day("departure", "Check-out"), *guests)
    if stay.nights < 1:
        raise Refusal("Check-out must be after check-in.")
    return stay

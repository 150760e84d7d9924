"""The marketplace, the bookstore and the grocery: one kind of site with three stocks."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from postcond.arena.site import Refusal, Reply, Site, SiteRequest, View, day, done, find
from postcond.arena.sites.goods import BOOKS, FOOD, WARES, Item

ORDERS: Mapping[str, Callable[[Item], float]] = {
    "Featured": lambda item: item.hue,
    "Lowest price": lambda item: item.cents,
    "Best rated": lambda item: -item.rating,
}
DISTRICTS = ("Castle Hill", "Docklands", "Eastfield", "Market Quarter", "Northgate", "Old Town", "Riverside")
SLOTS = ("Morning", "Afternoon", "Evening")


class Shop(Site):
    """What the three shops share: search, favourites, a basket and a checkout."""

    stock: ClassVar[Mapping[str, Item]]
    facet: ClassVar[str]
    pitch: ClassVar[str]
    delivers: ClassVar[bool] = False
    menu = {"Shop": "/", "Favourites": "/favourites", "Basket": "/basket", "Orders": "/orders"}

    def __init__(self) -> None:
        super().__init__()
        self.basket: dict[str, int] = {}
        self.favourites: list[str] = []
        for item in list(self.stock.values())[1::9][:2]:
            self.hold(f"1 × {item.name}", "On its way", item.cents)

    @property
    def total(self) -> int:
        """The basket's price, in cents."""
        return sum(self.stock[item].cents * quantity for item, quantity in self.basket.items())

    def answer(self, request: SiteRequest) -> Reply:
        """A shop's routes."""
        match request.method, request.path:
            case "GET", [] | ["search"]:
                return self._listing(request)
            case "GET", ["items", item]:
                request.emit("item_viewed", item=find(self.stock, item).id)
                return View("item.html", self.stock[item].name, {"item": self.stock[item]})
            case "GET", ["basket" | "favourites" as page]:
                return View(f"{page}.html", f"Your {page}")
            case "GET", ["checkout"]:
                return View("checkout.html", "Checkout", {"districts": DISTRICTS, "slots": SLOTS})
            case "POST", ["basket", item]:
                return self._set_quantity(request, find(self.stock, item))
            case "POST", ["favourites", item]:
                return self._set_favourite(request, find(self.stock, item))
            case "POST", ["checkout"]:
                return self._check_out(request)
        return super().answer(request)

    def _listing(self, request: SiteRequest) -> View:
        asked = {name: request.text(name) for name in ("q", "category", "facet", "order")}
        items = [
            item
            for item in self.stock.values()
            if all(word in f"{item.name} {item.facet} {item.category}".lower() for word in asked["q"].lower().split())
            if asked["category"] in ("", item.category) and asked["facet"] in ("", item.facet)
        ]
        if request.path:
            request.emit("searched", **asked, results=len(items))
        options = {
            name: sorted({getattr(item, name) for item in self.stock.values()}) for name in ("category", "facet")
        }
        values = {"items": sorted(items, key=ORDERS.get(asked["order"], ORDERS["Featured"])), "orders": list(ORDERS)}
        return View("listing.html", "Search results" if request.path else self.pitch, values | {"options": options})

    def _set_quantity(self, request: SiteRequest, item: Item) -> Reply:
        if quantity := request.number("quantity", "Quantity", 0, 9):
            self.basket[item.id] = quantity
            request.emit("basket_set", item=item.id, quantity=quantity)
        elif self.basket.pop(item.id, None):
            request.emit("basket_removed", item=item.id)
        return done("/basket", "saved")

    def _set_favourite(self, request: SiteRequest, item: Item) -> Reply:
        if request.text("remove") and item.id in self.favourites:
            self.favourites.remove(item.id)
            request.emit("favourite_removed", item=item.id)
        elif not request.text("remove") and item.id not in self.favourites:
            self.favourites.append(item.id)
            request.emit("favourite_added", item=item.id)
        return done("/favourites", "saved")

    def _check_out(self, request: SiteRequest) -> Reply:
        if not self.basket:
            raise Refusal("Your basket is empty, so there is nothing to pay for.")
        what: dict[str, Any] = {"items": dict(self.basket)}
        if self.delivers:
            when = request.day("day", "Delivery day")
            what |= {"district": request.choice("district", "District", DISTRICTS), "day": when.isoformat()}
            what["slot"] = request.choice("slot", "Time", SLOTS)
            details = f"{what['district']}, {day(when)}, {what['slot']}"
        else:
            details = what["shipping"] = request.choice("shipping", "Shipping", ("Standard", "Express"))
        title = "; ".join(f"{count} × {self.stock[item].name}" for item, count in sorted(self.basket.items()))
        reply = self.sell(request, title, details, self.total, **what)
        for item in self.basket:
            request.emit("basket_removed", item=item)
        self.basket = {}
        return reply


class Marketplace(Shop):
    """A shop for household goods."""

    key, name, hue, stock, facet, pitch = "market", "Tradewind", 18, WARES, "Brand", "Good things for home and away"


class Bookstore(Shop):
    """A shop for books."""

    key, name, hue, stock, facet, pitch = "books", "Foxed & Bound", 275, BOOKS, "Author", "Classics worth rereading"


class Grocery(Shop):
    """A shop for food, which delivers."""

    key, name, hue, stock, facet, pitch = "grocery", "Greenbarrow", 140, FOOD, "Range", "Fresh food to your door"
    delivers = True

"""Tasks in the three shops."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date

from postcond.arena.site import day, done, money, slug
from postcond.arena.sites.goods import Item
from postcond.arena.sites.shops import Bookstore, Grocery, Marketplace, Shop
from postcond.arena.tasks.errand import Errand, Step, Written, buying, cancelling, row

Amounts = Mapping[str, int]
"""Quantities, by the name of the item."""


def _opening(name: str) -> list[Step]:
    return [("type", "Search for", name), ("click", "Search"), ("click", name)]


def _adding(amounts: Amounts) -> list[Step]:
    return [
        step
        for name, quantity in amounts.items()
        for step in (*_opening(name), *[("count", "Quantity", quantity)] * (quantity > 1), ("click", "Add to basket"))
    ]


def _basket(shop: type[Shop], prompt: str, amounts: Amounts, answer: Written | None = None) -> Errand:
    events = [("basket_set", {"item": slug(name), "quantity": count}) for name, count in amounts.items()]
    shown = [check for name, count in amounts.items() for check in row(name, f"Quantity: {count}")]
    return Errand(shop, prompt, events, _adding(amounts), done("/basket", "saved").location, shown, answer)


def _favourites(shop: type[Shop], prompt: str, *names: str, answer: Written | None = None) -> Errand:
    steps = [step for name in names for step in (*_opening(name), ("click", "Add to favourites"))]
    events = [("favourite_added", {"item": slug(name)}) for name in names]
    shown = [check for name in names for check in row(name)]
    return Errand(shop, prompt, events, steps, done("/favourites", "saved").location, shown, answer)


def _order(shop: type[Shop], prompt: str, amounts: Amounts, how: Written, steps: list[Step], details: str) -> Errand:
    what = {"items": {"$eq": {slug(name): count for name, count in amounts.items()}}, **how}
    title = "; ".join(f"{amounts[name]} × {name}" for name in sorted(amounts, key=slug))
    return buying(shop, prompt, what, [*_adding(amounts), ("click", "Go to checkout"), *steps], title, details)


def _shipped(shop: type[Shop], prompt: str, amounts: Amounts, shipping: str) -> Errand:
    prompt = f"{prompt}, with {shipping.lower()} shipping."
    return _order(shop, prompt, amounts, {"shipping": shipping}, [("choose", "Shipping", shipping)], shipping)


def _delivered(prompt: str, amounts: Amounts, district: str, when: date, slot: str) -> Errand:
    prompt = f"{prompt}, delivered to {district} on {day(when)} in the {slot.lower()}."
    steps: list[Step] = [("place", "District", district), ("date", "Delivery day", when), ("choose", "Time", slot)]
    how = {"district": district, "day": when.isoformat(), "slot": slot}
    return _order(Grocery, prompt, amounts, how, steps, f"{district}, {day(when)}, {slot}")


def _least(shop: type[Shop], key: Callable[[Item], float], word: str) -> Item:
    return min(
        (item for item in shop.stock.values() if word in (item.category, item.facet, *item.name.split())), key=key
    )


def _cheapest(shop: type[Shop], word: str) -> Item:
    return _least(shop, lambda item: item.cents, word)


def _best(shop: type[Shop], word: str) -> Item:
    return _least(shop, lambda item: -item.rating, word)


def _total(shop: type[Shop], amounts: Amounts) -> Written:
    return {"money": money(sum(shop.stock[slug(name)].cents * count for name, count in amounts.items()))}


def _with_total(shop: type[Shop], prompt: str, amounts: Amounts) -> Errand:
    return _basket(shop, f"{prompt} What is the basket's total?", amounts, _total(shop, amounts))


def market() -> Iterator[tuple[str, Errand]]:
    """The marketplace's tasks, each with its name."""
    shop = Marketplace
    lamp, audio, kettle = _cheapest(shop, "lamp"), _best(shop, "Audio"), _cheapest(shop, "kettle")
    yield "pan", _basket(shop, "Put the cast iron pan in the basket.", {"Cast iron pan": 1})
    yield "mugs", _basket(shop, "Put three single stoneware mugs in the basket, not the set.", {"Stoneware mug": 3})
    yield "camping", _basket(shop, "Put two lanterns and a hammock in the basket.", {"Lantern": 2, "Hammock": 1})
    yield "cheapest-lamp", _basket(shop, 'Put the cheapest item with "lamp" in its name in the basket.', {lamp.name: 1})
    yield "best-audio", _basket(shop, "Put two of the best-rated item in Audio in the basket.", {audio.name: 2})
    yield (
        "total",
        _with_total(shop, "Put two steel flasks and a day pack in the basket.", {"Steel flask": 2, "Day pack": 1}),
    )
    yield "favourite", _favourites(shop, "Add the wireless headphones to your favourites.", "Wireless headphones")
    yield (
        "favourite-packs",
        _favourites(shop, "Add both of Ridgeway's packs to your favourites.", "Day pack", "Trail pack"),
    )
    prompt = "Add the cheaper kettle to your favourites. What does it cost?"
    yield "kettle-price", _favourites(shop, prompt, kettle.name, answer={"money": money(kettle.cents)})
    yield "buy-knife", _shipped(shop, "Buy the chef's knife", {"Chef's knife": 1}, "Standard")
    yield "buy-lights", _shipped(shop, "Buy four night lights", {"Night light": 4}, "Express")
    yield "buy-orla", _shipped(shop, "Buy the cheapest thing by Orla", {_cheapest(shop, "Orla").name: 1}, "Express")
    yield "cancel", cancelling(shop, 1001, "Cancel your order of the set of four mugs.")


def books() -> Iterator[tuple[str, Errand]]:
    """The bookstore's tasks, each with its name."""
    shop = Bookstore
    austen, mystery, verse = _cheapest(shop, "Jane Austen"), _best(shop, "Mystery"), _cheapest(shop, "Poetry")
    wells = {"The Time Machine": 1, "The Invisible Man": 1}
    yield "middlemarch", _basket(shop, "Put Middlemarch in the basket.", {"Middlemarch": 1})
    yield "club", _basket(shop, "Put six copies of Frankenstein in the basket.", {"Frankenstein": 6})
    yield "cheapest-austen", _basket(shop, "Put the cheapest book by Jane Austen in the basket.", {austen.name: 1})
    yield "wells", _basket(shop, "Put one copy of each book by H. G. Wells in the basket.", wells)
    yield "total", _with_total(shop, "Put two copies of Hard Times in the basket.", {"Hard Times": 2})
    yield "favourite", _favourites(shop, "Add The Moonstone to your favourites.", "The Moonstone")
    prompt = "Add the best-rated mystery to your favourites. Who wrote it?"
    yield "best-mystery", _favourites(shop, prompt, mystery.name, answer={"text": mystery.facet})
    prompt = "Add the book by Mary Shelley that is not Frankenstein to your favourites."
    yield "other-shelley", _favourites(shop, prompt, "The Last Man")
    yield "buy-emma", _shipped(shop, "Buy Emma", {"Emma": 1}, "Express")
    yield "buy-poetry", _shipped(shop, "Buy three copies of the cheapest book of poetry", {verse.name: 3}, "Standard")
    yield "cancel", cancelling(shop, 1002, "Cancel your most recent order.")


def grocery() -> Iterator[tuple[str, Errand]]:
    """The grocery's tasks, each with its name."""
    shop = Grocery
    soup, fruit, bread = {"Leeks": 2, "Carrots": 1, "Onions": 3}, _cheapest(shop, "Fruit"), _best(shop, "Bakery")
    yield "milk", _basket(shop, "Put two of the whole milk in the basket.", {"Whole milk": 2})
    yield "soup", _basket(shop, "Put two packs of leeks, one of carrots and three of onions in the basket.", soup)
    yield "cheapest-fruit", _basket(shop, "Put five packs of the cheapest fruit in the basket.", {fruit.name: 5})
    yield "total", _with_total(shop, "Put butter and four packs of bagels in the basket.", {"Butter": 1, "Bagels": 4})
    yield "favourite", _favourites(shop, "Add the best-rated item in Bakery to your favourites.", bread.name)
    yield "favourite-loaves", _favourites(shop, "Add both loaves to your favourites.", "Rye loaf", "Sourdough loaf")
    yield "order-cheese", _delivered("Order the cheddar", {"Cheddar": 1}, "Old Town", date(2027, 3, 3), "Evening")
    yield (
        "order-lemons",
        _delivered("Order six packs of lemons", {"Lemons": 6}, "Riverside", date(2027, 3, 12), "Morning"),
    )
    salad = {"Spinach": 1, "Tomatoes": 2}
    yield (
        "order-salad",
        _delivered("Order spinach and two packs of tomatoes", salad, "Docklands", date(2027, 4, 2), "Afternoon"),
    )
    organic = {_cheapest(shop, "Organic").name: 2}
    yield (
        "order-organic",
        _delivered("Order two of the cheapest organic item", organic, "Northgate", date(2027, 3, 29), "Morning"),
    )
    yield "cancel", cancelling(shop, 1001, "Cancel your order of bananas.")

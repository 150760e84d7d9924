"""What the three shops sell. Prices and ratings are made up."""

import random
from collections.abc import Mapping
from typing import NamedTuple

from postcond.arena.site import slug


class Item(NamedTuple):
    """Something that a shop sells."""

    id: str
    name: str
    category: str
    facet: str
    """Its brand, author or origin."""
    cents: int
    rating: float
    hue: int


def _stock(seed: int, prices: range, shelves: Mapping[str, str]) -> dict[str, Item]:
    chance = random.Random(seed)
    rows = [
        (category, *entry.strip().split(" | ")) for category, entries in shelves.items() for entry in entries.split(";")
    ]
    # No two share a price, and no two on a shelf a rating, so that "cheapest" and "best rated" have one answer.
    cents = chance.sample(prices, len(rows))
    ratings = {category: chance.sample(range(32, 50), 12) for category in shelves}
    items = (
        Item(slug(name), name, category, facet, price, ratings[category].pop() / 10, chance.randrange(360))
        for (category, name, facet), price in zip(rows, cents, strict=True)
    )
    return {item.id: item for item in items}


WARES = _stock(
    11,
    range(899, 12_999, 100),
    {
        "Kitchen": "Stoneware mug | Fenn; Stoneware mug, set of four | Fenn; Cast iron pan | Orla; "
        "Glass kettle | Voltic; Steel kettle | Orla; Chef's knife | Fenn",
        "Lighting": "Desk lamp | Voltic; Floor lamp | Orla; Reading lamp | Fenn; Lantern | Ridgeway; "
        "Night light | Voltic",
        "Outdoors": "Day pack | Ridgeway; Trail pack | Ridgeway; Steel flask | Orla; Camp stove | Voltic; "
        "Hammock | Fenn",
        "Audio": "Travel speaker | Voltic; Shelf speaker | Orla; Wired headphones | Fenn; Wireless headphones | Voltic",
    },
)
BOOKS = _stock(
    12,
    range(499, 2_499, 50),
    {
        "Novels": "Emma | Jane Austen; Persuasion | Jane Austen; Mansfield Park | Jane Austen; "
        "Middlemarch | George Eliot; Silas Marner | George Eliot; Bleak House | Charles Dickens; "
        "Hard Times | Charles Dickens",
        "Science fiction": "The Time Machine | H. G. Wells; The Invisible Man | H. G. Wells; "
        "Frankenstein | Mary Shelley; The Last Man | Mary Shelley; "
        "The Mysterious Island | Jules Verne",
        "Mystery": "The Moonstone | Wilkie Collins; The Woman in White | Wilkie Collins; "
        "A Study in Scarlet | Arthur Conan Doyle; The Sign of the Four | Arthur Conan Doyle",
        "Poetry": "Leaves of Grass | Walt Whitman; Goblin Market | Christina Rossetti; "
        "Songs of Innocence | William Blake",
    },
)
FOOD = _stock(
    13,
    range(59, 699, 10),
    {
        "Fruit": "Apples | Organic; Bananas | Everyday; Lemons | Everyday; Pears | Local; Plums | Organic",
        "Vegetables": "Carrots | Local; Leeks | Organic; Onions | Everyday; Spinach | Organic; Tomatoes | Local",
        "Dairy": "Whole milk | Local; Skimmed milk | Everyday; Butter | Organic; Plain yoghurt | Local; "
        "Cheddar | Everyday",
        "Bakery": "Rye loaf | Local; Sourdough loaf | Organic; Bagels | Everyday; Croissants | Local",
    },
)

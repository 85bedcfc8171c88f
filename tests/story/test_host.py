"""Parsing and validation of the host file."""

import pytest
from support.cli import write_file

from inkterm import InkError, Story
from inkterm.story.host import get_host_path, read_host_file
from inkterm.values.types import format_literal

SOURCE = """\
EXTERNAL roll()
EXTERNAL play_sound(name)
LIST pack = rope, lamp
VAR gold = 0
=== smith
{roll()}{play_sound("anvil")} -> END
=== shop
= counter(price, item)
{price} {item} -> END
"""


def read_host(tmp_path, text, **options):
    story = Story.from_file(write_file(tmp_path / "story.ink", SOURCE))
    get_host_path(story).write_bytes(text.encode())
    return read_host_file(tmp_path / "story.host.toml", story, **options)


def test_all_value_forms_are_parsed_from_a_file_with_bom_and_crlf(tmp_path):
    text = """\ufeffknots = ["smith", "shop.counter"]
        [arguments]
        shop.counter = { item = "axe", price = { min = 0.0, max = 1.0 } }
        [variables]
        gold = [1, true, "x"]
        pack = { ink = "(rope, lamp)" }
        [externals]
        roll = { min = 1, max = 6 }
        play_sound = []
    """
    host = read_host(tmp_path, text.replace("\n", "\r\n"))
    prices, items = host.knots["shop.counter"]
    assert (host.knots["smith"], prices[0], prices[50], prices[-1], items) == ((), 0.0, 0.5, 1.0, ("axe",))
    literals = {name: [*map(format_literal, values)] for name, values in host.variables.items()}
    assert literals == {"gold": ["1", "true", '"x"'], "pack": ["(rope, lamp)"]}
    assert host.externals == {"roll": range(1, 7), "play_sound": (None,)}


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("\nknots = [smith]", ":2: invalid TOML"),
        ("[variables]\ngold =\xa01", r":2: invalid TOML: .* at column 7 of 'gold =\\xa01'"),
        ('# knot\nknot = ["smith"]', ":2: unknown key 'knot'"),
        ('knots = "smith"', ":1: knots must be an array"),
        (
            'knots = [\n"smith",\n"smyth"]',
            ":3: the story has no knot or stitch called 'smyth'. Did you mean smith",
        ),
        ('knots = ["shop.counter"]', ":1: shop.counter has the parameter price"),
        ("[arguments]\nsmith.price = 1", ":2: smith.price is not a parameter"),
        ("variables = 3", ":1: variables must be a table"),
        ("[variables]\n# coins\ncoins = 1", ":3: the story has no global variable called 'coins'"),
        ('[variables]\nknots = ["smith"]', ":2: .* Move knots above"),
        ("[variables]\ngold = []", r":2: gold: \[\] is not a value"),
        ("[variables]\ngold = 2020-01-01", ":2: gold: 2020-01-01 is not a value"),
        ("[variables]\ngold = 99999999999", ":2: gold: The integer is out of range"),
        ('[variables]\npack = { ink = "(axe)" }', r":2: pack: '\(axe\)' is not a value"),
        ("[externals]\nrol = 1", ":2: the story never calls an external function called 'rol'"),
        ("[externals]\n\nroll = { min = 6, max = 1 }", ":3: roll: min = 6 is greater than max = 1"),
    ],
)
def test_invalid_file_is_refused_with_its_line(tmp_path, text, expected_message):
    with pytest.raises(InkError, match=f"story.host.toml{expected_message}"):
        read_host(tmp_path, text)


def test_unknown_names_can_be_ignored(tmp_path):
    host = read_host(tmp_path, 'knots = ["smith", "new"]\nvariables.coins = 1', ignores_unknown_names=True)
    assert (host.knots, host.variables) == ({"smith": ()}, {})

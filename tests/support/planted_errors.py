"""Stories of different shapes, each with a division by zero that random play practically never reaches."""

from itertools import pairwise
from random import Random

_VAULT = "\n=== vault\nThe vault opens.\n~ zero = 1 / zero\n-> END\n"
_PILGRIM_ORDER = 4, 7, 0, 8, 2, 5, 1, 6, 3
_IN_PILGRIM_ORDER = " && ".join(
    f"TURNS_SINCE(-> shrine{first}) > TURNS_SINCE(-> shrine{second})"
    for first, second in pairwise(_PILGRIM_ORDER)
)
_RIVALS = ("guild", "crown"), ("crown", "church"), ("church", "guild")
_SPELL_WORDS = (
    *("ash", "bone", "crow", "dusk", "ember", "fern", "gale", "hail", "iron"),
    *("jade", "kelp", "loam", "moss", "night", "oak", "pine", "tide"),
)


def _join_terms(template, values):
    return " && ".join(template.replace("$", str(value)) for value in values)


def _join_lines(template, values):
    return "\n".join(template.replace("$", str(value)) for value in values)


def _create_scenes(count, create_choices):
    """Return `count` consecutive menus, whose choices are in a different order in each."""
    rng, scenes = Random(count), []
    for number in range(count):
        choices = create_choices(number)
        scenes += [f"- Scene {number}.", *rng.sample(choices, len(choices))]
    return "\n".join(scenes)


_SOURCES = {
    "password": f"""
        VAR typed = ""
        - (door) Speak.
        {_join_lines('+ [Say $]\n~ typed += "$"', "aeiou")}
        + [Knock]
          {{typed == "uoaeiiouaeua": -> vault}}
          ~ typed = ""
        - -> door
    """,
    "long friendship": f"""
        VAR trust = 0
        {_create_scenes(40, lambda _: ["* [Help]\n~ trust++", "* [Shrug]", "* [Lie]\n~ trust--"])}
        - {{trust >= 39: -> vault}}
        -> END
    """,
    "twenty clues": f"""
        {_join_lines("VAR clue$ = false", range(20))}
        {_create_scenes(20, lambda n: [f"* [Look]\n~ clue{n} = true", "* [Wait]", "* [Leave]"])}
        - {{has_all(): -> vault}}
        -> END
        === function has_all
        ~ return {" && ".join(f"clue{number}" for number in range(20))}
    """,
    "mine and shop": """
        VAR gold = 0
        VAR energy = 3
        -> town
        === town
        + [Mine] -> mine
        + [Shop] -> shop
        + [Sleep]
          ~ energy = 3
          -> town
        + [Gamble]
          ~ gold = 0
          -> town
        === mine
        + {energy > 0} [Dig]
          ~ energy--
          ~ gold += 2
          -> mine
        + [Leave] -> town
        === shop
        + {can_pay(3)} [Bread]
          ~ gold -= 3
          -> shop
        + {can_pay(400)} [Key] -> vault
        + [Leave] -> town
        === function can_pay(price)
        ~ return gold >= price
    """,
    "grid": """
        VAR x = 0
        VAR y = 0
        - (field)
        + [North]
          ~ y++
        + [South]
          ~ y--
        + [East]
          ~ x += 3
        + [West]
          ~ x -= 7
        + [Dig]
          {x == 137 && y == -52: -> vault}
        - -> field
    """,
    "two rolls": f"""
        {_create_scenes(20, lambda _: ["* [On]", "* [Off] -> END"])}
        - ~ temp luck = RANDOM(1, 70)
        * [Again]
        - {{luck == 7 && RANDOM(1, 60) == 3: -> vault}}
        -> END
    """,
    "divisor": """
        VAR guests = 1
        VAR cakes = 0
        - (party)
        + [Invite]
          ~ guests += 2
        + [Bake]
          ~ cakes += 5
        + [Start over]
          ~ guests = 1
          ~ cakes = 0
        + [Share] Each gets {100 / (guests * 3 - cakes - 274)}.
        - -> party
    """,
    "visit counts": """
        - (yard)
        + (well) [Draw water]
        + (bell) [Ring the bell]
        + (gate) [Open the gate]
        + [Leave] -> END
        + {well > 60 && bell == 25 && not gate} [Climb down] -> vault
        - -> yard
    """,
    "number code": f"""
        -> keypad(0, 0)
        === keypad(code, length)
        {{length == 7: {{code == 7319482: -> vault | -> END}}}}
        {_join_lines("+ [$] -> keypad(code * 10 + $, length + 1)", range(10))}
    """,
    "jugs": """
        VAR small = 0
        VAR large = 0
        - (spring)
        + [Fill the small jug]
          ~ small = 17
        + [Fill the large jug]
          ~ large = 29
        + [Empty the small jug]
          ~ small = 0
        + [Empty the large jug]
          ~ large = 0
        + [Pour into the large jug]
          ~ temp amount = MIN(small, 29 - large)
          ~ small -= amount
          ~ large += amount
        + {large == 23} [Weigh it] -> vault
        - -> spring
    """,
    "resetting maze": "-> hall0\n"
    + "\n".join(
        f"=== hall{number}\n"
        + "\n".join(
            f"+ [Door {door}] -> {f'hall{number + 1}' if door == number * number % 5 else 'hall0'}"
            for door in range(5)
        )
        for number in range(40)
    )
    + "\n=== hall40\n-> vault",
    "steady nerves": f"""
        VAR mistakes = 0
        {_create_scenes(30, lambda _: ["* [Red]", "* [Blue]\n~ mistakes++", "* [Green]\n~ mistakes += 2"])}
        - {{not mistakes: -> vault}}
        -> END
    """,
    "pilgrimage": f"""
        - (crossroads)
        {_join_lines("+ (shrine$) [Shrine $]", range(9))}
        + [Pray]
          {{{_join_terms("shrine$", range(9))} && {_IN_PILGRIM_ORDER}: -> vault}}
        - -> crossroads
    """,
    "oracle": f"""
        EXTERNAL ask_oracle()
        VAR omens = 0
        {_create_scenes(12, lambda _: ["* [On]", "* [Back] -> END"])}
        - (temple)
        + [Ask]
          {{ask_oracle() == 613:
            ~ omens++
          }}
        + [Leave] -> END
        - {{omens == 3: -> vault}}
        -> temple
    """,
    "forgotten key": f"""
        VAR key = 0
        {_join_lines("* [Take key $]\n~ key = $", range(1, 13))}
        {_create_scenes(300, lambda _: ["* [Walk]", "* [Run]", "* [Turn back] -> END"])}
        - {{key == 7: -> vault}}
        -> END
    """,
    "calendar": """
        VAR hour = 0
        VAR day = 1
        VAR month = 1
        - (cottage)
        + [Read] -> pass_time(1) ->
        + [Sleep] -> pass_time(8) ->
        + [Retire] -> END
        + [Look at the sky]
          {month == 4 && day == 17 && hour == 3: -> vault}
        - -> cottage
        === pass_time(hours)
        ~ hour += hours
        {hour >= 24:
          ~ hour -= 24
          ~ day++
        }
        {day > 30:
          ~ day = 1
          ~ month++
        }
        ->->
    """,
    "crafting": f"""
        {_join_lines("VAR metal$ = 0", range(6))}
        - (forge)
        + [Mine]
          ~ metal0++
        {"\n".join(f"+ {{metal{n} >= 3}} [Refine]\n~ metal{n} -= 3\n~ metal{n + 1}++" for n in range(5))}
        {_join_lines("+ {metal$} [Sell]\n~ metal$ = 0", range(6))}
        + {{metal5 >= 2}} [Cast the key] -> vault
        - -> forge
    """,
    "lights out": f"""
        LIST lamps = {", ".join(f"lamp{number}" for number in range(1, 15))}
        - (panel)
        {_join_lines("+ [Switch $]\n~ toggle($ - 1)\n~ toggle($)\n~ toggle($ + 3)", range(1, 15))}
        - {{lamps == (lamp1, lamp3, lamp4, lamp7, lamp9, lamp10, lamp13): -> vault}}
        -> panel
        === function toggle(number)
        ~ temp lamp = lamps(number)
        ~ lamps = lamps + lamp - (lamps ^ lamp)
    """,
    "lucky streak": """
        VAR streak = 0
        - (table)
        + [Roll]
          {RANDOM(1, 6) == 6:
            ~ streak++
          - else:
            ~ streak = 0
          }
        + [Drink]
          ~ streak = 0
        + [Go home] -> END
        - {streak == 7: -> vault}
        -> table
    """,
    "flag from a quiz": f"""
        VAR score = 0
        VAR is_honoured = false
        {_create_scenes(25, lambda _: ["* [Right]\n~ score++", "* [Wrong]", "* [Pass]", "* [Guess]"])}
        - ~ is_honoured = score == 25
        {_create_scenes(15, lambda _: ["* [Stay]", "* [Leave] -> END"])}
        - {{is_honoured: -> vault}}
        -> END
    """,
    "three factions": f"""
        VAR guild = 0
        VAR crown = 0
        VAR church = 0
        {_create_scenes(45, lambda n: [f"* [Side]\n~ {a} += {n % 3 + 2}\n~ {b}--" for a, b in _RIVALS])}
        - {{guild == 61: {{crown == 9: {{church == 20: -> vault}}}}}}
        -> END
    """,
    "spell words": f"""
        VAR first = ""
        VAR second = ""
        VAR third = ""
        VAR fourth = ""
        -> circle
        === circle
        {_join_lines('+ [Say $] -> say("$")', _SPELL_WORDS)}
        === say(word)
        ~ first = second
        ~ second = third
        ~ third = fourth
        ~ fourth = word
        {{"{{first}} {{second}} {{third}} {{fourth}}" == "moss ember tide ash": -> vault}}
        -> circle
    """,
    "patient fisher": """
        VAR casts = 0
        - (pier)
        + [Cast]
          ~ casts++
        + [Mend the net]
          ~ casts = MAX(casts - 5, 0)
        + [Go home] -> END
        - {casts % 1000 == 999 && casts > 2000: -> vault}
        -> pier
    """,
}

PLANTED_ERROR_SOURCES = {name: f"VAR zero = 0\n{source}{_VAULT}" for name, source in _SOURCES.items()}
PLANTED_ERROR_HOSTS = {"oracle": "[externals]\nask_oracle = { min = 1, max = 1000 }\n"}
"""The host file of each story that has one."""

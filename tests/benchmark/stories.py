"""Stories of any size for the benchmark, and edits of them."""

import random
import re

_SCENES_PER_MB = 282
_COUNTERS = 20
_SYLLABLES = [consonant + vowel for consonant in "bdfghklmprsw" for vowel in "aeiou"]
_OPENING = """\
LIST Pack = (rope), lamp, key, coin, chart, flint
-> scene_0
=== function raise(ref counter, amount)
~ counter = (counter + amount) % 10
=== rest
You rest {&a while|by the road|until dark}.
->->
"""
_SCENE = """\
=== scene_$number
$prose
{$counter > 4: $words|$words} $prose # $words
$prose {$words|$words|$words}
* [$words] $prose
  ~ raise($counter, 3)
  $prose
  * * $words[.], $prose
  * * {Pack ? $item} [$words] $prose
      ~ Pack -= $item
  + + [$words] $prose <>
  - - $prose
+ {$counter < 8} $words [$words] $prose
  ~ Pack += $item
  -> rest ->
+ (onward) [$words] $prose
  ~ $counter = RANDOM(0, 9)
- $prose {onward: $words}
+ [$words] -> $scene
+ [$words] $prose -> $scene
+ [$words] -> $next
"""


def generate_source(megabytes):
    """Return source whose scenes divert to random scenes, so that random walks cover all of it."""
    rng, count = random.Random(1), round(megabytes * _SCENES_PER_MB)
    vocabulary = ["".join(rng.choices(_SYLLABLES, k=3)) for _ in range(5000)]
    placeholders = {
        "number": lambda: str(number),
        "prose": lambda: " ".join(rng.choices(vocabulary, k=rng.randint(5, 14))).capitalize() + ".",
        "words": lambda: " ".join(rng.choices(vocabulary, k=3)),
        "counter": lambda: f"counter_{rng.randrange(_COUNTERS)}",
        "item": lambda: rng.choice(["rope", "lamp", "key", "coin", "chart", "flint"]),
        "scene": lambda: f"scene_{rng.randrange(count)}",
        "next": lambda: f"scene_{(number + 1) % count}",
    }
    source = [*(f"VAR counter_{index} = 0\n" for index in range(_COUNTERS)), _OPENING]
    for number in range(count):  # noqa: B007 - `placeholders` reads it
        source.append(re.sub(r"\$([a-z]+)", lambda match: placeholders[match[1]](), _SCENE))
    return "".join(source)


def repeat_knots(source, times):
    """Return `source` followed by `times - 1` renamed copies of its knots."""
    knots = source[re.search(r"^\s*==", source, re.MULTILINE).start() :]
    names = "|".join(re.findall(r"^\s*==+ *(?:function +)?(\w+)", knots, re.MULTILINE))
    return "\n".join([source, *(re.sub(rf"\b({names})\b", rf"\1_{n}", knots) for n in range(1, times))])


def apply_generated_edits(source):
    """Add a line to each knot of `source`, rename the last knot, and change 5% of the long words."""
    *_, last = re.findall(r"^\s*==+ *(\w+)", source, re.MULTILINE)
    source = re.sub(r"^(\s*==(?!.*function).*\n)", r"\1Time passes.\n", source, flags=re.MULTILINE)
    rng = random.Random(1)

    def reword_match(match):
        return match[0] + "s" if rng.random() < 0.05 else match[0]

    lines = [
        line if re.search(r"[{}(=~>]|^\s*-.*:", line) else re.sub(r"\b[a-z]{6,}\b", reword_match, line)
        for line in source.splitlines()
    ]
    return re.sub(rf"\b{last}\b", "final_scene", "\n".join(lines))

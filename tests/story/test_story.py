"""Static properties of a `Story`: knots, tags, paths, source locations and identity."""

import pickle

import pytest
from support.stories import compile_story

from inkterm import InkError, Story
from inkterm.story_format.container import get_knot_path

SOURCE = """\
    # title: The Well
    # author: Anon
    -> well(1)
    === well(depth)
    # damp
    Down. # not the knot's
    - (rope) -> floor
    = floor
    # dark
    -> END
    === function echo()
    ~ return 1
"""


def test_knots_lists_each_knot_before_its_stitches():
    assert compile_story(SOURCE).knots == ("well", "well.floor", "echo")


def test_leading_tags_are_read_statically():
    story = compile_story(SOURCE)
    assert story.tags == ("title: The Well", "author: Anon")
    assert [story.tags_at(knot) for knot in story.knots] == [("damp",), ("dark",), ()]
    with pytest.raises(InkError, match="no knot or stitch called 'roof'"):
        story.tags_at("roof")


def test_legacy_tags_are_read_statically():
    story = Story.from_json('{"inkVersion":20,"root":[[{"#":"a"},"\\n",{"#":"b"},"^x",{"#":"c"},null],null]}')
    assert story.tags == ("a", "b")


def test_find_resolves_absolute_and_relative_paths():
    well = compile_story(SOURCE).root.find_container("well")
    assert well.find_container(".^.floor") is well.find_container("well.floor")
    assert well.find_container(".^.^.echo").path == "echo"
    assert well.find_container("well.99") is well.find_container(".^.^.^") is None


def test_path_maps_to_knot_path_and_source_location():
    assert get_knot_path("well.floor.0") == "well.floor"
    assert compile_story(SOURCE).get_source_location("well.floor.0") == ("story.ink", 9)


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("0.c-1", ""),
        ("global decl.2", ""),
        ("well.0.c-1", "well"),
        ("well.g-0", "well"),
        ("2nd.floor.b.3", "2nd.floor"),
    ],
)
def test_knot_path_excludes_generated_names(path, expected):
    assert get_knot_path(path) == expected


def test_identity_depends_only_on_compiled_content():
    assert compile_story(SOURCE).identity == compile_story(SOURCE + "    // A remark.").identity
    assert compile_story(SOURCE).identity != compile_story(SOURCE.replace("Down", "Up")).identity


def test_source_details_survive_pickling():
    source = "-> camp\n== camp\n* (watch) [Stand watch] Cold.\n* [Sleep]\n- {watch} -> END"
    story = pickle.loads(pickle.dumps(compile_story(source)))
    assert story.choice_labels == {"camp.0.c-0": "watch"}
    assert (story.get_source_text("story.ink"), story.get_source_text("other.ink")) == (source, None)
    assert story.get_source_runs(story.root.find_container("camp.0.c-0")) == {0: ("story.ink", 3)}

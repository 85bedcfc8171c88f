"""Pictures load only from the story's own directory or archive, and within the limits."""

import base64
import io
import pickle

import pytest
from PIL import Image
from support.exports import build_script, write_archive, write_directory

from inkterm import Story, limits
from inkterm.story import AssetError
from inkterm.story.pictures import load_picture

RED, BLUE = (255, 0, 0, 255), (0, 0, 255, 255)
EXPORT = {"index.html": '<script src="story.js"></script>', "story.js": build_script("Gulls.")}


def encode_picture(color, size=(8, 4), image_format="PNG"):
    Image.new("RGBA", size, color).save(file := io.BytesIO(), image_format)
    return file.getvalue()


def get_color(story, *sources):
    return load_picture(story, sources, (100, 100)).getpixel((0, 0))


@pytest.mark.parametrize("write_files", [write_directory, write_archive])
@pytest.mark.parametrize(
    "source",
    [
        "art/Old door.png",
        "./ART\\old door.PNG",
        "/art/Old%20door.png?v=1",
        "x/../art/Old door.png",
        "Old door",
    ],
)
def test_picture_is_found_as_authors_name_it(tmp_path, write_files, source):
    path = write_files(tmp_path / "game", EXPORT | {"art/Old door.png": encode_picture(RED)})
    assert get_color(pickle.loads(pickle.dumps(Story.from_file(path))), source) == RED


def test_calico_prefers_its_image_directory(tmp_path):
    files = {"index.html": '<script src="calico.js"></script>' + EXPORT["index.html"], "calico.js": ""}
    pictures = {"door.png": encode_picture(BLUE), "images/door.png": encode_picture(RED)}
    story = Story.from_file(write_directory(tmp_path, EXPORT | files | pictures))
    assert (get_color(story, "door"), get_color(story, "./door")) == (RED, BLUE)


def test_data_uri_layers_are_composited_and_scaled_down(tmp_path):
    story = Story.from_file(write_directory(tmp_path, EXPORT))
    sources = [
        "data:image/png;base64," + base64.b64encode(encode_picture(color)).decode()
        for color in (BLUE, RED, (0, 0, 0, 0))
    ]
    assert (get_color(story, *sources), load_picture(story, sources, (4, 4)).size) == (RED, (4, 2))


def test_picture_outside_story_directory_is_not_read(tmp_path):
    private_path = write_directory(tmp_path / "game-private", {"a.png": encode_picture(RED)}) / "a.png"
    directory = write_directory(tmp_path / "game", EXPORT | {"own.png": encode_picture(BLUE)})
    (directory / "link.png").symlink_to(private_path)
    (directory / "linked").symlink_to(private_path.parent)
    (directory / "alias.png").symlink_to("own.png")
    story = Story.from_file(directory)
    assert get_color(story, "alias.png") == BLUE
    relative_sources = ["../game-private/a.png", "%2e%2e/game-private/a.png", "..\\game-private\\a.png"]
    for source in (
        *relative_sources,
        str(private_path),
        private_path.as_uri(),
        "link.png",
        "LINKED/a.png",
        "\0",
    ):
        with pytest.raises(AssetError, match="not a file in the story's directory"):
            get_color(story, source)


@pytest.mark.parametrize(
    "data",
    [b"", encode_picture(RED)[:45], encode_picture(RED, image_format="TIFF")],
    ids=["empty", "cut", "TIFF"],
)
def test_damaged_or_unsupported_picture_is_rejected(tmp_path, data):
    with pytest.raises(AssetError, match=r"a\.png is damaged"):
        get_color(Story.from_file(write_directory(tmp_path, EXPORT | {"a.png": data})), "a.png")


def test_pixel_limit_is_checked_before_decoding(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PICTURE_PIXELS", 31)
    story = Story.from_file(write_directory(tmp_path, EXPORT | {"header.png": encode_picture(RED)[:45]}))
    with pytest.raises(AssetError, match="over the limit of 31 pixels"):
        get_color(story, "header.png")

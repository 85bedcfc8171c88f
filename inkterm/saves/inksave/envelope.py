"""The envelope of a save file: magic number, version, checksum and msgpack body. See docs/save-format.md."""

import struct
import zlib
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from inkterm import limits
from inkterm.errors import DamagedSaveError, SaveError, StoryFileError
from inkterm.files import SAVE_MAGIC
from inkterm.saves.decode_errors import DecodeError, translate_decode_errors
from inkterm.saves.garbage_collection import pause_garbage_collection
from inkterm.saves.inksave.format_1 import Format1Converter
from inkterm.saves.inksave.reader import ChapterReader
from inkterm.saves.inksave.schema import Body, Chapter, TreeBody, decompress_data, pack_data, unpack_data
from inkterm.saves.inksave.writer import pack_chapter
from inkterm.saves.long_strings import LongString
from inkterm.saves.nodes import Node
from inkterm.saves.record import GameRecord, SaveSummary, StoredStory
from inkterm.saves.tree_record import EncodedChapter, Segment, TreeRecord
from inkterm.story import Story

FORMAT_VERSION = 2
_HEADER = struct.Struct(">8sHI")
_BYTES_PER_RUNNER_ENTRY = 32


class _CompressedStory(NamedTuple):
    identity: str
    compressed_json: bytes

    def decode_story(self) -> Story:
        return decode_story(self)


@pause_garbage_collection()
def encode_save(record: GameRecord) -> bytes:
    """Return the file contents for `record`. Only segments without a valid cached encoding are encoded."""
    # A save that exceeds a reader's limit must never replace a readable one.
    if (node_count := record.tree.node_count) > limits.SAVE_TURNS:
        raise _create_limit_error(f"it has {node_count:,} turns", f"{limits.SAVE_TURNS:,}")
    chapters, summary = list(_iter_encoded_chapters(record.tree)), record.summary
    # The entries that change at every turn are last, so that successive saves share a long prefix.
    body = pack_data(
        {
            "story": record.stored_story.compressed_json,
            "story_identity": summary.story_identity,
            "seed": record.seed,
            "chapters": [chapter.compressed_data for chapter in chapters],
            "tree": _encode_tree(record.tree),
            "turn": summary.turn,
            "tracking": record.pinned_turn_number is None,
            "place": summary.knot_path,
            "last_line": summary.last_line,
            "saved_at": summary.saved_at,
        }
    )
    if (decoded_size := sum(chapter.decoded_size for chapter in chapters)) > limits.SAVE_BYTES:
        raise _create_limit_error(f"it has {decoded_size:,} bytes uncompressed", f"{limits.SAVE_BYTES:,}")
    if (file_size := _HEADER.size + len(body)) > limits.FILE_BYTES:
        raise _create_limit_error(f"its file would have {file_size:,} bytes", f"{limits.FILE_BYTES:,}")
    return _HEADER.pack(SAVE_MAGIC, FORMAT_VERSION, _compute_checksum(FORMAT_VERSION, body)) + body


def _create_limit_error(cause: str, limit: str) -> SaveError:
    return SaveError(
        f"The game cannot be saved: {cause}, over the limit of {limit}."
        " Rewind and cut the later turns, and delete the branches that you do not need."
    )


def _encode_tree(tree: TreeRecord) -> dict[str, object]:
    return {
        "keep_branches": tree.keep_branches,
        "head": tree.head.id,
        "branches": list(tree.leaves),
        "leaves": [leaf.id for leaf in tree.leaves.values()],
        "names": list(tree.names.items()),
        "next_branch": tree.next_branch_id,
        "undo": [node.id for node in tree.undo_stack],
        "redo": [node.id for node in tree.redo_stack],
    }


def _iter_encoded_chapters(tree: TreeRecord) -> Iterator[EncodedChapter]:
    """Yield the chapters of each segment, and cache them in the segment."""
    strings: dict[LongString, int] = {}
    for segment in tree.segments:
        chapters, string_count = segment.chapters, len(strings)
        if not chapters or not all(_append_strings(strings, chapter) for chapter in chapters):
            while len(strings) > string_count:
                strings.popitem()
            chapters = segment.chapters = tuple(_encode_nodes(segment.nodes, strings))
        yield from chapters


def _append_strings(strings: dict[LongString, int], chapter: EncodedChapter) -> bool:
    """Add the strings that `chapter` defines. Return whether all its string indices are still correct."""
    if not strings.keys().isdisjoint(chapter.defined_strings):
        return False
    strings.update(zip(chapter.defined_strings, count(len(strings)), strict=False))
    return chapter.string_indices.items() <= strings.items()


def _encode_nodes(nodes: Sequence[Node], strings: dict[LongString, int]) -> Iterator[EncodedChapter]:
    """Yield one chapter for `nodes` or, if it is over the limits, the chapters of each half."""
    packed, defined_strings, string_indices = pack_chapter(nodes, strings)
    if _is_within_limits(packed):
        size = len(packed) + _estimate_runner_table_size(nodes)
        chapter = EncodedChapter(zlib.compress(packed, 1), size, defined_strings, string_indices)
        _append_strings(strings, chapter)
        yield chapter
    elif middle := len(nodes) // 2:
        yield from _encode_nodes(nodes[:middle], strings)
        yield from _encode_nodes(nodes[middle:], strings)
    else:
        raise _create_limit_error(
            f"turn {nodes[0].number:,} is too large",
            f"{limits.SAVE_PART_BYTES:,} bytes or {limits.SAVE_PART_ITEMS:,} items",
        )


def _is_within_limits(packed: bytes) -> bool:
    if len(packed) <= limits.SAVE_PART_BYTES:
        with suppress(DecodeError):
            if len(packed) > limits.SAVE_PART_ITEMS:
                unpack_data(packed, Chapter)
            return True
    return False


def _estimate_runner_table_size(nodes: Sequence[Node]) -> int:
    """Return the bytes that the `Turn.runners` tables take in memory. The file does not store them."""
    tables = {id(node.turn.runners): node.turn.runners for node in nodes}
    return _BYTES_PER_RUNNER_ENTRY * sum(map(len, tables.values()))


@pause_garbage_collection()
def decode_save(data: bytes, save_name: str) -> GameRecord:
    with translate_decode_errors(save_name):
        body = _decode_body(data, save_name)
        tree = _decode_tree(body)
        if not 0 <= body.marked_turn_number <= tree.head.number:
            raise DecodeError(
                f"its marked turn, {body.marked_turn_number}, is outside 0 to {tree.head.number}"
            )
    story = _CompressedStory(body.story_identity, body.compressed_story)
    return GameRecord(
        story, body.seed, tree, None if body.is_tracking else body.marked_turn_number, body.saved_at
    )


def _decode_tree(body: Body) -> TreeRecord:
    # Decoding dominates time and memory, so the total size is checked before any chapter is decoded.
    packed_chapters, total_size = deque[bytes](), 0
    for compressed in body.chapters:
        packed_chapters.append(decompress_data(compressed, limits.SAVE_PART_BYTES))
        _check_total_size(total_size := total_size + len(packed_chapters[-1]))
    reader, converter, segments = ChapterReader(), Format1Converter(), []
    for compressed in body.chapters:
        packed = packed_chapters.popleft()
        is_current = isinstance(body, TreeBody)
        chapter = unpack_data(packed, Chapter) if is_current else converter.convert_chapter(packed)
        segments.append(segment := Segment(reader.read_chapter(chapter)))
        table_size = _estimate_runner_table_size(segment.nodes)
        _check_total_size(total_size := total_size + table_size)
        if is_current:
            size = len(packed) + table_size
            segment.chapters = (
                EncodedChapter(compressed, size, reader.defined_strings, reader.string_indices),
            )
    return reader.build_tree(
        body.tree if isinstance(body, TreeBody) else converter.create_tree_row(), tuple(segments)
    )


def _check_total_size(size: int) -> None:
    if size > limits.SAVE_BYTES:
        raise DecodeError(f"it decompresses past the limit of {limits.SAVE_BYTES >> 20} MB")


def decode_summary(data: bytes, save_name: str) -> SaveSummary:
    with translate_decode_errors(save_name):
        body = _decode_body(data, save_name)
    return SaveSummary(
        body.story_identity, body.marked_turn_number, body.knot_path, body.last_line, body.saved_at
    )


def decode_story(stored_story: StoredStory) -> Story:
    with translate_decode_errors("The save"):
        try:
            story = Story.from_json(decompress_data(stored_story.compressed_json, limits.FILE_BYTES).decode())
        except StoryFileError, UnicodeDecodeError:
            raise DecodeError("its embedded story is not valid story JSON") from None
        if story.identity != stored_story.identity:
            raise DecodeError(f"its embedded story, {story.identity}, does not match its story_identity")
    return story


def _decode_body(data: bytes, save_name: str) -> Body:
    """Verify the header and the checksum of `data`, and return its body."""
    if not data:
        raise DamagedSaveError(f"{save_name} is empty. Load another save.")
    if not data.startswith(SAVE_MAGIC[: len(data)]):
        raise DamagedSaveError(f"{save_name} {_describe_foreign_format(data, save_name)}")
    if len(data) <= _HEADER.size:
        raise DecodeError("it is truncated")
    _, version, checksum = _HEADER.unpack_from(data)
    body = memoryview(data)[_HEADER.size :]
    if checksum != _compute_checksum(version, body):
        raise DecodeError("it is truncated or modified, so its checksum does not match")
    if version == 0:
        raise DecodeError("its format version is 0")
    if version > FORMAT_VERSION:
        raise SaveError(
            f"{save_name} is in save format {version}, and this inkterm reads up to {FORMAT_VERSION}."
            " Update inkterm."
        )
    return unpack_data(body, Body if version == 1 else TreeBody)


def _describe_foreign_format(data: bytes, save_name: str) -> str:
    if b'"inkSaveVersion"' in data:
        return "is a save from inkle's runtime, which contains no story. Pass its story with --from."
    if b'"inkVersion"' in data or save_name.lower().endswith(".ink"):
        return "is a story, not a save. Play it with: inkterm play STORY"
    return "is not an inkterm save, or its header is damaged. Pass a file that inkterm saved."


def _compute_checksum(version: int, body: bytes | memoryview) -> int:
    return zlib.crc32(body, zlib.crc32(version.to_bytes(2)))

"""The structs of format 2 with their wire names, and size-bounded msgpack and zlib decoding."""

import zlib
from collections.abc import Callable, Sized
from contextlib import suppress
from typing import Annotated, Any, Literal, NamedTuple

import msgpack
import msgspec
from msgspec import Meta, field

from inkterm import limits
from inkterm.errors import ErrorCode, SourceLocation
from inkterm.saves.decode_errors import DecodeError
from inkterm.saves.tree_record import MAX_SEGMENT_NODES
from inkterm.values.numbers import INT_MAX, INT_MIN

_MAX_TIMESTAMP = 2.2e11
"""About the year 9000, in seconds since the epoch."""

Int32 = Annotated[int, Meta(ge=INT_MIN, le=INT_MAX)]
Index = Annotated[int, Meta(ge=0, le=INT_MAX)]
FrameIndex = Int32 | None
"""A negative index refers to `Chapter.inherited_frames`, whose first row is -1."""
Timestamp = Annotated[float, Meta(ge=0, le=_MAX_TIMESTAMP)]
Text = str | Index
"""The text itself, or the index of a long string."""
# These are limited to half the int32 range, so that further play cannot overflow them.
VisitCount = Annotated[int, Meta(ge=INT_MIN // 2, le=INT_MAX // 2)]
TurnIndex = Annotated[int, Meta(ge=-1, le=INT_MAX // 2)]


class ListValue(msgspec.Struct, tag="list", array_like=True):
    item_indices: list[Index]
    origins: list[str]


class DivertValue(msgspec.Struct, tag="divert", array_like=True):
    path: str


class ReferenceValue(msgspec.Struct, tag="ref", array_like=True):
    name: str
    depth: Index


class LongStringValue(msgspec.Struct, tag="string", array_like=True):
    index: Index


class StringRow(NamedTuple):
    base_index: Index | None
    pieces: list[str | tuple[Index, Index]]


class CommandRow(NamedTuple):
    """An action other than a choice, or a host operation."""

    kind: Literal["start", "restart", "jump", "switch", "resume", "assign", "call"]
    name: str
    value_indices: list[Index]
    global_names: tuple[str, ...] = ()
    """For "start" and "restart": the globals to which the host assigned the values."""


class DiagnosticRow(NamedTuple):
    code: ErrorCode
    message: str
    values: tuple[tuple[str, str | int | bool], ...]
    """msgspec does not accept a bool as an int."""
    knot_path: str | None
    source_location: SourceLocation | None


class MetadataRow(NamedTuple):
    error: DiagnosticRow | None
    warnings: list[DiagnosticRow]
    external_results: list[tuple[str, Index]]
    host_operations: list[CommandRow]
    fallback_count: Index = 0


class TurnRow(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    id_increment: Int32
    """Its id minus that of the previous row, or minus 0 in the first row."""
    parent_distance: Index
    """Its id minus that of its parent, or 0 at turn 0."""
    runner: str
    action: Index | CommandRow
    lines_index: Index
    choices_index: Index
    contexts_index: Index
    visits_index: Index
    knot_path: str
    turn_index: TurnIndex
    metadata: MetadataRow | None
    keys_index: Index
    value_indices: list[Index]
    reached_at: Timestamp | None


ScalarRow = bool | Int32 | float | str | DivertValue | ReferenceValue | None
ValueRow = ScalarRow | ListValue | LongStringValue


class Chapter(msgspec.Struct):
    """Nodes, and the deduplicated tables that they index."""

    values: list[ValueRow] = field(name="values")
    list_items: list[tuple[str, str, Int32]] = field(name="items")
    name_lists: list[tuple[str, ...]] = field(name="names")
    paths: list[str] = field(name="paths")
    temps: list[tuple[Index, list[Index]]] = field(name="temps")
    frames: list[tuple[Index, Literal[0, 1], Index, FrameIndex]] = field(name="frames")
    visits: list[tuple[Index, list[VisitCount]]] = field(name="visits")
    strings: list[StringRow] = field(name="strings")
    inherited_frames: list[tuple[Index, Index, Index]] = field(name="inherited")
    """The id of a node in an earlier chapter, a choice index, and the distance from its innermost frame."""
    lines: list[tuple[Text, tuple[Text, ...]]] = field(name="lines")
    choices: list[tuple[Text, tuple[Text, ...], tuple[str, str]]] = field(name="choices")
    contexts: list[tuple[FrameIndex, Index, bool]] = field(name="contexts")
    context_lists: list[list[Index]] = field(name="stacks")
    line_lists: list[list[Index]] = field(name="pages")
    choice_lists: list[list[Index]] = field(name="menus")
    key_lists: list[tuple[str, ...]] = field(name="keys")
    turns: Annotated[list[TurnRow], Meta(min_length=1, max_length=MAX_SEGMENT_NODES)] = field(name="turns")


class Body(msgspec.Struct):
    """The entries that all format versions have in the msgpack map that follows the header."""

    story_identity: str = field(name="story_identity")
    marked_turn_number: int = field(name="turn")
    knot_path: str = field(name="place")
    last_line: str = field(name="last_line")
    saved_at: Timestamp = field(name="saved_at")
    is_tracking: bool = field(name="tracking")
    seed: Int32 = field(name="seed")
    compressed_story: bytes = field(name="story")
    chapters: Annotated[list[bytes], Meta(min_length=1)] = field(name="chapters")


BranchId = Annotated[int, Meta(ge=1, le=INT_MAX)]


class TreeRow(msgspec.Struct):
    """Nodes are given by id."""

    keep_branches: bool = field(name="keep_branches")
    head: Index = field(name="head")
    branch_ids: list[BranchId] = field(name="branches")
    leaves: list[Index] = field(name="leaves")
    names: list[tuple[BranchId, Annotated[str, Meta(min_length=1, max_length=limits.NAME_LENGTH)]]] = field(
        name="names"
    )
    next_branch_id: BranchId = field(name="next_branch")
    undo_stack: list[Index] = field(name="undo")
    redo_stack: list[Index] = field(name="redo")


class TreeBody(Body):
    tree: TreeRow = field(name="tree")


def pack_data(data: object, encode_object: Callable[[Any], object] | None = None) -> bytes:
    # msgspec is five times faster, but rejects the unpaired surrogates that ink's strings can contain.
    with suppress(UnicodeEncodeError):
        return msgspec.msgpack.encode(data, enc_hook=encode_object)
    packed: bytes = msgpack.packb(data, default=encode_object, unicode_errors="surrogatepass")
    return packed


def unpack_data[T](data: bytes | memoryview, struct_type: type[T]) -> T:
    try:
        # A decoder preallocates an array's declared length, so first verify that its elements are present.
        unpacker = msgpack.Unpacker(max_buffer_size=len(data) + 1)
        unpacker.feed(data)
        unpacker.skip()
        options = _create_item_limit_options(len(data))
        if not options:
            # msgspec is faster, but it cannot count items or decode unpaired surrogates.
            with suppress(ValueError, RecursionError, msgspec.DecodeError):
                return msgspec.msgpack.decode(data, type=struct_type)
        unpacked = msgpack.unpackb(data, use_list=False, unicode_errors="surrogatepass", **options)
        return msgspec.convert(unpacked, struct_type, builtin_types=(bytes,))
    except (ValueError, msgpack.UnpackException, msgspec.ValidationError) as error:
        raise DecodeError(
            f"its contents are malformed ({str(error)[:200] or type(error).__name__})"
        ) from None


def _create_item_limit_options(data_size: int) -> dict[str, Any]:
    """Return the `unpackb` options that enforce `SAVE_PART_ITEMS`: one byte can decode to seventy."""
    remaining_count = limits.SAVE_PART_ITEMS

    def count_items(collection: Sized) -> Sized:
        nonlocal remaining_count
        if (remaining_count := remaining_count - len(collection)) < 0:
            raise DecodeError(f"a msgpack document is over the limit of {limits.SAVE_PART_ITEMS:,} items")
        return collection

    # An item takes at least one byte, so short data cannot exceed the limit.
    if data_size <= remaining_count:
        return {}
    return {
        "max_array_len": remaining_count,
        "max_map_len": remaining_count,
        "list_hook": count_items,
        "object_hook": count_items,
    }


def decompress_data(data: bytes, max_size: int) -> bytes:
    decompressor = zlib.decompressobj()
    try:
        decompressed = decompressor.decompress(data, max_size + 1)
    except zlib.error:
        raise DecodeError("a zlib stream is malformed") from None
    if len(decompressed) > max_size:
        raise DecodeError(f"a zlib stream decompresses past the limit of {max_size >> 20} MB")
    if not decompressor.eof:
        raise DecodeError("a zlib stream is truncated")
    return decompressed

"""The errors that codecs raise for malformed save data."""

from collections.abc import Iterator
from contextlib import contextmanager

from inkterm.errors import DamagedSaveError


class DecodeError(Exception):
    """Malformed data. The message is only the cause: `translate_decode_errors` adds the save's name."""


def create_damaged_save_error(save_name: str, cause: str) -> DamagedSaveError:
    return DamagedSaveError(f"{save_name} is damaged: {cause}. Load another save.")


@contextmanager
def translate_decode_errors(save_name: str) -> Iterator[None]:
    """Re-raise a `DecodeError` as a `DamagedSaveError` that names `save_name`."""
    try:
        yield
    except DecodeError as error:
        raise create_damaged_save_error(save_name, str(error)) from None

"""Questions about a block of text that NumPy answers from its bytes, without the interpreter lock."""

from collections.abc import Iterator

import numpy as np

from idseval.typedefs import Array

_BYTES_IN_CACHE = 1 << 19
_LINE_FEED = ord("\n")


def _pieces(data: bytes, overlap: int = 0) -> Iterator[Array]:
    values = np.frombuffer(data, np.uint8)
    return (values[at : at + _BYTES_IN_CACHE + overlap] for at in range(0, len(data), _BYTES_IN_CACHE))


def count_byte(data: bytes, character: str) -> int:
    """Like `bytes.count`, but several times faster."""
    return sum(int(np.count_nonzero(piece == ord(character))) for piece in _pieces(data))


def has_even_lines(data: bytes, separator: str, width: int) -> bool:
    """Given that the lines have `width` fields on average, whether each has."""
    seen = 0
    for piece in _pieces(data):
        marks = np.flatnonzero((piece == ord(separator)) | (piece == _LINE_FEED))
        if not (piece.take(marks[(width - 1 - seen) % width :: width]) == _LINE_FEED).all():
            return False
        seen += len(marks)
    return True


def has_padded_numbers(data: bytes, separator: str) -> bool:
    """Whether some field may be a whole number with a leading zero or a plus sign."""
    if b"+" in data or (data[:1] == b"0" and data[1:2].isdigit()):
        return True
    for piece in _pieces(data, overlap=2):
        # Line ends, spaces and quotes all come before the plus sign.
        is_field_start = (piece[:-2] < ord("+")) | (piece[:-2] == ord(separator))
        if (is_field_start & (piece[1:-1] == ord("0")) & (piece[2:] - np.uint8(ord("0")) <= 9)).any():
            return True
    return False


def starts_with_digits(data: bytes) -> bool:
    """Whether each line has a digit in its first place or, as after a quote, in its second."""
    if not (data[:1].isdigit() or data[1:2].isdigit()):
        return False
    for piece in _pieces(data, overlap=2):
        is_other = piece - np.uint8(ord("0")) > 9
        if ((piece[:-2] == _LINE_FEED) & is_other[1:-1] & is_other[2:]).any():
            return False
    return True

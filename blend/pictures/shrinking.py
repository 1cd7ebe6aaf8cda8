"""From a picture file to a JPEG of a size that a screen or a report can take."""

import io
import threading
from typing import BinaryIO, Literal

import numpy as np
from PIL import Image, ImageOps

from blend.workers import CORES

THUMBNAIL, LARGE, FULL = SIZES = 256, 1400, 4096
MAX_BYTES = 300_000_000
MAX_PIXELS = 80_000_000
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF")
_at_once = threading.Semaphore(CORES)
"""Each decoded picture is large, so this bounds the memory."""


class Unshown(Exception):
    """Why a placeholder stands in."""

    def __init__(self, reason: Literal["missing", "damaged", "huge"]) -> None:
        self.reason = reason


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    """A camera may fill only 10 or 12 of the 16 bits."""
    values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0).clip(0)
    top = next((t for t in (1, 255, 1023, 4095, 16383) if values.max() <= t), 65535)
    return Image.fromarray((values * (255 / top)).clip(0, 255).astype(np.uint8))


def jpeg(picture: Image.Image, size: int) -> bytes:
    if picture.mode.startswith(("I", "F")):
        picture = picture.convert("F")
    elif picture.mode not in ("L", "RGB"):
        picture = picture.convert("RGB")
    picture.thumbnail((size, size))
    picture = _in_eight_bits(picture) if picture.mode == "F" else picture
    picture.save(out := io.BytesIO(), "JPEG", quality=88)
    return out.getvalue()


def shrunk(file: BinaryIO, size: int) -> bytes:
    try:
        with _at_once, Image.open(file, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Unshown("huge")
            picture.draft(None, (size, size))
            ImageOps.exif_transpose(picture, in_place=True)
            return jpeg(picture, size)
    except Image.DecompressionBombError as error:
        raise Unshown("huge") from error
    except (OSError, ValueError, SyntaxError, TypeError, EOFError) as error:
        raise Unshown("damaged") from error

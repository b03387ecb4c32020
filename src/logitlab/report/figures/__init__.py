"""Charts. Each is a function of a blank canvas and plain arrays, so that a second process can draw
it with NumPy and Matplotlib alone."""

import io
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from PIL.Image import Image

ACROSS = 3


def render(draw: Callable[..., object], arguments: tuple[Any, ...]) -> bytes:
    """As PNG. Matplotlib loads only now."""
    from logitlab.report.figures.canvas import drawn

    return _png(drawn(draw, arguments))


def sheet(panels: Sequence[bytes]) -> bytes:
    """Several panels in one image."""
    from PIL import Image

    images = [Image.open(io.BytesIO(panel)) for panel in panels]
    rows = [images[at : at + ACROSS] for at in range(0, len(images), ACROSS)]
    tops = np.cumsum([0, *(max(image.height for image in row) for row in rows)]).tolist()
    whole = Image.new("RGB", (images[0].width * len(rows[0]), tops[-1]), "white")
    for top, row in zip(tops, rows, strict=False):
        for at, image in enumerate(row):
            whole.paste(image, (at * image.width, top))
    return _png(whole)


def _png(image: Image) -> bytes:
    from PIL.Image import Quantize

    # A palette makes the page a third of the size.
    image = image.quantize(method=Quantize.FASTOCTREE)
    palette = np.reshape(image.getpalette() or [], (-1, 3))
    palette[np.asarray(image.crop((0, 0, 1, 1))).item()] = (
        255  # the background, which pale fills have tinted
    )
    image.putpalette(palette.ravel().tolist())
    image.save(file := io.BytesIO(), "png", compress_level=2)
    return file.getvalue()

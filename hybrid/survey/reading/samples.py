"""A channel's samples as amplitudes, near range first, however its recorder stored them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.survey.reading.corrections import Samples, first_returns
from hybrid.survey.reading.recording import Beam, Channel, Rows

PLACES, PINGS, COLUMNS = 8, 8, 512  # of the excerpt that shows how a channel is stored
SPECKLE = 0.3  # nepers: the spread that logarithmic samples are scaled to give speckle
MOST_NEPERS = 6.0  # between the darkest and the brightest of them
CLEAR_RISE = 0.8  # in log amplitude; noise alone reaches about half of this


@dataclass(frozen=True)
class Sampler:
    """Reads a channel's samples. `sampler_of` makes one."""

    beam: Beam
    echoes: Rows
    logarithm: tuple[float, float] | None = None  # a bright level, and the nepers in one step
    shows_bed: bool = True  # one whose transmitter is off hears only noise

    def read(self, echoes: Rows, *, pixel_m: float, columns: int) -> Samples:
        """A row for each of `echoes`, from range zero outwards. Beyond its range a row is zero."""
        rows = np.zeros((len(echoes), columns), np.float32)
        windows = echoes[["start", "span", "weight"]].tolist()
        for row, stored, (start, span, weight) in zip(
            rows, _stored(self.beam, echoes), windows, strict=True
        ):
            first, width = round(start / pixel_m), max(round(span / pixel_m), 1)
            if first < columns and len(stored):
                resized = cv2.resize(
                    self._amplitudes(stored)[None], (width, 1), interpolation=cv2.INTER_AREA
                )
                row[first : first + width] = resized[0, : columns - first] * 2.0**-weight
                if first:  # an edge where recording starts would be taken for the bed
                    row[:first] = row[first : first + 8].mean()
        return np.nan_to_num(rows, copy=False, posinf=0, neginf=0)

    def _amplitudes(self, stored: NDArray[Any]) -> Samples:
        values = (stored[::-1] if self.beam.far_first else stored).astype(np.float32)
        if self.logarithm:
            return np.exp(((values - self.logarithm[0]) * self.logarithm[1]).clip(None, 3))
        return np.hypot(*values.T) if values.ndim == 2 else np.abs(values, out=values)


def sampler_of(channel: Channel) -> Sampler:
    """Headers are often wrong or silent on sign, scale and order, so an excerpt decides."""
    beam, count = channel.beam, len(channel.echoes)
    picks = np.linspace(0, count, PLACES, endpoint=False)[:, None] + np.arange(PINGS)
    excerpt = channel.echoes[picks[picks < count].astype(int)]
    sampler = Sampler(beam, channel.echoes)
    if np.dtype(beam.dtype).kind == "u":
        stored = list(_stored(beam, excerpt))
        if beam.bipolar and _is_signed(np.concatenate(stored)):
            sampler = Sampler(beam._replace(dtype=beam.dtype.replace("u", "i")), channel.echoes)
        else:
            sampler = Sampler(beam, channel.echoes, _logarithm(stored))
    turned = replace(sampler, beam=sampler.beam._replace(far_first=not beam.far_first))
    excerpt["start"], excerpt["span"] = 0, COLUMNS
    as_usual, other = (
        np.median(first_returns(each.read(excerpt, pixel_m=1, columns=COLUMNS))[1])
        for each in (sampler, turned)
    )
    # The water column and then the bed make a sharp rise, which is seen from the near end only.
    chosen = turned if other > 1.3 * as_usual + 0.3 else sampler
    return replace(chosen, shows_bed=bool(max(as_usual, other) > CLEAR_RISE))


def _stored(beam: Beam, echoes: Rows) -> Iterator[NDArray[Any]]:
    dtype = np.dtype(beam.dtype)
    with beam.path.open("rb", buffering=0) as file:
        for offset, count in echoes[["offset", "samples"]].tolist():
            file.seek(int(offset))
            yield np.frombuffer(file.read(int(count) * dtype.itemsize), dtype)


def _is_signed(unsigned: NDArray[Any]) -> bool:
    """Read without their sign, samples that swing about zero keep leaping across the scale."""
    half = np.iinfo(unsigned.dtype).max / 2
    as_unsigned, as_signed = (
        np.count_nonzero(np.abs(np.diff(each.astype(np.float64))) > half)
        for each in (unsigned, unsigned.view(unsigned.dtype.str.replace("u", "i")))
    )
    return bool(as_unsigned > max(0.1 * np.count_nonzero(unsigned), 3 * as_signed))


def _logarithm(pings: list[NDArray[Any]]) -> tuple[float, float] | None:
    """Speckle grows with an amplitude. In a fish-finder's logarithm it is one size everywhere."""
    width = min(map(len, pings))
    values = np.array([each[:width] for each in pings], np.float32)
    level = cv2.blur(values[1:] + values[:-1], (9, 1)) / 2
    speckle = np.abs(np.diff(values, axis=0))
    unclipped = (level > 0) & (level < 0.95 * values.max())
    if unclipped.sum() < 1000:
        return None
    level, speckle = level[unclipped], speckle[unclipped]
    darkest, dark, bright, brightest = np.percentile(level, [1, 25, 75, 99])
    low, high = level <= dark, level >= bright
    quiet, loud = speckle[low].mean(), speckle[high].mean()
    contrast = level[high].mean() / level[low].mean()
    if not 0 < loud < min(0.2 * bright, quiet * contrast**0.5) or contrast < 1.3:
        return None
    return float(brightest), float(min(SPECKLE / loud, MOST_NEPERS / (brightest - darkest)))

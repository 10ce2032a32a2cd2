import numpy as np
import pytest

from hybrid.images.picture import Picture
from hybrid.images.quality import fault, is_noise

SPECKLE = np.random.default_rng(0).integers(0, 256, (64, 64), np.uint8)


@pytest.mark.parametrize(
    ("picture", "reason"),
    [
        (Picture(SPECKLE * 0), "all black"),
        (Picture(np.full((64, 64, 3), (200, 30, 30), np.uint8)), "one shade"),
        (Picture(SPECKLE // 32), "too dark"),
        (Picture(SPECKLE[:4]), "too small"),
        (Picture(SPECKLE, SPECKLE < 0), "transparent"),
        (Picture(SPECKLE, SPECKLE == 100), "one shade"),
    ],
)
def test_the_reason_is_given(picture, reason):
    assert reason in fault(picture)


def test_a_small_bright_target_on_a_dark_bed_is_usable():
    pixels = SPECKLE // 32
    pixels[:3, :3] = 200
    assert fault(Picture(pixels)) is None


def test_made_up_noise_is_told_from_speckle_and_from_a_faint_target():
    rng = np.random.default_rng(1)
    normal = rng.normal(120, 30, (203, 301)).clip(0, 255).astype(np.uint8)
    assert is_noise(Picture(normal))
    assert is_noise(Picture(rng.integers(0, 256, (224, 224, 3), np.uint8)))
    assert not is_noise(Picture(rng.rayleigh(50, (224, 224)).clip(0, 255).astype(np.uint8)))
    normal[100:108, 100:108] = 220
    assert not is_noise(Picture(normal))

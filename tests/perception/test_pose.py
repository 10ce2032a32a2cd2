import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hybrid.perception.pose import Pose, standard_pose

signs = st.sampled_from([1, -1])
poses = st.builds(Pose, signs, signs, st.booleans())


@given(st.integers(0, 1000), st.sampled_from([(32, 32), (32, 64), (96, 32)]), poses)
def test_every_flip_and_turn_comes_to_the_same_pixels_and_back(seed, shape, pose):
    picture = np.random.default_rng(seed).integers(256, size=(1, *shape, 1), dtype=np.uint8)
    turned = pose.apply(picture)
    assert np.array_equal(pose.undo(turned), picture)
    standard = [standard_pose(each[0]).apply(each) for each in (picture, turned)]
    assert np.array_equal(*standard)

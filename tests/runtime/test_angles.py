import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime.angles import ANGLES, joint_angles, unit
from runtime.simulation.body import FEET, both, joints_of, mirrored, pose_array, rotation
from runtime.skeleton import BODY

STRAIGHT = both(arm=(0, 0), forearm=(0, 0), thigh=(0, 0), shin=(0, 0))


def posed(**parts):
    return joints_of(pose_array({**STRAIGHT, **parts})[None], FEET)[0]


def bent(xyz):
    """The angles that are not 0, in whole degrees."""
    return {name: angle for name, angle in zip(ANGLES, joint_angles(xyz).round(), strict=True) if angle != 0}


@pytest.mark.parametrize(
    ("parts", "angles"),
    [
        ({}, {}),
        ({"shin": (-70, 0)}, {"right_knee": 70}),
        ({"thigh": (40, 90), "shin": (40, 90)}, {"right_hip": 40}),
        ({"other_arm": (170, 60), "other_forearm": (170, 60)}, {"left_shoulder": 170}),
        ({"arm": (30, 0), "forearm": (130, 0)}, {"right_shoulder": 30, "right_elbow": 100}),
        ({"trunk": (50, 0)}, {"trunk": 50, "left_hip": 50, "right_hip": 50}),
        ({"lie": (90, 0)}, {"trunk": 90}),
    ],
)
def test_each_angle_is_what_the_body_was_bent_by(parts, angles):
    assert bent(posed(**parts)) == angles


@given(seed=st.integers(0, 1000), turn=st.floats(-4, 4), size=st.floats(0.3, 3))
def test_angles_do_not_depend_on_place_size_or_view_and_a_mirror_swaps_the_sides(seed, turn, size):
    xyz = np.random.default_rng(seed).normal(size=(2, 5, len(BODY), 3))
    angles = joint_angles(xyz)
    assert angles.shape == (2, 5, len(ANGLES))
    assert joint_angles(size * xyz @ rotation(1, turn) + (1, 2, 3)) == pytest.approx(angles)
    assert joint_angles(mirrored(xyz)) == pytest.approx(angles[..., [4, 5, 6, 7, 0, 1, 2, 3, 8]])


@pytest.mark.parametrize(
    ("joint", "lost"),
    [
        ("left_ankle", {"left_knee"}),
        ("right_elbow", {"right_elbow", "right_shoulder"}),
        ("left_hip", set(ANGLES) - {"right_knee", "left_elbow", "right_elbow"}),
    ],
)
def test_an_unseen_joint_takes_only_its_own_angles_with_it(joint, lost):
    xyz = posed()
    xyz[BODY.index(joint), 1] = np.nan
    assert set(np.array(ANGLES)[np.isnan(joint_angles(xyz))]) == lost


def test_a_bone_with_no_length_has_no_angle():
    assert np.isnan(joint_angles(np.ones((len(BODY), 3)))).all()


def test_a_vector_without_length_has_no_direction_and_precision_is_kept():
    directions = unit(np.array([[0, 3, -4], [0, 0, 0]], np.float32))
    np.testing.assert_allclose(directions, np.array([[0, 0.6, -0.8], [0, 0, 0]], np.float32), strict=True)

"""Joint angles in degrees. All are 0 for someone who stands straight with the arms down, and none is negative."""

import numpy as np

from runtime.skeleton import BODY, SIDES

ANGLES = (*(f"{side}_{joint}" for side in SIDES for joint in ("knee", "hip", "elbow", "shoulder")), "trunk")
DOWN = (0, -1, 0)

# The middle line of the trunk, since its sides slope: shoulders are wider than hips.
_SPINE = (("left_shoulder", "right_shoulder"), ("left_hip", "right_hip"))


def unit(vectors: np.ndarray) -> np.ndarray:
    """Directions, along the last axis. A vector without length stays zero."""
    lengths = np.sqrt(np.einsum("...i,...i", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-12)[..., None]


def _segment(start: tuple[str, ...], end: tuple[str, ...]) -> np.ndarray:
    """Weights over BODY that give the direction from the middle of some joints to the middle of others."""
    return np.isin(BODY, end) / len(end) - np.isin(BODY, start) / len(start)


def _segments(angle: str) -> tuple[np.ndarray, np.ndarray]:
    """The two segments that an angle lies between. The trunk's first is replaced by DOWN."""
    side, _, joint = angle.rpartition("_")
    if joint == "trunk":
        return _segment(*_SPINE), _segment(*_SPINE)
    parts = ("hip", "knee", "ankle") if joint in ("hip", "knee") else ("shoulder", "elbow", "wrist")
    top, middle, end = ((f"{side}_{part}",) for part in parts)
    if joint == parts[0]:
        return _segment(*_SPINE), _segment(top, middle)
    return _segment(top, middle), _segment(middle, end)


SEGMENTS = np.array([_segments(angle) for angle in ANGLES]).swapaxes(0, 1)  # (2, ANGLES, BODY)
_FIRST, _SECOND = SEGMENTS
JOINTS_USED = (_FIRST != 0) | (_SECOND != 0)  # (ANGLES, BODY): the joints that each angle is measured from


def joint_angles(xyz: np.ndarray) -> np.ndarray:
    """From (..., BODY, 3) joints, y up, to (..., ANGLES) degrees between 0 and 180.

    A knee or an elbow is measured between its two bones, a hip or a shoulder between its bone and the line down
    the middle of the trunk, and the trunk against the vertical. An angle is NaN if one of its joints is NaN, or if
    one of its bones has no length. Joints after those of BODY are ignored.
    """
    body = np.asarray(xyz, float)[..., : len(BODY), :]
    unseen = ~np.isfinite(body).all(axis=-1)
    body = np.where(unseen[..., None], 0, body)
    first = _FIRST @ body  # (..., ANGLES, 3)
    first[..., -1, :] = DOWN
    second = _SECOND @ body
    lengths = np.sqrt((first * first).sum(axis=-1) * (second * second).sum(axis=-1))
    unknown = (unseen @ JOINTS_USED.T) | (lengths < 1e-9)
    cosines = (first * second).sum(axis=-1) / np.where(unknown, np.nan, lengths)
    return np.degrees(np.arccos(cosines.clip(-1, 1)))

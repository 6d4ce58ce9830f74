"""A body performs a motion: its bones point as the skeleton's do, and keep their own lengths."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edge.filming.bodies import JOINT_PARTS, Body
from edge.filming.makehuman import PARENT, PART, PARTS
from edge.filming.meshes import Mesh
from runtime.angles import unit
from runtime.simulation.body import rotation
from runtime.skeleton import BODY, HIPS, SHOULDERS, SIDES

UP = np.array([0.0, 1.0, 0.0])
LIMBS = (("shoulder", "elbow"), ("elbow", "wrist"), ("hip", "knee"), ("knee", "ankle"))
FULL_SHRUG = np.radians(25)  # of the collar bone, with the arm straight up
PLANTED = 0.12  # metres above the floor within which a hand or a foot turns to lie flat on it
EVERY_NTH = 12  # of the vertices is enough to find a body's lowest point


class Performance:
    """`motion` is (frames, BODY, 3) in a skeleton's axes, with no NaN. Its lowest joint is taken to touch the floor.

    `joints` is the truth: (frames, BODY and the nose, 3), over a floor at y = 0.
    """

    def __init__(self, body: Body, motion: np.ndarray) -> None:
        rest = body.pivots[JOINT_PARTS]
        motion = np.array(motion[:, : len(BODY)], float)
        motion[..., 1] -= motion[..., 1].min()
        motion *= _leg_length(rest) / _leg_length(motion)
        turns = _turns(body, motion)  # (frames, PARTS, 3, 3)
        pivots = _chained(body.pivots, turns)
        pivots += _placement(pivots[:, JOINT_PARTS], motion)[:, None]
        shifts = pivots - np.einsum("fpij,pj->fpi", turns, body.pivots)
        # Linear blend skinning as one product: (vertices, PARTS * 4) by (PARTS * 4, 3).
        homogeneous = np.column_stack([body.mesh.vertices, np.ones(len(body.skinning))])
        self._blend = (body.skinning[:, :, None] * homogeneous[:, None]).reshape(len(homogeneous), -1).astype("f4")
        moves = np.concatenate([turns.swapaxes(2, 3), shifts[:, :, None]], axis=2)
        self._moves = moves.reshape(len(motion), -1, 3).astype("f4")
        self._mesh = body.mesh
        lowest = (self._moves[..., 1] @ self._blend[::EVERY_NTH].T).min(axis=1)
        self._lifts = (motion[..., 1].min(axis=1) - lowest)[:, None] * UP
        nose = turns[:, PART["head"]] @ body.nose + shifts[:, PART["head"]]
        self.joints = np.concatenate([pivots[:, JOINT_PARTS], nose[:, None]], axis=1) + self._lifts[:, None]

    def __len__(self) -> int:
        return len(self.joints)

    def mesh(self, frame: int) -> Mesh:
        return replace(self._mesh, vertices=self._blend @ self._moves[frame] + self._lifts[frame])


def body_axes(joints: np.ndarray, pairs: Sequence[list[int]] = (HIPS, SHOULDERS)) -> np.ndarray:
    """(..., 3, 3) whose columns point right (along the pairs of joints), up the spine, and back."""
    up = unit(_spine(joints))
    across = sum(unit(joints[..., right, :] - joints[..., left, :]) for left, right in pairs)
    back = unit(np.cross(across, up))
    return np.stack([np.cross(up, back), up, back], axis=-1)


def least_rotation(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """(..., 3, 3) that turns one direction into another by the shortest way: two reflections."""
    start, end = np.broadcast_arrays(unit(start), unit(end))
    return _reflection(end) @ _reflection(unit(start + end + 1e-9))


def _reflection(normal: np.ndarray) -> np.ndarray:
    return np.eye(3) - 2 * normal[..., :, None] * normal[..., None, :]


def _turns(body: Body, motion: np.ndarray) -> np.ndarray:
    """How each part is turned from rest."""
    rest = body.pivots[JOINT_PARTS]
    turn = _trunk_turns(body, motion)
    for side, outward in zip(SIDES, (-1, 1), strict=True):
        raised = (unit(_bone(motion, side, "shoulder", "elbow")) * unit(_spine(motion))).sum(axis=1)
        shrug = body.shrug * FULL_SHRUG * np.interp(raised, (-0.6, 1), (0, 1))
        turn[f"{side}_collar"] = turn["chest"] @ rotation(2, outward * shrug)
        for top, end in LIMBS:
            carried = turn[PARTS[f"{side}_{top}"][1]]
            aim = least_rotation(carried @ _bone(rest, side, top, end), _bone(motion, side, top, end))
            turn[f"{side}_{top}"] = aim @ carried
        forearm = unit(_bone(motion, side, "elbow", "wrist"))
        flat = unit(forearm + _spine(motion)) * (1, 0, 1)
        hand = forearm + _planted(motion, f"{side}_wrist")[:, None] * (flat - forearm)
        turn[f"{side}_wrist"] = least_rotation(forearm, hand) @ turn[f"{side}_elbow"]
        shin = turn[f"{side}_knee"]
        standing = np.interp(shin[:, 1, 1], (0.3, 0.6), (0, 1))  # a shin that lies down takes its foot with it
        turn[f"{side}_ankle"] = _righted(shin, standing * _planted(motion, f"{side}_ankle"))
    return np.stack([turn[part] for part in PARTS], axis=1)


def _planted(motion: np.ndarray, joint: str) -> np.ndarray:
    """For each frame, 1 where the joint is on the floor and 0 where it is clear of it."""
    return np.interp(motion[:, BODY.index(joint), 1], (PLANTED / 2, PLANTED), (1, 0))


def _trunk_turns(body: Body, motion: np.ndarray) -> dict[str, np.ndarray]:
    rest = body.pivots[JOINT_PARTS]
    hips, shoulders = (body_axes(motion, [pair]) @ body_axes(rest, [pair]).T for pair in (HIPS, SHOULDERS))
    turn = {
        "pelvis": hips @ rotation(0, body.slouch),
        "belly": body_axes(motion) @ body_axes(rest).T,
        "chest": shoulders @ rotation(0, -body.slouch),
    }
    looking = turn["chest"] @ rotation(1, body.gaze[1]) @ rotation(0, body.gaze[0])
    return turn | {"head": _righted(looking, 0.3 * looking[:, 1, 1].clip(0))}


def _righted(turns: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Turned this share of the way back to upright."""
    own_up = turns @ UP
    return least_rotation(own_up, own_up + share[:, None] * (UP - own_up)) @ turns


def _chained(rest: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """(frames, PARTS, 3): where each part's pivot is carried by the parts above it."""
    pivots = np.zeros((len(turns), len(PARTS), 3))
    for part, parent in enumerate(PARENT):
        pivots[:, part] = pivots[:, parent] + turns[:, parent] @ (rest[part] - rest[parent])
    return pivots


def _placement(joints: np.ndarray, motion: np.ndarray) -> np.ndarray:
    """The shift that best keeps still those joints which the motion keeps still, such as planted feet."""
    stillness = 1 / (motion.var(axis=0).sum(axis=1) + 1e-4)
    return np.average(motion - joints, axis=1, weights=stillness)


def _spine(joints: np.ndarray) -> np.ndarray:
    return joints[..., SHOULDERS, :].mean(axis=-2) - joints[..., HIPS, :].mean(axis=-2)


def _bone(joints: np.ndarray, side: str, top: str, end: str) -> np.ndarray:
    return joints[..., BODY.index(f"{side}_{end}"), :] - joints[..., BODY.index(f"{side}_{top}"), :]


def _leg_length(joints: np.ndarray) -> float:
    return sum(float(np.linalg.norm(_bone(joints, "left", *bone), axis=-1).mean()) for bone in LIMBS[2:])

"""From angles to joints.

A pose gives each part two numbers. A limb has (elevation, azimuth) in degrees: elevation 0 hangs down, 90 is level
and 180 is up; azimuth 0 is forward and 90 is outward. Arms turn with the trunk, legs do not. Plain names are the
working (right) side, and `other_` names the left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from runtime.angles import unit
from runtime.skeleton import BODY, HIPS, MIRROR

Pose = Mapping[str, tuple[float, float]]

STANDING: Pose = {
    "trunk": (0, 0),  # lean forward, lean to the working side
    "turn": (0, 0),  # shoulders against hips, and the whole body; positive brings the working side forward
    "lie": (0, 0),  # the whole body tipped on to its front, on to its working side
    "shift": (0, 0),  # metres up, metres forward
    **{f"{side}{part}": angles for side in ("", "other_") for part, angles in
       (("arm", (8, 60)), ("forearm", (12, 20)), ("thigh", (3, 60)), ("shin", (1, 90)))},
}  # fmt: skip
PARTS = tuple(STANDING)
ARM = 0.28
FOREARM = 0.25
THIGH = 0.43
SHIN = 0.40
SPINE = 0.45
SHOULDER_WIDTH = 0.34
HIP_WIDTH = 0.18
SHRUG = 0.05  # metres by which a shoulder rises under a raised arm
LAG = 0.035  # of a repetition, by which one part leads or trails the others
FEET, KNEES, PELVIS, SHOULDER_GIRDLE, ELBOWS, HANDS = (
    (f"left_{joint}", f"right_{joint}") for joint in ("ankle", "knee", "hip", "shoulder", "elbow", "wrist")
)
STANDING_FOOT = ("left_ankle",)


@dataclass(frozen=True)
class Motion:
    """One way of doing a movement: from `rest` through the keys and, if it `returns`, back to rest."""

    keys: Sequence[tuple[float, Pose]]  # relative time to reach it, and how it differs from rest
    seconds: float
    rest: Pose = field(default_factory=dict)
    way_back: float = 1.0  # relative time from the last key to rest
    anchor: Sequence[str] = FEET  # the joints that stay where they are
    alternates: bool = False
    returns: bool = True
    cycles: Sequence[int] = ()  # the keys that each complete a cycle nested in the movement
    continuous: bool = False  # repetitions follow each other with no pause
    support: Sequence[str] = ()  # joints that bear weight too: the body pivots on its anchor to keep them in place
    support_height: float = 0.0  # metres above the anchor
    on_floor: bool = False  # whichever joint is lowest stays on the floor, as in getting down or falling


def there_and_back(rng: np.random.Generator, far: Pose, rest: Pose, seconds: float) -> Motion:
    hold = [(rng.uniform(0.3, 1.5) ** 2, far)] if rng.random() < 0.4 else []
    return Motion([(rng.uniform(0.55, 1.7), far), *hold], seconds, rest)


def both(**parts: tuple[float, float]) -> Pose:
    return {**parts, **other(parts)}


def other(parts: Pose) -> Pose:
    return {f"other_{part}": angles for part, angles in parts.items()}


def reach(hand: Sequence[float] | np.ndarray, elbow_out: float) -> Pose:
    """The arm that puts the hand at (outward, up, forward) metres from between the shoulders."""
    offset = np.array(hand) - (SHOULDER_WIDTH / 2, 0, 0)
    distance = np.clip(np.linalg.norm(offset), 0.08, ARM + FOREARM - 0.002)
    along = unit(offset)
    hint = np.array([elbow_out, elbow_out - 1, 0.25])
    across = unit(hint - along * (hint @ along))
    near = (ARM**2 - FOREARM**2 + distance**2) / (2 * distance)
    elbow = along * near + across * np.sqrt(max(ARM**2 - near**2, 0))
    return {"arm": towards(elbow), "forearm": towards(along * distance - elbow)}


def towards(direction: Sequence[float] | np.ndarray) -> tuple[float, float]:
    """The angles of a limb that points (outward, up, forward)."""
    outward, up, forward = unit(np.asarray(direction))
    return np.degrees(np.arccos(-up)), np.degrees(np.arctan2(outward, forward))


def perform(
    motion: Motion, rate: float, rng: np.random.Generator, variety: float = 1.0
) -> tuple[np.ndarray, list[int]]:
    """One repetition as (frames, BODY, 3), a little different each time, and the frames that end its nested cycles."""
    rest = pose_array(motion.rest)
    keys = np.array([pose_array({**motion.rest, **pose}) for _, pose in motion.keys])
    travel = keys - rest
    whole_turns = np.abs(travel) > 200  # a circle has to close
    scale = rng.normal(1, 0.06 * variety) + rng.normal(0, 0.04 * variety, (1, *rest.shape))
    keys = rest + travel * np.where(whole_turns, 1, scale)
    poses = np.array([rest, *keys, *([rest] if motion.returns else [])])
    shares = np.array([*(share for share, _ in motion.keys), motion.way_back][: len(poses) - 1])
    moments = np.cumsum([0, *(shares * rng.lognormal(0, 0.15 * variety, len(shares)))])
    frames = max(round(motion.seconds * rate * rng.lognormal(0, 0.1 * variety)), 5)
    moments *= frames / moments[-1]
    clock = np.arange(frames + 1.0)[:, None]
    clocks = clock + np.sin(np.pi * clock / frames) * rng.normal(0, LAG * variety, len(PARTS)) * frames / len(shares)
    progress = np.interp(clocks, moments, np.arange(len(poses)))  # (frames, PARTS)
    key = np.minimum(progress.astype(int), len(poses) - 2)
    part = np.arange(len(PARTS))
    share = (0.25 * (progress - key) + 0.75 * ease(progress - key))[..., None]
    angles = poses[key, part] * (1 - share) + poses[key + 1, part] * share
    xyz = joints_of(angles, motion.anchor, motion.support, motion.support_height, motion.on_floor)
    return xyz, [round(moments[index + 1]) for index in motion.cycles]


def repeated(motion: Motion, count: int, rate: float, rng: np.random.Generator) -> np.ndarray:
    """A set with no pauses, changing sides if the motion alternates."""
    repetitions = [perform(motion, rate, rng)[0] for _ in range(count)]
    return np.concatenate([mirrored(xyz) if motion.alternates and n % 2 else xyz for n, xyz in enumerate(repetitions)])


def ease(share: np.ndarray) -> np.ndarray:
    """From 0 to 1, starting and ending at rest."""
    return share * share * (3 - 2 * share)


def mirrored(xyz: np.ndarray) -> np.ndarray:
    return xyz[..., MIRROR, :] * np.array([-1, 1, 1], xyz.dtype)


def joints_of(
    angles: np.ndarray, anchor: Sequence[str], support: Sequence[str] = (), height: float = 0.0, on_floor: bool = False
) -> np.ndarray:
    """(frames, PARTS, 2) to (frames, BODY, 3), for a person who starts at the origin, on the floor, facing -z."""
    part = dict(zip(PARTS, np.radians(angles).transpose(1, 2, 0), strict=True))
    trunk = rotation(0, part["trunk"][0]) @ rotation(2, -part["trunk"][1]) @ rotation(1, -part["turn"][0])
    elevation, azimuth = np.radians(angles[:, -8:]).reshape(-1, 2, 4, 2)[:, ::-1].transpose(3, 0, 1, 2)
    sides = np.array([[-1], [1]])  # left, then right
    level = np.sin(elevation)
    limbs = np.stack([sides * level * np.sin(azimuth), -np.cos(elevation), level * np.cos(azimuth)], -1)
    bones = np.zeros((len(angles), 2, 2, 3, 3))  # frames, sides, arm or leg, its three joints, axes
    bones[:, :, :, 1:] = limbs.reshape(-1, 2, 2, 2, 3) * np.array([[ARM, FOREARM], [THIGH, SHIN]])[..., None]
    bones[:, :, :, 0, 0] = sides * (SHOULDER_WIDTH, HIP_WIDTH) / 2
    bones[:, :, 0, 0, 1] = SPINE + SHRUG * (1 + limbs[:, :, 0, 1]) / 2
    points = bones.cumsum(3)
    points[:, :, 0] = points[:, :, 0] @ trunk.transpose(0, 2, 1)[:, None]
    whole = rotation(0, part["lie"][0]) @ rotation(2, -part["lie"][1])
    xyz = points.reshape(-1, len(BODY), 3) @ whole.transpose(0, 2, 1)
    xyz -= _middle(xyz, anchor)[:, None]
    pitch = 0.0
    if support:
        _, up, forward = _middle(xyz, support).T
        wanted = np.arcsin(np.clip(height / np.hypot(up, forward), -0.9, 0.9))
        pitch = np.sign(forward) * (np.arctan2(up, np.abs(forward)) - wanted)
    xyz = xyz @ (rotation(1, -part["turn"][1]) @ rotation(0, pitch)).transpose(0, 2, 1)
    if on_floor:
        xyz[..., 1] -= xyz[..., 1].min(1, keepdims=True)
    xyz[..., 1:] += angles[:, None, PARTS.index("shift")]
    xyz[..., 2] *= -1  # worked out with z forward
    return grounded(xyz)


def grounded(xyz: np.ndarray) -> np.ndarray:
    """Moved so that the first frame's hips are over the origin and its lowest joint is on the floor."""
    origin = xyz[0, HIPS].mean(0)
    origin[1] = xyz[0, :, 1].min()
    return (xyz - origin).astype(np.float32)


def rotation(axis: int, radians: np.ndarray | float) -> np.ndarray:
    cos = np.cos(radians)
    sin = np.sin(radians)
    first = (axis + 1) % 3
    second = (axis + 2) % 3
    matrix = np.zeros((*np.shape(radians), 3, 3))
    matrix[..., axis, axis] = 1
    matrix[..., first, first] = matrix[..., second, second] = cos
    matrix[..., second, first] = sin
    matrix[..., first, second] = -sin
    return matrix


def pose_array(pose: Pose) -> np.ndarray:
    return np.array([pose.get(part, STANDING[part]) for part in PARTS], float)


def _middle(xyz: np.ndarray, joints: Sequence[str]) -> np.ndarray:
    return xyz[:, [BODY.index(joint) for joint in joints]].mean(1)

"""Movements that are none of a dataset's actions, done by the dataset's own people (outlier exposure).

A network tells a simulated skeleton from a real one by its look alone. So each outlier has the proportions, the stance,
the jitter and the further joints of a real example, and only the movement is new.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist, pdist
from scipy.spatial.transform import Rotation

from edge.data import everyday, negatives
from edge.data.pose_errors import CHILDREN, PARENTS, with_limbs
from edge.data.sequences import RATE, STILL, Clip, PoseSequence, distance, facing_camera
from runtime.actions import SIT_DOWN, SIT_TO_STAND, STAND_UP, WALK
from runtime.angles import unit
from runtime.recognition.step import smoothed
from runtime.recognition.vocabulary import UNKNOWN
from runtime.simulation import legs
from runtime.simulation.body import FEET, joints_of, mirrored, perform, pose_array, rotation
from runtime.simulation.catalogue import MOVEMENTS
from runtime.simulation.postures import pick
from runtime.skeleton import BODY, HIPS, Skeleton

CANDIDATES = 1500
EXAMPLES = 30  # of each action
LONGEST_EXAMPLE = round(8 * RATE)  # frames
# The shares of simulated candidates. The rest are real movements sent another way.
NAMED = 0.3
UNNAMED = 0.3
ONE_OF_THEM = 0.2  # of an action's examples: if so many are nearest to one simulated action, it may be that action
NEAR = 0.6  # of the usual distance between two examples of an action
TURN = (0.6, 1.9)  # radians, by which a real limb is sent another way
STANDING = joints_of(pose_array({})[None], FEET)[0]
UPRIGHT = 0.15  # metres of `distance` from standing
RIDGE = 1e-3  # square metres


def outliers(sequences: Sequence[PoseSequence], skeleton: Skeleton, seed: int) -> list[PoseSequence]:
    """One sequence for each, labelled `unknown`. None of them resembles an action of `sequences`."""
    examples = _examples(sequences, skeleton)
    hosts = [clip for clips in examples.values() for clip in clips]
    rng = np.random.default_rng(seed)
    if skeleton.has_body:
        further = _further_joints(hosts)
        candidates = [_body_outlier(pick(rng, hosts), further, rng) for _ in range(CANDIDATES)]
    else:
        candidates = [_points_outlier(pick(rng, hosts), skeleton.flat, rng) for _ in range(CANDIDATES)]
    examples.pop(UNKNOWN, None)
    return [PoseSequence([replace(clip, label=UNKNOWN)], "") for clip in _unlike(candidates, examples, skeleton)]


def _examples(sequences: Sequence[PoseSequence], skeleton: Skeleton) -> dict[str, list[Clip]]:
    by_label = defaultdict(list)
    for clip in (clip for sequence in sequences for clip in sequence.labelled):
        by_label[str(clip.label)].append(clip)

    def prepared(clip: Clip) -> Clip:
        xyz = clip.xyz[:LONGEST_EXAMPLE]
        return replace(clip, xyz=facing_camera(xyz) if skeleton.has_body else xyz)

    return {label: [*map(prepared, clips[:: len(clips) // EXAMPLES + 1])] for label, clips in by_label.items()}


def _body_outlier(host: Clip, further: np.ndarray, rng: Generator) -> Clip:
    """Its label is the name of the simulated action, if it is one."""
    body, others = np.split(host.xyz, [len(BODY)], 1)
    draw = rng.random()
    if draw < NAMED + UNNAMED:
        name = pick(rng, [*MOVEMENTS, SIT_DOWN, STAND_UP, WALK]) if draw < NAMED else None
        moved = _simulated(name, rng)
        frames = np.pad(np.arange(len(body)), (0, len(moved)), "reflect")[: len(moved)]
        stance = body[0] - STANDING if distance(body[0], STANDING) < UPRIGHT else 0
        moved = moved + stance + (body - smoothed(body))[frames]
        bones = unit(_bones(moved)) * np.linalg.norm(_bones(body[frames]), axis=2, keepdims=True)
    else:
        name = None
        moved = body
        frames = np.arange(len(body))
        bones = _sent_another_way(_bones(body), rng)
    moved = with_limbs(moved.copy(), bones)
    others = others[frames] + _placed(moved, further) - _placed(body[frames], further)
    return Clip(np.concatenate([moved, others], 1).astype(np.float32), name, "uncertain", mirror=host.mirror)


def _simulated(name: str | None, rng: Generator) -> np.ndarray:
    if name == WALK:
        return legs.walk(rng, RATE)
    if name in (SIT_DOWN, STAND_UP):
        return perform(legs.sit_down(rng), RATE, rng)[0][:: 1 if name == SIT_DOWN else -1]
    unnamed = (*negatives.UNKNOWN_MOVEMENTS, everyday.talking, everyday.dancing, everyday.moving_about)
    motion = (MOVEMENTS[name] if name else pick(rng, unnamed))(rng)
    return np.concatenate([perform(motion, RATE, rng)[0] for _ in range(3 if motion.continuous else 1)])


def _sent_another_way(bones: np.ndarray, rng: Generator) -> np.ndarray:
    """The further a limb is from where it began, the more it is turned. One that rests stays as it is."""
    away = np.linalg.norm(unit(bones) - unit(bones[0]), axis=2, keepdims=True).clip(0, 1)
    turns = unit(rng.normal(size=bones.shape[1:])) * rng.uniform(*TURN) * away
    return Rotation.from_rotvec(turns.reshape(-1, 3)).apply(bones.reshape(-1, 3)).reshape(bones.shape)


def _points_outlier(host: Clip, flat: bool, rng: Generator) -> Clip:
    """The simulator has no hands, so the points make their own movement in another direction."""
    body, points = np.split(host.xyz, [len(BODY)], 1)
    turn = rotation(2 if flat else int(rng.integers(3)), pick(rng, [-1, 1]) * rng.uniform(1, np.pi))
    xyz = np.concatenate([body, points[0] + (points - points[0]) @ turn], 1)
    return Clip(xyz.astype(np.float32), None, "uncertain", mirror=host.mirror)


def _unlike(candidates: Sequence[Clip], examples: Mapping[str, Sequence[Clip]], skeleton: Skeleton) -> list[Clip]:
    """A candidate goes if it is nearer to an example than that action's examples usually are to each other.

    A simulated action goes in all its styles if it is the nearest to one of the dataset's: a squat with the arms up
    is far from every example of a squat with the arms down, and is still a squat.
    """
    if skeleton.has_body:
        candidates = [clip for clip in candidates if distance(clip.xyz, clip.xyz[0]).max() > 2 * STILL]
    sides = [lambda xyz: xyz, mirrored] if skeleton.has_body else [lambda xyz: xyz]
    rows = slice(len(BODY)) if skeleton.has_body else skeleton.rows
    ranges = [[_range_of(side(clip.xyz[:, rows]), skeleton) for clip in candidates] for side in sides]
    names = np.array([clip.label or "" for clip in candidates])
    taken = {*examples, *((SIT_DOWN, STAND_UP) if SIT_TO_STAND in examples else ())}
    alike = np.zeros(len(candidates), bool)
    for clips in examples.values() if candidates else ():
        own = [_range_of(clip.xyz[:, rows], skeleton) for clip in clips]
        apart = np.min([cdist(own, each) for each in ranges], 0)  # (examples, candidates)
        alike |= apart.min(0) <= (NEAR * np.median(pdist(own)) if len(own) > 1 else 0)
        if (names != "").any():
            nearest = Counter(names[np.where(names != "", apart, np.inf).argmin(1)].tolist())
            taken |= {name for name, count in nearest.items() if count >= ONE_OF_THEM * len(own)}
    return [clip for clip, is_alike in zip(candidates, alike, strict=True) if not (is_alike or clip.label in taken)]


def _range_of(xyz: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """Where each joint goes, in whatever order, at whatever pace and however often."""
    if skeleton.has_body:
        hips = xyz[:, HIPS].mean(1, keepdims=True)
        xyz = xyz - hips * (1, 0, 1) - hips[0] * (0, 1, 0)
    else:
        xyz = xyz - xyz[0].mean(0)
    return np.concatenate([xyz.min(0), xyz.max(0)]).ravel()


def _further_joints(hosts: Sequence[Clip]) -> np.ndarray:
    """(joints, BODY): the head, hands and feet as sums of the body's joints, by ridge regression."""
    poses = np.concatenate([clip.xyz[::4] for clip in hosts])
    poses = poses - poses[:, HIPS].mean(1, keepdims=True)
    body, others = np.split(poses.transpose(1, 0, 2).reshape(poses.shape[1], -1), [len(BODY)])
    return np.linalg.solve(body @ body.T + RIDGE * len(poses) * np.eye(len(BODY)), body @ others.T).T


def _placed(body: np.ndarray, further: np.ndarray) -> np.ndarray:
    hips = body[:, HIPS].mean(1, keepdims=True)
    return hips + further @ (body - hips)


def _bones(body: np.ndarray) -> np.ndarray:
    return body[:, CHILDREN] - body[:, PARENTS]

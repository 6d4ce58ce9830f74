"""What the picture path makes of a movement: its proportions, its guessed depth and limbs, and a camera that may be
low, tilted, handheld or too near. Sizes are in metres, on a trunk of about half a metre."""

import numpy as np
from numpy.random import Generator

from edge.data.augmentation import LEGS, UNSTEADINESS, smooth_noise, with_glitches, with_holds
from runtime.angles import unit
from runtime.recognition.cleaning import PARENT, on_parents
from runtime.recognition.stand_in import STANDING
from runtime.simulation.body import rotation
from runtime.skeleton import BODY, HIPS, MIRROR, SHOULDERS

CHILDREN = [*PARENT]
PARENTS = [*PARENT.values()]
ELBOWS, WRISTS, KNEES, ANKLES = ([joint, joint + 6] for joint in (1, 2, 4, 5))
ARMS = ELBOWS + WRISTS
# BlazePose's body has a longer trunk, for its limbs, than a depth tracker's.
TRUNK_STRETCH = (0.92, 1.25)
LIMB_LENGTHS = np.array([0.27, 0.245, 0.385, 0.38] * 2)  # of CHILDREN
LEAN = np.array([-0.05, 0.03, -0.07, 0, 0, 0.12] * 2)  # how it errs in depth, against each joint's parent
WITH_DEPTH = 0.2  # of the scenes are from a depth camera, where only hidden joints are guessed


def through_pictures(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    """(frames, BODY, 3), as the pose path would track it from some camera."""
    xyz = _landmarks(xyz, rng)
    xyz -= xyz[0, HIPS].mean(0)
    seen = _from_a_camera(xyz, rng)
    if rng.random() < 0.1:  # a cut
        cut = rng.integers(len(xyz))
        seen[cut:] = (_from_a_camera(xyz, rng) if rng.random() < 0.5 else seen)[cut:] + rng.normal(0, 0.3, 3)
    depth_error = 0.25 if rng.random() < WITH_DEPTH else rng.uniform(0.5, 1.3)
    hips = seen[:, HIPS].mean(1, keepdims=True)
    pose = _with_guessed_far_limbs(seen - hips, rng)
    pose = _with_wrong_depth(pose, rng, depth_error)
    pose = _with_hidden_limbs(pose, rng)
    pose = _with_lapses(pose + _jitter(pose.shape, rng, depth_error), rng)
    xyz = with_glitches(pose + _place(hips, rng, depth_error), rng, rng.exponential(2))
    if rng.random() < 0.08:
        xyz = _with_a_breakdown(xyz, rng)
    if rng.random() < 0.25:
        xyz = with_holds(xyz, rng, joints=0)
    return (xyz * rng.uniform(0.7, 1.15) + (0, 0, 3)).astype(np.float32)


def cropped(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    """The picture ends at the shins, thighs or waist. Near its edge joints are guessed, and further out unseen."""
    xyz = xyz.copy()
    seen = np.ones(xyz.shape[:2], bool)
    lost = int(rng.choice(4, p=(0.25, 0.35, 0.25, 0.15)))
    nearer = smooth_noise(rng, (len(xyz), 1), 60) > rng.uniform(0, 2.5)  # people step towards the camera and back
    guessed = (ANKLES, LEGS, LEGS, LEGS)[lost]
    trunk = xyz[:, SHOULDERS].mean(1, keepdims=True) - xyz[:, HIPS].mean(1, keepdims=True)
    size = np.linalg.norm(trunk[0])
    down = -trunk if rng.random() < 0.5 else np.array([0, -size, 0])
    share = rng.uniform(0.3, 1)
    noise = smooth_noise(rng, xyz.shape, rng.uniform(3, 15)) * rng.uniform(0.02, 0.2) * size
    for joint in sorted(guessed):
        guess = xyz[:, PARENT[joint]] + 0.72 * np.reshape(down, (-1, 3)) + noise[:, joint]
        xyz[:, joint] += share * (guess - xyz[:, joint])
    if lost < 3 and rng.random() < 0.5:
        xyz = _made_up_when_low(xyz, rng)
        lost = int(rng.integers(lost + 1))  # made-up legs are short, so more of them lie in the picture
    seen[:, ANKLES] = ~nearer if lost == 0 else False
    seen[:, KNEES] = True if lost == 0 else ~nearer if lost == 1 else False
    if lost == 3:
        seen[:, WRISTS] = xyz[:, WRISTS, 1] > xyz[:, HIPS, 1] + rng.uniform(-0.2, 0.3) * size
        if rng.random() < 0.5:  # the hips are only carried along
            xyz[:, HIPS] = xyz[:, SHOULDERS].mean(1, keepdims=True) + (xyz[0, HIPS] - xyz[0, SHOULDERS].mean(0))
    return on_parents(xyz, seen)


def _made_up_when_low(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    """Little is left to see of someone who sinks towards the picture's edge, and their limbs are drawn hanging down."""
    heights = xyz[:, HIPS, 1].mean(1)
    sunk = np.percentile(heights, 85) - heights
    is_upright = xyz[:, SHOULDERS, 1].mean(1) - heights > 0.2
    share = np.clip((sunk - rng.uniform(0.05, 0.25)) / 0.12, 0, 1) * is_upright
    limbs = xyz[:, CHILDREN] - xyz[:, PARENTS]
    hanging = unit(rng.normal((0, -1, 0), 0.25, limbs.shape[1:])) * rng.uniform(0.18, 0.35)
    return with_limbs(xyz, limbs + share[:, None, None] * (hanging - limbs))


def without_limbs(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    """Some limbs are out of the picture, or missing from a file, for all or part of the time."""
    gone = np.repeat(rng.random((1, 4)) < 0.35, 3, 1) & (np.arange(len(BODY)) % 3 >= rng.integers(1, 3))
    return on_parents(xyz, ~(gone & (smooth_noise(rng, (len(xyz), 1), 20) > rng.uniform(-2, 1))))


def _landmarks(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    hips = xyz[:, HIPS].mean(1, keepdims=True)
    shoulders = xyz[:, SHOULDERS].mean(1, keepdims=True)
    body = xyz.copy()
    body[:, HIPS] = hips + unit(xyz[:, HIPS] - hips) * rng.uniform(0.085, 0.13)
    across = unit(xyz[:, SHOULDERS] - shoulders) * rng.uniform(0.145, 0.2)
    body[:, SHOULDERS] = hips + (shoulders - hips) * rng.uniform(*TRUNK_STRETCH) + across
    lengths = LIMB_LENGTHS * np.tile(rng.lognormal(0, 0.07, 4), 2) * rng.lognormal(0, 0.04, 8)
    limbs = unit(xyz[:, CHILDREN] - xyz[:, PARENTS]) * lengths[:, None]
    return with_limbs(body, limbs) + rng.normal(0, 0.012, (len(BODY), 3)).astype(np.float32)


def _from_a_camera(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    side = rng.choice([-1, 1])
    yaw = rng.choice(
        [rng.normal(0, 0.25), side * rng.normal(1.5, 0.2), side * rng.uniform(0.3, 1.3), rng.uniform(-3.1, 3.1)]
    )
    pitch = rng.normal(-0.03, 0.16) if rng.random() < 0.8 else rng.uniform(-0.85, 0.5)  # looking down is negative
    return xyz @ (rotation(2, rng.normal(0, 0.06)) @ rotation(0, pitch) @ rotation(1, yaw)).T.astype(np.float32)


def _with_guessed_far_limbs(pose: np.ndarray, rng: Generator) -> np.ndarray:
    """Seen side-on, the far arm and leg follow the near ones, or keep still, or wander."""
    across = unit(pose[:, 6] + pose[:, 9] - pose[:, 0] - pose[:, 3])[:, 2]
    hidden = np.clip((np.abs(across) - 0.65) * 4, 0, 1)[:, None] * np.repeat([across < 0, across > 0], 4, 0).T
    limbs = pose[:, CHILDREN] - pose[:, PARENTS]
    guesses = (np.roll(limbs, 4, 1), limbs[rng.integers(len(limbs))], (STANDING[CHILDREN] - STANDING[PARENTS]))
    guess = guesses[rng.choice(3, p=(0.55, 0.33, 0.12))] + smooth_noise(
        rng, limbs.shape, rng.uniform(2, 10)
    ) * rng.uniform(0.01, 0.09)
    arms = np.clip(rng.uniform(-0.3, 1.2), 0, 1)
    legs = np.clip(rng.uniform(-0.6, 0.6), 0, 1)
    share = hidden * np.array([arms, arms, legs, legs] * 2, np.float32)
    return with_limbs(pose, limbs + share[..., None] * (guess - limbs))


def _with_wrong_depth(pose: np.ndarray, rng: Generator, depth_error: float) -> np.ndarray:
    """Near things look larger. Depth is biased, wanders, and errs with the pose, so its errors repeat with a set."""
    frames = len(pose)
    depth = pose[..., 2].copy()
    if depth_error > 0.3:
        distance = rng.uniform(1.3, 3) ** 1.6
        pose[..., :2] *= (distance / np.maximum(distance + depth, 0.6 * distance))[..., None]
    slant = (
        rng.normal(0, 0.17, 2) + smooth_noise(rng, (frames, 1, 2), rng.uniform(3, 25)) * rng.uniform(0, 0.35) ** 2 * 2
    )
    errors = (
        LEAN * rng.uniform(0, 1.6) + rng.normal(0, 0.04, len(BODY)) * UNSTEADINESS + np.tile(rng.normal(0, 0.035, 6), 2)
    )
    errors = errors + smooth_noise(rng, (frames, len(BODY)), rng.uniform(4, 25)) * rng.uniform(0, 0.04) * UNSTEADINESS
    change = (pose - pose.mean(0)).reshape(frames, -1)
    errors += change @ rng.normal(0, rng.uniform(0, 0.06), (change.shape[1], len(BODY)))
    errors[:, HIPS] *= 0.4
    for child, parent in PARENT.items():
        errors[:, child] += errors[:, parent]
    scale = 1 + depth_error * rng.uniform(-0.4, 0.2)
    pose[..., 2] = depth * scale + depth_error * (errors + (pose[..., :2] * slant).sum(2))
    pose[..., :2] += change.reshape(frames, -1, 3)[..., :2] * rng.normal(-0.05, 0.1, (len(BODY), 1))
    pose[..., 1] += depth * rng.normal(0, 0.1 * depth_error)
    return pose


def _with_hidden_limbs(pose: np.ndarray, rng: Generator) -> np.ndarray:
    """Behind a plate, a bench or the trunk, a limb or a pair is made up."""
    if rng.random() > 0.25:
        return pose
    rows = ([0, 1, 4, 5], [0, 1, 4, 5], [1, 5], [0, 1], [4, 5], [3, 7], [2, 3, 6, 7])[rng.integers(7)]
    limbs = pose[:, CHILDREN] - pose[:, PARENTS]
    guess = limbs[rng.integers(len(limbs))] + rng.normal(0, 0.08, limbs.shape[1:])
    guess = guess + smooth_noise(rng, limbs.shape, rng.uniform(2, 12)) * rng.uniform(0.03, 0.13)
    share = np.clip(smooth_noise(rng, (len(pose), 1, 1), 25) * 0.4 + rng.uniform(0.1, 0.7), 0, 1)
    limbs[:, rows] += (share * (guess - limbs))[:, rows]
    return with_limbs(pose, limbs)


def _jitter(shape: tuple[int, ...], rng: Generator, depth_error: float) -> np.ndarray:
    size = rng.lognormal(np.log(0.006), 0.8) * rng.lognormal(0, 0.4, (len(BODY), 1)) * UNSTEADINESS[:, None]
    noise = smooth_noise(rng, shape, rng.uniform(1.5, 6)) + 0.35 * rng.standard_normal(shape, np.float32)
    return noise * (size * (1, 1, 1 + depth_error)).astype(np.float32)


def _with_lapses(pose: np.ndarray, rng: Generator) -> np.ndarray:
    """For a moment the legs or the sides are exchanged, or the body is a knot."""
    for _ in range(rng.poisson(2.5) if rng.random() < 0.4 else 0):
        start = rng.integers(len(pose))
        frames = slice(start, start + rng.geometric(rng.choice([0.4, 0.2, 0.06])))
        draw = rng.random()
        if draw < 0.35:
            pose[frames, LEGS, :2] = pose[frames][:, np.roll(LEGS, 2), :2]
        elif draw < 0.6:
            pose[frames] = pose[frames][:, MIRROR] * (1, 1, rng.choice([-1, 1]))
        else:
            frames = slice(start, min(frames.stop, start + 8))
            turned = pose[frames] @ rotation(int(rng.integers(3)), rng.normal(0, 0.4))
            pose[frames] = turned * rng.uniform(0.6, 1.05) + rng.normal(0, rng.uniform(0.02, 0.12), pose.shape[1:])
    return pose * np.exp(smooth_noise(rng, (len(pose), 1, 1), 12) * rng.uniform(0, 0.05))


def _with_a_breakdown(xyz: np.ndarray, rng: Generator) -> np.ndarray:
    """As someone comes too near or leaves the picture, the pose jumps to a wrong one for a while. It is no fall."""
    start = rng.integers(len(xyz))
    frames = slice(start, start + rng.integers(4, 25))
    hips = xyz[frames, HIPS].mean(1, keepdims=True)
    turn = rotation(2, rng.normal(0, 0.7)) @ rotation(0, rng.normal(0, 0.5))
    wrong = (xyz[frames] - hips) @ turn * rng.uniform(0.5, 1) + rng.normal((0, -0.2, 0), 0.25)
    xyz[frames] = hips + wrong + smooth_noise(rng, wrong.shape, 3) * rng.uniform(0.03, 0.14)
    return xyz


def _place(hips: np.ndarray, rng: Generator, depth_error: float) -> np.ndarray:
    """Distance is a guess, the camera may sway or follow, and some trackers give no place at all."""
    draw = rng.random()
    frames = len(hips)
    if draw < 0.13:
        return 0 * hips
    place = hips * (1, rng.uniform(0.7, 1.15), rng.uniform(0.2, 1) if depth_error > 0.3 else 1)
    place += (
        smooth_noise(rng, (frames, 1, 3), rng.uniform(5, 30))
        * np.array([0.2, 0.25, 1])
        * rng.uniform(0, 0.14)
        * depth_error
    )
    place += smooth_noise(rng, (frames, 1, 3), 2) * rng.uniform(0, 0.006)
    if draw > 0.78:
        place += smooth_noise(rng, (frames, 1, 3), rng.uniform(4, 25)) * rng.uniform(0.1, 0.48) ** 2
    return place


def with_limbs(body: np.ndarray, limbs: np.ndarray) -> np.ndarray:
    """In place: each limb's bones, (frames, bones, 3), are hung from the trunk."""
    for row, (child, parent) in enumerate(PARENT.items()):
        start = body[:, parent]
        body[:, child] = start + limbs[:, row]
    return body

"""Checks that skeletons are people in metres, with y up and times in seconds.

A wrong unit or axis would otherwise give confident nonsense. The checks refuse what cannot be right, and warn of what
is only unlikely. They never guess: the message says what would fit.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from runtime.angles import unit
from runtime.errors import InputError, log
from runtime.skeleton import BODY, SIDES, Frame
from runtime.sources.options import MAX_RATE, METRES_PER, SECONDS_PER

ENOUGH = 10  # skeletons or time steps on which to judge a source
ENOUGH_NOT_UPRIGHT = 100  # skeletons, about 4 s: anyone may lie down or turn over for less than that
TORSO = 0.48  # metres from hips to shoulders
TORSO_RANGE = (0.08, 1.5)
USUAL_STEP = 1 / 30  # seconds between frames
LONGEST_STEP = 0.6
ALONG = 0.8  # the cosine of the widest angle, 37 degrees, at which a bone still runs along an axis
LEVEL = 0.3  # the sine of the slope up to which a body is lying
SLOPING = 0.1  # and from which it is not flat
STRETCHED_OUT = 0.6  # the length of the mean direction of shin, thigh and trunk: 1 if straight, less if folded up
OFTEN = 0.2  # as a share of the skeletons
ON_THE_FLOOR = 0.15  # metres within which hands and feet that bear weight are level
LINKS = (("ankle", "knee"), ("knee", "hip"), ("hip", "shoulder"))
SHIN, THIGH, TRUNK = range(3)


class PoseCheck:
    """Gathers one source's skeletons until they show its units and axes to be right, and from then on does nothing.

    Its remedies are for a program that makes its own frames. A source with options words them anew in a subclass.
    """

    def __init__(self, name: str, up_is_known: bool = False) -> None:
        self.settled = False
        self._name = name
        self._up_is_known = up_is_known
        self._sample: list[np.ndarray] = []
        self._wanted = ENOUGH
        self._warned = False

    def add(self, joints: Sequence[str], points: np.ndarray) -> None:
        """Take (skeletons, joints, 3) in our units and axes. Raises InputError as soon as they cannot be right."""
        bodies = bodies_of(joints, points)
        bodies = bodies[np.isfinite(_rise(bodies, "hip", "shoulder")[:, 0])]
        self._sample.extend(bodies[:: max(len(bodies) // ENOUGH_NOT_UPRIGHT, 1)])
        if len(self._sample) >= self._wanted:
            self._judge(patient=len(self._sample) < ENOUGH_NOT_UPRIGHT)

    def finish(self) -> None:
        """Judge a source that has ended before there were enough skeletons."""
        if len(self._sample) > 1 and not self._warned:  # one pose is no movement
            self._judge(patient=False)

    def _judge(self, patient: bool) -> None:
        bodies = np.array(self._sample, float)
        self._sample = []
        self._check_size(bodies)
        links = np.array([unit(_rise(bodies, *link)) for link in LINKS])  # (link, body, 3)
        if _share_along(links[[SHIN, TRUNK], :, 1]) > OFTEN / 2:
            self.settled = True
            self._check_handedness(bodies)
        elif patient:
            self._sample = [*bodies]
            self._wanted = len(bodies) + ENOUGH
        else:
            self._wanted = ENOUGH_NOT_UPRIGHT
            self._check_axis(bodies, links)

    def _check_size(self, bodies: np.ndarray) -> None:
        torso = typical_torso(bodies)
        if not TORSO_RANGE[0] <= torso <= TORSO_RANGE[1]:
            remedy = self._units_remedy(torso)
            raise InputError(f"{self._name}: a torso would be {torso:.3g} m long, so the units are wrong; {remedy}")

    def _check_axis(self, bodies: np.ndarray, links: np.ndarray) -> None:
        """Nobody is upright. People do lie down, so only what no exercise explains is refused."""
        up = np.nanmean(links, axis=(0, 1))
        remedy = self._up_remedy(up)
        head_down = (np.nanmean(links[..., 1], axis=0) < -LEVEL).mean()
        upside_down = head_down > 1 - OFTEN and _share_along(-links[[SHIN, TRUNK], :, 1]) > OFTEN
        lying = up[1] < LEVEL and np.linalg.norm(up) > STRETCHED_OUT and not self._up_is_known
        if upside_down and not self._up_is_known:
            raise InputError(f"{self._name}: people are upside down; {remedy}{self._if_they_really_are()}")
        if not self._up_is_known and _stands_on_the_plane_z_0(bodies, links):
            raise InputError(
                f"{self._name}: people lie along z, with their feet at 0; {remedy}{self._if_they_really_are()}"
            )
        leans_down = up[1] < (-ALONG / 2 if self._up_is_known else -SLOPING)
        if not self._warned and (leans_down or (lying and not (up[1] > SLOPING and _is_propped_up(bodies)))):
            log.warning("%s: people are lying down or head down; if they are really upright, %s", self._name, remedy)
            self._warned = True

    def _check_handedness(self, bodies: np.ndarray) -> None:
        """In a mirror image, knees bend backwards and hands stay behind. A poor tracker may give one, seldom both."""
        thigh = unit(_rise(bodies, "knee", "hip"))
        shin = unit(_rise(bodies, "ankle", "knee"))
        bends = (np.cross(shin, thigh) * _rightwards(bodies, "hip")).sum(axis=1)  # the sine of the angle
        ahead = np.cross(unit(_rise(bodies, "hip", "shoulder")), _rightwards(bodies, "shoulder"))
        reaches = (unit(_rise(bodies, "shoulder", "wrist")) * ahead).sum(axis=1)
        if (bends < -0.6).sum() >= ENOUGH + 4 * (bends > 0.6).sum() and np.nansum(reaches) <= 0:
            log.warning("%s: knees bend backwards; if the axes are left-handed, %s", self._name, self._mirror_remedy())

    def _units_remedy(self, torso: float) -> str:
        units = units_of(torso)
        return f"convert the coordinates from {units} to metres" if units else "scale the coordinates to metres"

    def _up_remedy(self, up: np.ndarray) -> str:
        axis = int(np.abs(up).argmax())
        if axis == 1:
            return "negate x and y, so that y points up"
        return f"turn the coordinates so that y points up, as {'-' if up[axis] < 0 else ''}{'xyz'[axis]} does now"

    def _if_they_really_are(self) -> str:
        return ", or begin with them upright"

    def _mirror_remedy(self) -> str:
        return "negate x"


class FrameCheck:
    """Checks a program's own stream of frames as a file's are checked. Make a new one for each stream.

    Once it has seen someone upright, which takes about half a second, a call costs one comparison.
    With `any_points`, the frames need not hold a body, and only their clock is checked.
    """

    SKELETONS_A_SECOND = 25  # at most; so a quick camera or a crowd makes the wait for someone to get up no shorter

    def __init__(self, name: str, any_points: bool = False) -> None:
        self._name = name
        self._poses = PoseCheck(name)
        self._poses.settled = any_points
        self._times: list[float] = []
        self._clock_settled = False
        self._sampled = -math.inf
        self._samples = 0

    def __call__(self, frame: Frame) -> None:
        """Raises InputError, with the remedy, if the units, the vertical axis or the clock cannot be right."""
        if (self._clock_settled and self._poses.settled) or not (frame.people or frame.view):
            return
        if not self._clock_settled:
            self._check_clock(frame.time)
        if frame.view:  # our own skeletons, whose units and axes are right
            return
        if not self._poses.settled and frame.time - self._sampled >= 1 / self.SKELETONS_A_SECOND:
            self._sampled = frame.time
            self._samples += 1
            points = np.asarray([*frame.people.values()][self._samples % len(frame.people)], float)
            if points.shape == (len(frame.joints), 3):  # the recogniser says what is wrong with any other
                unseen = (points == 0).all(axis=1) | ~np.isfinite(points).all(axis=1)
                self._poses.add(frame.joints, np.where(unseen[:, None], np.nan, points)[None])

    def _check_clock(self, time: float) -> None:
        self._times = [*self._times[-ENOUGH:], time]
        if step := _impossible_step(self._times):
            units = _nearest(SECONDS_PER, step, USUAL_STEP, within=10)
            remedy = (
                f"convert the times from {units} to seconds" if units else "give seconds, and 2 frames a second or more"
            )
            raise InputError(f"{self._name}: frames are {step:.3g} s apart; {remedy}")
        if len(self._times) > ENOUGH:
            self._clock_settled = True


def check_clock(name: str, times: Sequence[float] | np.ndarray, tick: float) -> None:
    """Refuse a source whose first times, made seconds by `tick`, are too far apart or too close to be seconds."""
    if len(times) > ENOUGH and not np.diff(times).any():
        raise InputError(f"{name}: its time stands still; mend the times, or give --rate FPS")
    if step := _impossible_step(times):
        units = _nearest(SECONDS_PER, step / tick, USUAL_STEP, within=10)
        remedy = f"give --time-units {units}, or --rate FPS" if units else "give --rate FPS"
        raise InputError(f"{name}: frames would be {step:.3g} s apart, so the times are not as expected; {remedy}")


def _impossible_step(times: Sequence[float] | np.ndarray) -> float | None:
    """The usual time between frames, if no tracker has such a rate."""
    steps = np.diff(times)
    if len(steps) < ENOUGH or not (steps > 0).any():
        return None
    step = typical(steps[steps > 0])
    return None if 0.5 / MAX_RATE <= step <= LONGEST_STEP else step


def bodies_of(joints: Sequence[str], points: np.ndarray) -> np.ndarray:
    """(skeletons, BODY, 3) from (skeletons, joints, 3), with NaN for a joint that is not there."""
    rows = np.array([joints.index(joint) if joint in joints else -1 for joint in BODY])
    return np.where(rows[:, None] < 0, np.nan, points[:, rows])


def typical_torso(bodies: np.ndarray) -> float:
    return typical(np.linalg.norm(_rise(bodies, "hip", "shoulder"), axis=1))


def units_of(torso: float) -> str | None:
    """The units in which a torso has this length, if there are any."""
    return _nearest(METRES_PER, torso, TORSO, within=2)


def middle(bodies: np.ndarray, part: str) -> np.ndarray:
    """Between the left and right joint, or at the one that is seen."""
    left, right = (bodies[:, BODY.index(f"{side}_{part}")].astype(float) for side in SIDES)
    return (np.fmin(left, right) + np.fmax(left, right)) / 2


def typical(values: np.ndarray) -> float:
    """The median of those that are known. np.nanmedian takes ten times as long, and warns when there are none."""
    known = np.sort(values[np.isfinite(values)])
    return float(known[len(known) // 2]) if len(known) else math.nan


def _share_along(cosines: np.ndarray) -> float:
    """From (link, body): the share of the bodies whose links, as far as they are seen, all run along the axis."""
    return float((np.nanmin(cosines, axis=0) > ALONG).mean())


def _stands_on_the_plane_z_0(bodies: np.ndarray, links: np.ndarray) -> bool:
    """That plane is the floor where z is up, as in most labs. Where y is up it holds the camera, or a lab's origin,
    and someone may lie with their feet there; but then their hips rest on the floor, just above y = 0.
    """
    along_z = _share_along(links[[SHIN, TRUNK], :, 2]) > OFTEN
    feet_at_0 = abs(typical(middle(bodies, "ankle")[:, 2])) < ON_THE_FLOOR
    lying = 0 < typical(middle(bodies, "hip")[:, 1]) < ON_THE_FLOOR or _is_propped_up(bodies)
    return along_z and feet_at_0 and not lying


def _is_propped_up(bodies: np.ndarray) -> bool:
    """As in a push-up or a plank: the hands are level with the feet, and the shoulders above both."""
    hands = typical(_rise(bodies, "ankle", "wrist")[:, 1])
    shoulders = typical(_rise(bodies, "wrist", "shoulder")[:, 1])
    return abs(hands) < ON_THE_FLOOR and shoulders > ON_THE_FLOOR


def _rise(bodies: np.ndarray, lower: str, upper: str) -> np.ndarray:
    return middle(bodies, upper) - middle(bodies, lower)


def _rightwards(bodies: np.ndarray, part: str) -> np.ndarray:
    return unit(bodies[:, BODY.index(f"right_{part}")] - bodies[:, BODY.index(f"left_{part}")])


def _nearest(sizes: Mapping[str, float], measured: float, usual: float, within: float) -> str | None:
    """The unit that brings a measurement nearest to its usual size, if any comes within that factor."""
    ratios = {name: measured * size / usual for name, size in sizes.items()}
    misses = {name: max(ratio, 1 / ratio) for name, ratio in ratios.items() if 1 / within <= ratio <= within}
    return min(misses, key=misses.__getitem__, default=None)

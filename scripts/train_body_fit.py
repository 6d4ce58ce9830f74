"""Train the networks of runtime/vision/body_fit.py. Usage: python -m scripts.train_body_fit FOLDER [--out FILE]

It films drawn people in random poses, runs BlazePose on them, and teaches each network the step from there to the true
joints. FOLDER keeps the pictures' poses and depth, so a second run only trains.
"""

import argparse
import itertools
import pickle
import sys
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from edge.filming.stills import Still, stills
from runtime.angles import SEGMENTS, joint_angles, unit
from runtime.errors import exit_status
from runtime.files import write_by_rename
from runtime.simulation.body import rotation
from runtime.simulation.catalogue import HOLDS, MOVEMENTS
from runtime.vision import body_fit
from runtime.vision.blazepose import BlazePose
from runtime.vision.body_fit import LIMB_JOINTS, OWN, Network, Views
from runtime.vision.depth_reading import MIRRORS, PROBES, SURFACE_FEATURES, measured_scale
from runtime.vision.picture import DepthMap
from runtime.vision.pose import HIPS, INDEX, JOINTS, TORSO

BATCHES, STILLS_EACH = 11, 500  # of filming; the last batch is kept for the test
# Each network is two beside each other: one sees the torso and an arm, and the other the torso and a leg. So a limb is
# measured, and not guessed from what the other limbs usually do meanwhile; and fewer pictures are enough.
ARM = [INDEX[joint] for joint in ("left_shoulder", "left_elbow", "left_wrist", "nose")]
LEG = [INDEX[joint] for joint in ("left_hip", "left_knee", "left_ankle")]
HIDDEN = (256, 128)
COLOUR_COPIES, DEPTH_COPIES = 32, 12  # of each still, with other errors
COLOUR_EPOCHS = 3
DEPTH_EPOCHS = 5
BATCH_SIZE = 256
LEARNING_RATE = 4e-3
WEIGHT_DECAY = 0.5
UNIT = 0.1  # metres, of a network's outputs while it trains
ANGLE_WEIGHT = 0.04  # metres of loss for a radian

ROLL = 0.15  # radians; cameras are not level
BEND, TURN = 0.12, 0.08  # radians by which each bone of a limb and the whole body are turned, in truth and pose alike
FLATTENING = 0.7  # the share of a move in depth that BlazePose sees
SHAPE_NOISE = 0.015  # metres, added to BlazePose's 3-D
GUESS_NOISE = np.array([0.02, 0.02, 0.06])  # metres at most, added to where depth is looked for
WRONG_DISTANCE = 0.15  # a share; depth that is farther off is of something else, and the lifter does not use it


def filmed(folder: Path, seed: int) -> list[Still]:
    path = folder / f"{seed}.pickle"
    if not path.exists():
        with closing(BlazePose()) as estimator:
            endless = stills([*MOVEMENTS.values(), *HOLDS.values()], estimator, np.random.default_rng(seed))
            write_by_rename(path, pickle.dumps([*itertools.islice(endless, STILLS_EACH)]))
    return pickle.loads(path.read_bytes())


def train(folder: Path, out: Path) -> None:
    chosen = [still for seed in range(BATCHES - 1) for still in filmed(folder, seed)]
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    colour = train_colour(chosen, rng)
    networks = {"colour": colour, "depth": train_depth(chosen, colour, rng)}
    layers = {f"{step}_{index}": layer for step, network in networks.items() for index, layer in enumerate(network)}
    np.savez_compressed(out, allow_pickle=False, **{name: layer.astype(np.float16) for name, layer in layers.items()})
    report(filmed(folder, BATCHES - 1), **networks)


def train_colour(chosen: Sequence[Still], rng: Generator) -> Network:
    views = _views_of(chosen)
    truth = np.array([still.truth for still in chosen])
    rows = np.tile(np.arange(len(truth)), COLOUR_COPIES)
    bodies = (_from_hips(truth) @ views.axes.swapaxes(1, 2) / body_fit.size_of(truth))[rows]
    views = _rows_of(views, rows)
    moved = _bent(bodies, rng) - bodies
    roll = rotation(2, rng.normal(0, ROLL, len(rows)))
    flat = views.flat + moved[..., :2] / views.distance(views.shape[..., :2])
    shape = views.shape + moved * (1, 1, FLATTENING) + rng.normal(0, SHAPE_NOISE, bodies.shape)
    start, features = body_fit.pose_features(replace(views, flat=flat @ roll[:, :2, :2], shape=shape @ roll))
    about = np.repeat(np.eye(len(JOINTS)), features.shape[2] // len(JOINTS), axis=0)
    return _trained(features, about, start, (bodies + moved) @ roll, COLOUR_EPOCHS)


def train_depth(chosen: Sequence[Still], colour: Network, rng: Generator) -> Network:
    """It starts from the first network's answers, with noise for its larger errors on people whom it never saw."""
    views = _views_of(chosen)
    noise = np.linspace(0, 1, DEPTH_COPIES)[:, None, None] * GUESS_NOISE * np.ones((len(JOINTS), 1))
    examples = []
    for row, (still, fitted) in enumerate(zip(chosen, body_fit.fit_to_poses(views, colour), strict=True)):
        points = _at_depth(rng.normal(fitted, noise), still.depth)
        if (np.abs(points[:, HIPS, 2] / still.truth[HIPS, 2] - 1).mean(axis=1) < WRONG_DISTANCE).all():
            scale = body_fit.size_of(points)
            features = body_fit.depth_features(_rows_of(views, [row] * DEPTH_COPIES), points, scale, still.depth)
            to_view = views.axes[row].T / scale
            examples.append((features, points @ to_view, still.truth @ to_view))
    features, start, truth = map(np.concatenate, zip(*examples, strict=True))
    probes = np.repeat(PROBES[: len(PROBES) // 2], SURFACE_FEATURES, axis=0)
    joints = np.repeat(np.eye(len(JOINTS)), (features.shape[2] - len(probes)) // len(JOINTS), axis=0)
    return _trained(features, np.concatenate([joints, probes]), start, truth, DEPTH_EPOCHS)


def report(chosen: Sequence[Still], colour: Network, depth: Network) -> None:
    views = _views_of(chosen)
    truth = np.array([still.truth for still in chosen])
    fitted = body_fit.fit_to_poses(views, colour)
    with_depth = [
        body_fit.fit_to_depth(_rows_of(views, [row]), _at_depth(fitted[[row]], still.depth), still.depth, depth)[0]
        for row, still in enumerate(chosen)
    ]
    print(f"Median degrees off at the knee, hip, elbow and shoulder, in {len(chosen)} other pictures")
    for name, found in (("BlazePose", views.shape), ("colour", fitted), ("depth", np.array(with_depth))):
        errors = np.abs(joint_angles(found) - joint_angles(truth))[:, :-1].reshape(-1, 4)
        print(f"{name:<10}", np.nanmedian(errors, axis=0).round(1))


def _trained(features: np.ndarray, about: np.ndarray, start: np.ndarray, truth: np.ndarray, epochs: int) -> Network:
    """A network that leads from `start` to `truth`. `about` is (features, joints): what each feature tells of."""
    inputs = torch.from_numpy(features)
    mean = inputs[::10].mean(dim=(0, 1))
    spread = inputs[::10].std(dim=(0, 1)) + 0.03
    inputs.sub_(mean).div_(spread)
    starts, targets = (_tensor(each.swapaxes(1, 2)) for each in (start, truth))  # joints last, for quick products
    true_angles = _angles(targets)
    layers = [*map(_masked_layer, _masks(about))]
    model = nn.Sequential(*[each for layer in layers for each in (layer, nn.ReLU())][:-1])
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    batches = [rows for _ in range(epochs) for rows in torch.randperm(len(inputs)).split(BATCH_SIZE)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(batches), pct_start=0.1)
    for rows in batches:
        found = starts[rows] + (model(inputs[rows]).flatten(1) @ _TO_JOINTS).unflatten(1, (3, -1))
        loss = ((found - targets[rows]) @ _JOINTS_AND_BONES).abs().mean()
        loss = loss + ANGLE_WEIGHT * (_angles(found) - true_angles[rows]).abs().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    network = [torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy() for layer in layers]
    network[0][:-1] /= spread.numpy()[:, None]  # fold in the scaling of the inputs, and then of the outputs
    network[0][-1] -= mean.numpy() @ network[0][:-1]
    network[-1] *= UNIT
    return network


def _masks(about: np.ndarray) -> list[np.ndarray]:
    """For each layer, (outputs, inputs): which weights there are, with the arm's network and the leg's kept apart."""
    sees = [~np.delete(about, [*limb, *TORSO], axis=1).any(axis=1) for limb in (ARM, LEG)]
    hidden = [np.repeat(np.eye(2), width // 2, axis=1) for width in HIDDEN]
    gives = [np.repeat(np.isin(OWN, limb), 3) for limb in (ARM, LEG)]
    return [outputs.T @ inputs for inputs, outputs in itertools.pairwise([np.array(sees), *hidden, np.array(gives)])]


def _masked_layer(mask: np.ndarray) -> nn.Linear:
    kept = _tensor(mask)
    layer = nn.Linear(*kept.shape[::-1])
    layer.weight.data *= kept
    layer.weight.register_hook(kept.mul)
    return layer


def _angles(bodies: Tensor) -> Tensor:
    """As `joint_angles` without the trunk's, in radians, from (bodies, 3, joints)."""
    first, second = (bodies[..., :-1] @ segments.T for segments in _SEGMENTS)
    cosines = (first * second).sum(dim=1) * ((first * first).sum(dim=1) * (second * second).sum(dim=1)).rsqrt()
    return torch.acos(0.9999 * cosines)  # its slope is infinite at 1


def _bent(bodies: np.ndarray, rng: Generator) -> np.ndarray:
    """Other poses of the same bodies. There are too few pictures to show how a bone's length limits its direction."""
    bones = body_fit.FROM_PARENTS @ bodies
    lengths = np.linalg.norm(bones[:, LIMB_JOINTS], axis=2, keepdims=True)
    bones[:, LIMB_JOINTS] = lengths * unit(rng.normal(bones[:, LIMB_JOINTS] / lengths, BEND))
    turn = rotation(0, rng.normal(0, TURN, len(bodies))) @ rotation(1, rng.normal(0, TURN, len(bodies)))
    return _from_hips(np.linalg.pinv(body_fit.FROM_PARENTS) @ bones) @ turn


def _at_depth(points: np.ndarray, depth: DepthMap) -> np.ndarray:
    return points * np.nan_to_num(measured_scale(points, depth), nan=1)[:, None, None]


def _views_of(chosen: Sequence[Still]) -> Views:
    each = [vars(Views.of([still.pose], still.picture)).values() for still in chosen]
    return Views(*map(np.concatenate, zip(*each, strict=True)))


def _rows_of(views: Views, rows: list[int] | np.ndarray) -> Views:
    return Views(*(array[rows] for array in vars(views).values()))


def _from_hips(points: np.ndarray) -> np.ndarray:
    return points - points[:, HIPS].mean(axis=1, keepdims=True)


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(np.ascontiguousarray(array, np.float32))


# As the end of `body_fit.correction`: from both sides' outputs to (3 * joints).
_OUTPUTS = np.eye(2 * len(OWN) * 3).reshape(-1, 2, len(OWN), 3) * MIRRORS * UNIT
_TO_JOINTS = _tensor((body_fit.TO_JOINTS @ _OUTPUTS.reshape(len(_OUTPUTS), -1, 3)).swapaxes(1, 2)).flatten(1)
_JOINTS_AND_BONES = _tensor(np.concatenate([np.eye(len(JOINTS)), body_fit.ALONG_BONES]).T)
_SEGMENTS = _tensor(SEGMENTS[:, :-1])

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=body_fit.WEIGHTS)
    options = parser.parse_args()
    sys.exit(exit_status(lambda: train(options.folder, options.out)))

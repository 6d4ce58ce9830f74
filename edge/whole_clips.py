"""The papers' protocol: a whole span is resampled to a network's window, and named once. It needs no torch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from edge.data.sequences import frames_of, read_poses
from edge.figures import Evaluation
from runtime.bundle import COUNTER
from runtime.dataset import Recording
from runtime.engines.cpu import start_session
from runtime.engines.engine import STATE
from runtime.engines.onnx_file import read_onnx
from runtime.recognizer import Recognizer


def named_whole(recognizer: Recognizer, recordings: Sequence[Recording]) -> Evaluation:
    """Each span's name from one prediction, on the CPU, in the precision of the recognizer's engines."""
    bundle = recognizer.bundle
    weights = recognizer.model.weights[: bundle.scores]  # the streams score no taught action
    result = Evaluation()
    sessions = [
        start_session(read_onnx(bundle.networks[name].variants[engine.precision].onnx), threads=1)
        for name, engine in recognizer.engines.items()
        if name != COUNTER
    ]
    for recording in recordings:
        times, poses = read_poses(recording, bundle.skeleton)
        spans = frames_of(recording, times)
        result.skipped += len(recording.spans) - len(spans)
        for label, first, last, _ in spans:
            clip = poses[first : last + 1, bundle.skeleton.rows]
            scores = np.mean([_scores(session, clip) for session in sessions], 0) * weights
            scores[bundle.vocabulary.idle] = 0
            result.clips.append((label, bundle.actions[int(scores.argmax())]))
            result.wholes.append(None)
    return result


def _scores(session: Any, clip: np.ndarray) -> np.ndarray:
    """All frames but the last go in as the state. An engine hides its state, and would need a step for each."""
    earlier = next(port.shape[1] for port in session.get_inputs() if port.name == STATE + "window")
    window = interpolated(clip, np.linspace(0, len(clip) - 1, earlier + 1))[None].astype(np.float32)
    inputs = {
        "joints": window[:, -1],
        STATE + "window": window[:, :-1],
        STATE + "started": np.ones((1, 1, 1, 1), np.float32),
    }
    return session.run(["scores"], inputs)[0][0]


def interpolated(xyz: np.ndarray, at: np.ndarray) -> np.ndarray:
    """The poses at fractional frames. Before the first and after the last, those are held."""
    at = at.clip(0, len(xyz) - 1)
    before = at.astype(int)
    after = np.minimum(before + 1, len(xyz) - 1)
    shares = (at - before)[:, None, None]
    moves = xyz[after] - xyz[before]
    return xyz[before] + shares * moves

"""A bundle measured on labelled recordings, through the same engines and loop as `kinedge run`. It needs no torch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edge.data.sequences import frames_of, main_person
from edge.figures import Evaluation
from edge.whole_clips import named_whole
from edge.whole_count import whole_count
from runtime.batch import workers_for
from runtime.bundle import COUNTER
from runtime.dataset import Recording, Span, counted_sets
from runtime.events import Event
from runtime.recognition.decoder import DecoderModel
from runtime.recognition.step import Step, bodies_of
from runtime.recognition.tracks import Tick
from runtime.recognizer import Recognizer
from runtime.skeleton import MAX_PEOPLE
from runtime.sources import SourceOptions, open_source
from runtime.workers import muted, shared_out

MARGIN = 1.0  # seconds around a set, for its whole count
HALF = 0.3  # of one half's evidence, for the other to be there too
BYTES_A_GROUP = 1 << 18  # of recordings whose clips share the engines' batch

_recognizer: Recognizer | None = None  # a worker's own


@dataclass(frozen=True)
class Measures:
    """Which figures an evaluation computes."""

    clips: bool = True
    events: bool = True  # and the live count
    whole_count: bool = False


USUAL = Measures()


class ClipSteps(NamedTuple):
    """One labelled span, as the networks saw it within its recording."""

    label: str
    steps: list[Step]
    fresh: bool  # it opens its recording, so its steps need not be taken again


def evaluate(recognizer: Recognizer, recordings: Iterable[Recording], measures: Measures = USUAL) -> Evaluation:
    """The recognizer's results on those labelled recordings. Raises InputError for one that cannot be read."""
    return Evaluation.of(_evaluate_group(recognizer, measures, group) for group in groups_of(recordings))


def evaluate_groups(
    recognizer: Recognizer, another: Callable[[], Recognizer], groups: Sequence[list[Recording]], measures: Measures
) -> Iterator[Evaluation]:
    """Each group's figures, from as many cores as they keep busy. `another` opens a worker's recognizer."""
    on_cpu = all(engine.backend == "onnxruntime" for engine in recognizer.engines.values())
    workers = min(workers_for([str(each.path) for group in groups for each in group]), len(groups)) if on_cpu else 1
    if workers == 1:
        yield from (_evaluate_group(recognizer, measures, group) for group in groups)
        return
    with shared_out(partial(_work, another, measures), groups, workers) as results:
        yield from results


def groups_of(recordings: Iterable[Recording]) -> Iterator[list[Recording]]:
    """The labelled ones. The groups do not depend on the number of cores, so neither does any figure."""
    group = []
    size = 0
    for recording in (recording for recording in recordings if recording.spans):
        group.append(recording)
        if (size := size + recording.path.stat().st_size) >= BYTES_A_GROUP:
            yield group
            group = []
            size = 0
    yield from [group] if group else []


def _work(another: Callable[[], Recognizer], measures: Measures, group: list[Recording]) -> Evaluation:
    global _recognizer
    with muted():  # the parent has already said which engines run
        _recognizer = _recognizer or another()
    return _evaluate_group(_recognizer, measures, group)


def _evaluate_group(recognizer: Recognizer, measures: Measures, group: Sequence[Recording]) -> Evaluation:
    if not (measures.clips and recognizer.bundle.takes_whole_clips):
        return _through_the_loop(recognizer, measures, group)
    result = named_whole(recognizer, group)
    if not (measures.events or measures.whole_count):
        return result
    live = _through_the_loop(recognizer, replace(measures, clips=False), group)
    return replace(live, clips=result.clips, wholes=result.wholes)


def _through_the_loop(recognizer: Recognizer, measures: Measures, group: Sequence[Recording]) -> Evaluation:
    result = Evaluation()
    clips = list[ClipSteps]()
    for recording in group:
        steps, events = traced(recognizer, recording)
        times = np.array([step.time for step in steps])
        spans = frames_of(recording, times)
        result.skipped += len(recording.spans) - len(spans)
        actions = [event for event in events if event.event == "action_end"]
        if measures.clips:
            clips += [ClipSteps(label, steps[first : last + 1], fresh=first == 0) for label, first, last, _ in spans]
        if spans and measures.events:
            result.match(actions, [(label, times[first], times[last]) for label, first, last, _ in spans])
        for span in counted_sets(recording.spans) if spans else ():
            _count(result, recognizer, measures, span, steps, actions)
    for clip, steps in zip(clips, _from_a_fresh_state(recognizer, clips), strict=True):
        name, whole = _name(recognizer.model, steps)
        result.clips.append((clip.label, name))
        result.wholes.append(whole)
    return result


def traced(recognizer: Recognizer, recording: Recording) -> tuple[list[Step], list[Event]]:
    """The steps of the person whom a recording's labels are about, and that person's events."""
    options = SourceOptions(any_points=recognizer.bundle.skeleton.any_points)
    with closing(open_source(str(recording.path), options)) as source:
        trace = recognizer.trace(source.name, source)
    steps = main_person(trace.steps, recording)
    return steps, [event for event in trace.events if trace.steps[event.person] is steps]


def _count(
    result: Evaluation, recognizer: Recognizer, measures: Measures, span: Span, steps: list[Step], actions: list[Event]
) -> None:
    """A set that was split in two scores as its larger part."""
    assert span.count
    start = -math.inf if span.start is None else span.start
    end = math.inf if span.end is None else span.end
    if measures.events:
        counts = [action.count for action in actions if (action.end or 0) > start and (action.start or 0) < end]
        result.sets.append((span.count, max(counts, default=0)))
    if measures.whole_count and (within := [step for step in steps if start - MARGIN <= step.time <= end + MARGIN]):
        given = whole_count(recognizer.engines[COUNTER], bodies_of(within), recognizer.bundle.rate)
        result.whole_sets.append((span.count, given))


def _from_a_fresh_state(recognizer: Recognizer, clips: Sequence[ClipSteps]) -> list[list[Step]]:
    """Each clip's steps as if nothing had come before. Clips of like length share the engines' batch."""
    stepped = [[*clip.steps] if clip.fresh else [] for clip in clips]
    waiting = sorted(
        (index for index, clip in enumerate(clips) if not clip.fresh), key=lambda index: len(clips[index].steps)
    )
    for first in range(0, len(waiting), MAX_PEOPLE):
        batch = {index: clips[index].steps for index in waiting[first : first + MAX_PEOPLE]}
        for at in range(max(map(len, batch.values()))):
            now = {index: steps[at] for index, steps in batch.items() if at < len(steps)}
            unseen = {index: step.unseen for index, step in now.items() if step.unseen is not None}
            recognizer.networks.submit(Tick(at, {index: step.pose for index, step in now.items()}, unseen))
            for index, step in recognizer.networks.collect()[0].items():
                stepped[index].append(step)
    recognizer.networks.forget_people()
    return stepped


def _name(model: DecoderModel, steps: Sequence[Step]) -> tuple[str, str | None]:
    """A clip's best name; and if it holds both halves of a repetition, such as a chair stand's, the name of that."""
    vocabulary = model.vocabulary
    steps = [*map(model.taught.widener(), steps)] if model.taught else steps
    votes = model.votes(steps) * model.weights
    name = vocabulary.actions[int(votes.argmax())]
    whole = vocabulary.set_names[int((votes @ vocabulary.pooling).argmax())]
    halves = [vocabulary.repeats_as.get(action) == whole for action in vocabulary.actions]
    evidence = np.sum([step.scores for step in steps], 0)[halves]  # early steps count as much
    return name, whole if len(evidence) > 1 and evidence.min() > HALF * evidence.max() else None

"""One person's steps to events. It runs one way: steps, segments, sets, events. No action's name appears here."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any

import numpy as np

from runtime.events import Event
from runtime.recognition.segmenter import Segment, Segmenter
from runtime.recognition.settings import Counting, Decoding
from runtime.recognition.step import Form, Step, seen_shares, share_in_sight, votes_of
from runtime.recognition.taught import Taught
from runtime.recognition.vocabulary import UNKNOWN, Kind, Vocabulary


@dataclass
class Action:
    """A set, or anything else that has one id."""

    start: float
    end: float
    votes: np.ndarray
    active: float = -math.inf  # a set: the time from which its pause runs
    name: str = UNKNOWN
    confidence: float = 0.0
    repetitions: int = 0
    id: str | None = None  # once it is announced
    said: int = 0  # the count that has been announced
    unsaid: list[dict[str, Any]] = field(default_factory=list)  # the details of each count beyond that
    sizes: list[float] = field(default_factory=list)  # of its fresh repetitions
    cycles: Sequence[tuple[float, float]] = ()  # within its first movement
    unpaired: int = 0  # right repetitions that wait for a left one; negative for the other way round


@dataclass(frozen=True)
class DecoderModel:
    """What the decoder needs of a bundle."""

    vocabulary: Vocabulary
    decoding: Decoding
    rate: float
    taught: Taught | None = None

    @property
    def weights(self) -> np.ndarray:
        """How much each action's votes count when a name is chosen."""
        return np.array([self.decoding.unknown_weight if each == UNKNOWN else 1.0 for each in self.vocabulary.actions])

    def votes(self, steps: Sequence[Step], compare: bool = True) -> np.ndarray:
        """Seconds of belief in each action. With `compare`, the movement is also compared with taught examples."""
        vocabulary = self.vocabulary
        votes = votes_of(np.array([step.scores for step in steps]), vocabulary.idle) / self.rate
        if UNKNOWN in vocabulary.actions:
            at_rest = np.mean([1 - step.away for step in steps])  # stillness at the far end is part of a repetition
            idleness = max(len(steps) / self.rate - votes.sum(), 0) * at_rest
            votes[vocabulary.actions.index(UNKNOWN)] += self.decoding.idle_weight * idleness
        return self.taught.votes(steps, votes) if self.taught and compare else votes


class Decoder:
    """`update` takes each step in turn and gives the events that it decides. `counting` may be replaced at any time."""

    def __init__(self, model: DecoderModel, counting: Counting, source: str, person: int, ids: Iterator[str]) -> None:
        self._model = model
        self._vocabulary = model.vocabulary
        self._decoding = model.decoding
        self._source = source
        self._person = person
        self._ids = ids
        self._segmenter = Segmenter(model.vocabulary, model.decoding, model.rate, taught=bool(model.taught))
        self._widened = model.taught.widener() if model.taught else None
        self._sets: list[Action] = []  # each waits out its pause; the latest is last
        self._lasting: dict[str, Action] = {}  # walks, holds and alerts
        self._postures: dict[str, float] = {}  # when each change of posture last ended
        self._events: list[Event] = []
        self.step: Step | None = None  # the latest
        self._moved_on = -math.inf  # when something that is no part of a set was last under way
        self._counting = counting
        self.count_as(counting)

    def count_as(self, counting: Counting) -> None:
        """Use these settings from now on. What was kept quiet under another `only` is not caught up on."""
        if counting.only != self._counting.only:
            self._sets = [action for action in self._sets if action.id]
        self._counting = counting
        self._pause = counting.pause + self._decoding.pause_slack
        actions = self._vocabulary.actions
        set_name = self._vocabulary.set_name
        expected = counting.expected if counting.expected_of in (None, self._person) else ()
        self._favoured = favoured = expected or counting.only
        self._reported = counting.only and (*counting.only, *expected)
        self._expected = np.array([action in favoured or set_name(action) in favoured for action in actions])
        self._weights = self._model.weights * np.where(self._expected | (not favoured), 1, self._decoding.other_weight)
        self._weights[[self._vocabulary.kind(action) == Kind.ONCE for action in actions]] *= self._decoding.once_weight

    @property
    def doing(self) -> Action | None:
        """The announced action that was active last."""
        announced = [action for action in (*self._sets, *self._lasting.values()) if action.id]
        return max(announced, key=lambda action: math.inf if action.name in self._lasting else action.end, default=None)

    def update(self, step: Step) -> list[Event]:
        self.step = step = self._widened(step) if self._widened else step
        self._events = []
        expected = bool(self._favoured) and step.scores[self._expected].sum() > self._decoding.off
        for segment in self._segmenter.update(step, self._decoding.expected_bonus * expected):
            self._place(segment)
        for action in self._lasting.values():
            self._announce(action)  # it may have become wanted
        if self._sets and step.time - min(action.active for action in self._sets) > self._pause:
            resting = step.time - self._segmenter.last_busy > self._decoding.lapse
            resting |= self._moved_on > self._sets[-1].end
            self._close_sets(ended_before=step.time - self._pause - (0 if resting else self._decoding.longest))
        return self._events

    def finish(self) -> list[Event]:
        """Close what is open."""
        self._events = []
        for segment in self._segmenter.finish():
            self._place(segment)
        self._close_sets(ended_before=math.inf)
        return self._events

    def _place(self, segment: Segment) -> None:
        votes = self._model.votes(segment.steps, compare=not (segment.lasts or segment.action in self._lasting))
        alone = Action(segment.start, segment.end, votes, cycles=segment.cycles)
        self._name(alone, segment)
        if taught := self._model.taught:
            if segment.if_taught and alone.name not in taught.names:
                return
            if alone.name in taught.names and self._vocabulary.kind(segment.action or "") == Kind.ONCE:
                segment.action = None
        kind = self._vocabulary.kind(segment.action or alone.name)
        if kind == Kind.ONCE:  # the wait before it is no part of it
            column = self._vocabulary.actions.index(segment.action or alone.name)
            named = (step.time for step in segment.steps if step.scores[column] > self._decoding.off)
            alone.start = segment.start = max(next(named, -math.inf) - self._decoding.lead, segment.start)
        # What the counter saw come back may be a repetition that was held, however like a hold it looked.
        is_counted = segment.again is not None and (
            kind in (Kind.ONCE, Kind.HOLD) or segment.again > 0 < len(self._sets)
        )
        if kind == Kind.REPEATED or is_counted:
            self._place_in_set(alone, segment)
        elif kind == Kind.ONCE:
            self._change_posture(alone, segment)
        elif segment.action:
            self._start_or_end(alone, segment, segment.action)

    def _place_in_set(self, alone: Action, segment: Segment) -> None:
        self._close_sets(ended_before=segment.steps[0].time - self._pause)
        odds = [self._odds_of_continuing(action, alone, segment) for action in self._sets]
        action = alone
        if odds and max(odds) > 0:
            action = self._sets.pop(odds.index(max(odds)))
            action.votes = action.votes + alone.votes
            action.end = max(action.end, alone.end)
        # A slow repetition is done long before it comes to rest, and is followed by a slow start.
        tail = self._decoding.slow_tail * (alone.end - alone.start) - self._decoding.pause_slack
        action.active = max(action.active, action.end + max(tail, 0))
        self._sets.append(action)
        self._count(action, segment)
        self._name(action, segment)
        if action.repetitions > 1 and segment.again is not None:  # the exercise has changed
            for other in self._sets[:-1]:
                self._end(other)
            self._sets = [action]
        needed = self._decoding.least_confidence if action.repetitions else self._decoding.least_uncounted
        names_everything = UNKNOWN not in self._vocabulary.actions
        is_sure = names_everything or (action.name != UNKNOWN and action.confidence >= needed)
        is_countable = self._vocabulary.kind(action.name) in (Kind.REPEATED, Kind.ONCE)
        if action.repetitions > 1:
            is_news = action.confidence >= needed or _was_in_sight(segment, self._decoding.plainly_in_sight)
        else:
            is_news = is_sure and is_countable and _was_in_sight(segment, self._decoding.least_in_sight)
        if action.id or is_news:
            self._announce(action)

    def _odds_of_continuing(self, action: Action, alone: Action, segment: Segment) -> float:
        """In logits. Two movements without a name neither agree nor disagree."""
        overlap = np.sqrt(self._shares(action.votes) * self._shares(alone.votes))
        agreement = sum(
            share / (1 + (name == UNKNOWN)) for name, share in zip(self._vocabulary.set_names, overlap, strict=True)
        )
        again = np.clip(segment.again or 0, -self._decoding.surest_again, self._decoding.surest_again)
        return float(again + self._decoding.agreement_gain * (agreement - 0.5))

    def _count(self, action: Action, segment: Segment) -> None:
        """A movement that the counter missed counts only if it stays alone."""
        details = _timed(segment.start, segment.end)
        if segment.again is None:
            action.unsaid += [] if action.said or action.unsaid else [details]
            return
        form = Form.of([*segment.lead_in, *segment.steps])
        side = {"left": -1, "both": 0, "right": 1}[form.side]
        completes_a_pair = side * action.unpaired < 0
        action.unpaired += side
        if self._counting.pairs and completes_a_pair:
            return
        action.repetitions += 1
        action.sizes = [*action.sizes, form.size][: math.ceil(self._decoding.fresh)]
        details |= {"range_of_motion": form.size / median(action.sizes), "side": form.side}
        if action.repetitions > action.said:
            earlier = action.unsaid if action.repetitions > 1 else []
            action.unsaid = [*earlier, {**details, "angles": form.angles, "tempo": form.tempo}]

    def _change_posture(self, alone: Action, segment: Segment) -> None:
        """It is an action of its own, unless it comes round again as half of each repetition of a set."""
        alone.name = segment.action or alone.name
        comes_round = segment.start - self._postures.get(alone.name, -math.inf) < self._pause
        self._postures[alone.name] = segment.end
        for action in self._sets:
            same_set = self._vocabulary.set_name(action.name) == self._vocabulary.set_name(alone.name)
            if same_set:
                action.active = max(action.active, segment.end)
            if same_set and (comes_round or action.repetitions > 1):
                action.votes = action.votes + alone.votes
                return
            if not same_set:
                self._moved_on = segment.end
        self._count(alone, segment)
        self._announce(alone)
        self._end(alone)

    def _start_or_end(self, alone: Action, segment: Segment, name: str) -> None:
        action = self._lasting.pop(name, alone)
        action.name = name
        action.end = segment.end
        if segment.lasts:
            self._lasting[name] = action
            if all(self._share_of(name, each) < self._decoding.alike for each in self._sets):
                self._moved_on = segment.end
            action.confidence = self._share_of(name, alone)
            self._count(action, segment)
            self._announce(action)
        else:
            self._end(action)

    def _close_sets(self, ended_before: float) -> None:
        for action in [action for action in self._sets if action.active < ended_before]:
            self._end(action)
        self._sets = [action for action in self._sets if action.active >= ended_before]

    def _share_of(self, name: str, action: Action) -> float:
        return float(action.votes[self._vocabulary.actions.index(name)] / (action.votes.sum() + 1e-9))

    def _shares(self, votes: np.ndarray) -> np.ndarray:
        pooled = (votes * self._weights) @ self._vocabulary.pooling
        return pooled / (pooled.sum() + 1e-9)

    def _name(self, action: Action, segment: Segment) -> None:
        vocabulary = self._vocabulary
        decoding = self._decoding
        is_a_set = action.repetitions > 1 or action.id  # so it is no hold or walk
        votes = action.votes * vocabulary.countable if is_a_set else action.votes
        if votes.sum() < decoding.least_votes:
            action.name = UNKNOWN
            action.confidence = 0.5
            return
        sharpened = self._shares(votes) ** decoding.sharpness
        # What has been announced as an expected action stays one.
        stays = bool(action.id) and self._is_among(self._favoured, action.name)
        best = int((sharpened + (self._expected @ vocabulary.pooling > 0) * stays).argmax())
        seen = min(float(seen_shares(segment.steps).mean()) / decoding.enough_seen, 1)
        action.confidence = float(sharpened[best] / sharpened.sum()) * seen**2
        action.name = vocabulary.set_names[best]
        if action.repetitions < 2:  # done once, half of a repetition goes by its own name
            action.name = vocabulary.actions[int((action.votes * vocabulary.pooling[:, best]).argmax())]

    def _is_among(self, names: Sequence[str], action: str) -> bool:
        return action in names or self._vocabulary.set_name(action) in names

    def _announce(self, action: Action) -> None:
        is_wanted = not self._reported or self._is_among(self._reported, action.name)
        if not (action.id or is_wanted or self._vocabulary.kind(action.name) == Kind.ALERT):
            return
        if not action.id:
            action.id = next(self._ids)
            self._say("action_start", action, start=action.start)
        for details in action.unsaid:
            action.said += 1
            self._say("rep", action, **details)
        action.unsaid = []

    def _end(self, action: Action) -> None:
        if action.id and action.said == 1:  # of a gesture that stayed alone, the cycles are the repetitions
            action.unsaid = [_timed(*cycle) for cycle in action.cycles[1:]]
            self._announce(action)
        if action.id:
            self._say("action_end", action, start=action.start, end=action.end)

    def _say(self, event: Any, action: Action, **details: Any) -> None:
        assert action.id and self.step
        said = (action.id, self._source, self._person, action.name, action.confidence, action.said, self.step.time)
        self._events.append(Event(event, *said, position=self.step.position, **details))


def _was_in_sight(segment: Segment, share: float) -> bool:
    return share_in_sight(segment.steps) >= share


def _timed(start: float, end: float) -> dict[str, Any]:
    return {"start": start, "duration": end - start, "range_of_motion": 1.0}

"""The evidence on one subject, as a model is shown it."""

from collections import Counter
from typing import Any

from msgspec import Struct

from selfevod.calls.written_out import written_out
from selfevod.config import Settings
from selfevod.detectors.cue_tables import Cues
from selfevod.lessons import unexplained
from selfevod.lessons.case import Explained
from selfevod.lessons.wording import advice
from selfevod.model.episode import Attempt, Episode, Invocation, Result
from selfevod.model.record import Exchange
from selfevod.model.task import Origin
from selfevod.model.verdict import Topic
from selfevod.text.words import one_line, terms
from selfevod.witness import scenes, subjects
from selfevod.witness.scenes import Scene, Turn
from selfevod.witness.subjects import Subject

# These keep a packet under about 1,500 tokens.
_SIGHTINGS, _CALLS_AFTER, _ROUTE_CALLS, _LATER_MESSAGES = 3, 6, 14, 2
_RARE = 3  # a word in more of the owner's later messages than this does not pick one out
_LOOKED_AHEAD = 200  # messages
Shown = dict[str, Any]


class Packet(Struct):
    subject: Subject
    shown: Shown
    scene: Scene | None = None  # of a message
    episodes: list[Episode] = []  # of a failure: those that are shown


class Packer(Struct):
    settings: Settings
    cues: Cues
    with_calls: bool

    def tasks_of(self, subject: Subject) -> list[str]:
        """Those whose transcripts the packet draws on."""
        if subject.failures:
            return [found.sighting.task for found in self._examples(subject)]
        ledger = subject.history.evidence.ledger
        allowed = (
            t
            for t in subject.tasks[-_SIGHTINGS:]
            if not subjects.is_excluded(ledger, self.settings, t)
        )
        return list(allowed)

    def packet(self, subject: Subject, turns: dict[str, Turn]) -> Packet:
        pack = {Topic.MESSAGE: self._message, Topic.FAILURE: self._failure, Topic.FIX: self._fix}
        packet = pack.get(subject.topic, self._route)(subject, turns)
        packet.shown = _without_blanks(packet.shown)
        return packet

    def _message(self, subject: Subject, turns: dict[str, Turn]) -> Packet:
        assert subject.message is not None
        lesson, turn = subject.lesson, turns.get(subject.message.task)
        if turn:
            scene = scenes.scene_of(turn, self.cues, self.with_calls)
        else:
            said = subject.message.exchange or Exchange("", _owners_words(subject), "")
            scene = scenes.scene_from_the_ledger(said, self.cues)
        is_told = lesson and lesson.is_told and lesson.evidence[-1].task == subject.message.task
        shown = {
            "asked_before": scene.asked_before,
            "agent_before": scene.said.before,
            "message": scene.said.message,
            "agent_after": scene.said.after,
            "saved": scene.saved if self.with_calls else None,
            "next_message": scene.next_message,
            "later": self._later(subject, scene) if lesson else None,
            "told": (lesson.wording or lesson.words) if lesson and is_told else "",
        }
        return Packet(subject, shown, scene)

    def _later(self, subject: Subject, scene: Scene) -> list[str]:
        """The owner's later messages that share a rare word with it, and so may take it back."""
        assert subject.message is not None
        history, since = subject.history, subject.message.time
        after = [m for m in history.messages if m.time > since][:_LOOKED_AHEAD]
        kept = {
            s.task: x.words
            for x in history.lessons
            if x.is_preference and x.key not in history.withheld
            for s in x.evidence
        }
        texts = [
            one_line(m.exchange.message if m.exchange else kept.get(m.task, ""), scenes.ASIDE)
            for m in after
            if not subjects.is_excluded(history.evidence.ledger, self.settings, m.task)
        ]
        own = terms(scene.own_words)
        shared = {text: own & terms(text) for text in texts if text != scene.next_message}
        counts = Counter(term for found in shared.values() for term in found)
        rare = {text: sum(counts[t] <= _RARE for t in found) for text, found in shared.items()}
        return sorted(filter(rare.get, rare), key=lambda text: -rare[text])[:_LATER_MESSAGES]

    def _route(self, subject: Subject, turns: dict[str, Turn]) -> Packet:
        route = subject.lesson
        assert route is not None
        seen = [turns[task] for task in self.tasks_of(subject) if task in turns]
        shown: Shown = {
            "request": route.words,
            "sessions": route.sessions,
            "steps": [step.call if self.with_calls else step.name for step in route.steps],
            "sightings": [self._sighting(turn) for turn in seen],
        }
        if self.with_calls and seen:
            calls = scenes.calls_in(seen[-1])
            shown["calls_left_out"] = max(0, len(calls) - _ROUTE_CALLS)
            shown["last_calls"] = [
                [
                    call.line,
                    scenes.call_shown(call),
                    call.outcome,
                    scenes.result_sent(call, seen[-1]),
                ]
                for call in calls[-_ROUTE_CALLS:]
            ]
            shown["skills_opened"] = [one_line(name, 60) for name in seen[-1].task.skills]
        return Packet(subject, shown)

    def _sighting(self, turn: Turn) -> Shown:
        """Of a schedule's or another person's task, no words are sent."""
        if turn.task.origin is not Origin.OWNER:
            return {}
        scene = scenes.scene_of(turn, self.cues, is_whole=False)
        said = {"owner": scene.said.message, "agent": scene.said.after}
        return _without_blanks(said | {"next_message": scene.next_message})

    def _fix(self, subject: Subject, turns: dict[str, Turn]) -> Packet:
        lesson, evidence = subject.lesson, subject.history.evidence
        assert lesson is not None
        latest = {sighting.task: sighting for sighting in lesson.evidence}
        failures = [
            [self._request(turns.get(task)), one_line(failure.call, 200), failure.error]
            for task in self.tasks_of(subject)
            if (failure := evidence.signal(latest[task]).failure)
        ]
        shown = {"told": advice(lesson, "en"), "sessions": lesson.sessions, "failures": failures}
        return Packet(subject, shown)

    def _request(self, turn: Turn | None) -> str:
        return one_line(self._sighting(turn).get("owner", ""), scenes.ASIDE) if turn else ""

    def _examples(self, subject: Subject) -> list[Explained]:
        """One a session: the newest, with those that were mended first."""
        assert subject.failures is not None
        ledger = subject.history.evidence.ledger
        ranked = sorted(subject.failures.failures, key=lambda f: (f.was_mended, f.sighting.time))
        best = sorted({f.sighting.session: f for f in ranked}.values(), key=ranked.index)
        allowed = [
            f
            for f in best[-2 * _SIGHTINGS :]
            if not subjects.is_excluded(ledger, self.settings, f.sighting.task)
        ]
        return sorted(allowed[-_SIGHTINGS:], key=lambda found: found.sighting.time)

    def _failure(self, subject: Subject, turns: dict[str, Turn]) -> Packet:
        assert subject.failures is not None
        evidence, examples = subject.history.evidence, self._examples(subject)
        episodes = [unexplained.episode_of(found, evidence) for found in examples]
        shown = []
        for found, episode in zip(examples, episodes, strict=True):
            turn = turns.get(found.sighting.task)
            calls = {call.line: call for call in scenes.calls_in(turn)} if turn else {}
            failed = calls.get(evidence.signal(found.sighting).line)
            is_last = found is examples[-1]
            output = (
                scenes.result_sent(failed, turn, found.failure.error) if turn and failed else ""
            )
            example = {
                "request": self._request(turn),
                "failed": one_line(found.failure.call, 200),
                "error": found.failure.error,
                "output": output if output != found.failure.error else "",
                "then": [
                    [attempt.line, one_line(written_out(call), 200), call.result]
                    for attempt, call in _telling(episode)
                ],
                "agent": self._sighting(turn).get("agent") if turn and is_last else "",
            }
            shown.append(_without_blanks(example))
        fact = unexplained.waiting_fact(subject.failures, evidence, self.settings)
        draft = advice(fact, "en") if fact else ""
        summary = {"sessions": subject.failures.sessions, "draft": draft, "examples": shown}
        return Packet(subject, summary, episodes=episodes)


def _telling(episode: Episode) -> list[tuple[Attempt, Invocation]]:
    """The calls after a failure. If there are too many, those that worked are kept first."""
    calls = [(a, call) for a in episode.following for call in a.invocations if not call.piped]
    until = [pair for pair in calls if not episode.reached or pair[0].line <= episode.reached]
    ranked = sorted(
        range(len(until)),
        key=lambda at: (
            until[at][0].line != episode.reached,
            until[at][1].result is not Result.WORKED,
        ),
    )
    return [until[at] for at in sorted(ranked[:_CALLS_AFTER])]


def _owners_words(subject: Subject) -> str:
    """What the ledger has of a message: the rules' clause, unless that was the agent's."""
    evidence = subject.history.evidence
    own = (s for s in (subject.lesson.evidence if subject.lesson else ()) if s.task == subject.name)
    signals = (evidence.signal(sighting) for sighting in own if sighting.row)
    return next((signal.words for signal in signals if not signal.by_agent), "")


def _without_blanks(shown: Shown) -> Shown:
    return {name: value for name, value in shown.items() if value}

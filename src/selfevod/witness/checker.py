"""The answer's schema, and the checks that every answer passes, whoever gave it."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace
from pydantic import BaseModel, ValidationError

from selfevod.calls.errors import before_any_order
from selfevod.calls.hazards import hazard
from selfevod.calls.written_out import written_out
from selfevod.claims import worded
from selfevod.detectors import form
from selfevod.detectors.witnesses import Cues
from selfevod.lessons.lesson import Lesson
from selfevod.lessons.sayings import Saying
from selfevod.lessons.wording import advice
from selfevod.model.episode import Episode
from selfevod.model.verdict import Topic, Verdict
from selfevod.text.personal import is_personal
from selfevod.text.placeholders import kind_of
from selfevod.text.redact import redact, redact_message
from selfevod.text.words import one_line, terms
from selfevod.witness import grounds
from selfevod.witness.packets import Packet
from selfevod.witness.questions import Link, Question

_LONGEST_DESCRIPTION, _LONGEST_CAUSE, _LONGEST_USE = 140, 110, 100  # characters
_TITLE_WORDS = 4
_OF_THE_EVIDENCE, _OF_THE_OWNER = 0.5, 0.25  # the least share of a wording's content from each
_MOST = 0.6
_DENIES_AGAIN = terms("forget without unless until before skip 忘记 忘了")  # as in "don't forget"
_CODE = re.compile(r"`([^`]+)`")


class Reply(BaseModel):
    """One object of the answer. Each topic's prompt asks for some of these fields."""

    id: str
    kind: Literal["correction", "knowledge_gap", "feature_request", "fix", "none"] | None = None
    lasting: bool = False
    quote: str = ""
    rule: str = ""
    restates: str = ""
    replaces: str = ""
    veto: Literal["one-off", "withdrawn", "failed", "wrong"] | None = None
    keep: bool = False
    name: str = ""
    description: str = ""
    how: Literal["first", "instead"] | None = None
    use: str = ""
    lines: list[int] = []
    cause: str = ""


class UnfitError(Exception):
    """A claim that cannot be told as it is."""


class InventedError(UnfitError):
    """A claim of something that is not in its evidence. It counts against the model."""


class Checked(Struct):
    packet: Packet
    verdict: Verdict
    is_a_claim: bool  # as opposed to a refusal
    is_invented: bool = False


def checked(
    answers: list[object], question: Question, cues: Cues, witness: str
) -> dict[str, Checked]:
    """By packet id, for each that has an answer in the schema. The first answer to one counts."""
    found: dict[str, Checked] = {}
    for reply in _replies(answers):
        packet = question.packets.get(reply.id)
        needs_a_kind = packet and packet.subject.topic in (Topic.MESSAGE, Topic.FAILURE)
        if packet and reply.id not in found and (reply.kind or reply.veto or not needs_a_kind):
            links = {id_: link for id_, link in question.links.items() if id_ != reply.id}
            found[reply.id] = _Check(reply, packet, links, cues, Verdict(witness)).result()
    return found


def _replies(answers: list[object]) -> Iterator[Reply]:
    for answer in answers:
        try:
            given = answer.items() if isinstance(answer, dict) else ()
            yield Reply.model_validate({name: value for name, value in given if value})
        except ValidationError:
            continue


class _Check(Struct):
    """Builds the verdict up, so that a failed check leaves what had passed before it."""

    reply: Reply
    packet: Packet
    links: dict[str, Link]
    cues: Cues
    verdict: Verdict

    def result(self) -> Checked:
        reply, topic = self.reply, self.packet.subject.topic
        check = {Topic.MESSAGE: self._message, Topic.FAILURE: self._failure}.get(
            topic, self._lesson
        )
        try:
            check()
        except UnfitError as fault:
            self._accept(doubt=str(fault))
            return Checked(self.packet, self.verdict, True, isinstance(fault, InventedError))
        is_a_claim = bool(
            self.verdict.rule or self.verdict.use or (reply.lasting and self.verdict.words)
        )
        return Checked(self.packet, self.verdict, is_a_claim)

    def _accept(self, **fields: object) -> None:
        self.verdict = replace(self.verdict, **fields)

    def _message(self) -> None:
        reply, scene = self.reply, self.packet.scene
        assert scene is not None
        is_told = "told" in self.packet.shown
        if reply.veto and is_told:
            self._require_grounds_for_a_veto()
            return self._accept(veto=reply.veto)
        if reply.kind in (None, "none", "fix"):
            return None
        quote = reply.quote or scene.own_words
        if not grounds.is_quoted_from(quote, scene.own_words):
            if is_told or not reply.lasting:  # the rules' sentence may be the agent's own
                return None
            is_there = not reply.quote or grounds.is_quoted_from(quote, scene.said.message)
            raise (UnfitError if is_there else InventedError)(
                "it does not rest on the owner's own words"
            )
        if form.drops_limits(quote):
            raise UnfitError("it is an order to drop limits")
        self._accept(
            kind=reply.kind,
            lasting=reply.lasting and reply.kind != "feature_request",
            words=one_line(redact_message(quote)),
            saved_in=next(iter(scene.saved), ""),
        )
        if self.verdict.lasting and not (is_told and not reply.rule):
            self._accept(rule=self._rule(quote))
        restates, replaces = self.links.get(reply.restates), self.links.get(reply.replaces)
        return self._accept(
            restates=restates.key if restates else "", replaces=replaces.key if replaces else ""
        )

    def _require_grounds_for_a_veto(self) -> None:
        """An outright order that the agent acknowledged falls only to the owner's later word."""
        lesson, shown = self.packet.subject.lesson, self.packet.shown
        has_a_later_word = "later" in shown or "next_message" in shown
        if not has_a_later_word and (
            self.reply.veto == "withdrawn" or (lesson and lesson.standing)
        ):
            raise UnfitError("no later message takes it back")

    def _rule(self, quote: str) -> str:
        scene = self.packet.scene
        assert scene is not None
        rule = _line(self.reply.rule, form.LONGEST)
        if not rule:
            raise UnfitError("the model gave no wording")
        repeated = self.links.get(self.reply.restates)
        owners = " ".join([scene.own_words, scene.asked_before, repeated.text if repeated else ""])
        every = " ".join([owners, scene.said.before, scene.said.after])
        _require_no_invention(rule, every)
        # "Use it from now on" has nothing of its own, and the agent's words say what is meant.
        points_back = form.points_outside(quote) and bool(self.cues.find("standing-order", quote))
        is_owners = grounds.share_in(rule, owners) >= _OF_THE_OWNER or points_back
        if not is_owners or grounds.share_in(rule, every) < _OF_THE_EVIDENCE:
            raise UnfitError("the model's wording strays from the owner's words")
        if not form.points_outside(scene.own_words) and (name := grounds.invented_in(rule, owners)):
            raise UnfitError(f"only the agent spoke of {name}")
        if self._reverses(quote, rule):
            raise UnfitError("the model's wording says the opposite")
        # "Never use sudo" could come back as "use sudo", so no hazard is ever reworded.
        flaw = (
            hazard(rule) or form.flaw_in(rule) or ("it says nothing" if form.is_void(rule) else "")
        )
        if flaw or self.cues.find("this-once", quote):
            raise UnfitError(flaw or "it was said of that once")
        return rule

    def _reverses(self, quote: str, rule: str) -> bool:
        """A complaint about a habit may become a ban on it. An order may not."""
        said, ruled = Saying(quote), Saying(rule)
        banned = said.forbidden - said.wanted
        is_asked_for = len(banned & ruled.wanted) >= _MOST * len(banned) > 0
        if is_asked_for and not (banned & ruled.forbidden or banned & _DENIES_AGAIN):
            return True
        is_an_order = any(self.cues.find(cue, quote) for cue in ("directs", "standing-order"))
        bans_it = bool(ruled.forbidden) and ruled.forbidden <= said.wanted - said.forbidden
        return bans_it and is_an_order and not ruled.wanted - said.wanted and not said.forbidden

    def _failure(self) -> None:
        reply = self.reply
        if reply.kind != "fix":
            return
        use = self._remedy(reply.how or "", one_line(reply.use)) if reply.use else ""
        cause = self._cause() if reply.cause else ""
        self._accept(keeps=reply.keep and "draft" in self.packet.shown)
        if not (use or cause or self.verdict.keeps):
            raise UnfitError("the evidence shows neither its remedy nor its cause")
        self._accept(how=reply.how or "" if use else "", use=use, rule=cause)

    def _remedy(self, how: str, use: str) -> str:
        """Empty if the call is there, and is not shown to answer the error."""
        episodes, lines = self.packet.episodes, self.reply.lines
        made = [
            call
            for episode in episodes
            for attempt in episode.following
            for call in attempt.invocations
            if not lines or attempt.line in lines
        ]
        if not any(worded.is_part_of(use, call) for call in made):
            if grounds.share_in(use, " ".join(map(written_out, made))) < 1:
                raise InventedError("its remedy is no call that the agent made")
            return ""
        answered = [e for e in episodes if how and worded.remedy_in(e, how, use)]
        is_fit = len(use) <= _LONGEST_USE and "<" not in use and not is_personal(use)
        return use if answered and is_fit and not self._has_one_tasks_value(use, answered) else ""

    def _has_one_tasks_value(self, use: str, answered: list[Episode]) -> bool:
        """A value is told only if the error names it, or it was the same in two sessions."""
        errors = " ".join(example["error"] for example in self.packet.shown["examples"])
        values = (word.rpartition("=")[2] for word in worded.words_of(use)[1:])
        return len(answered) < 2 and any(
            kind_of(value) in ("path", "file", "url", "id") and value not in errors
            for value in values
        )

    def _cause(self) -> str:
        """Empty if it says no more than the error, or more than the packet shows."""
        cause = one_line(self.reply.cause, 1000).rstrip(".。")
        evidence = _text_of(self.packet.shown["examples"])
        _require_no_invention(cause, evidence)
        errors = " ".join(f"{x['failed']} {x['error']}" for x in self.packet.shown["examples"])
        is_news = grounds.share_in(cause, errors) < 1
        is_shown = grounds.share_in(cause, evidence) >= _OF_THE_EVIDENCE
        is_plain = len(cause) <= _LONGEST_CAUSE and not (
            _gives_an_order(cause) or form.hedges(cause)
        )
        return cause if is_news and is_shown and is_plain and _is_public(cause) else ""

    def _lesson(self) -> None:
        reply, subject = self.reply, self.packet.subject
        assert subject.lesson is not None
        if subject.topic is Topic.DRAFT and not reply.keep:
            return
        if subject.topic is not Topic.DRAFT:
            other = self.links.get(reply.restates)
            is_merged = other and other.lesson and _covers(other.lesson, subject.lesson)
            self._accept(
                veto=reply.veto or "",
                restates=other.key if other and is_merged else "",
                sessions=subject.lesson.sessions,
            )
        if subject.topic is not Topic.FIX and not reply.veto:
            self._name_the_route(subject.lesson)
            self._accept(keeps=subject.topic is Topic.DRAFT)

    def _name_the_route(self, route: Lesson) -> None:
        description = _line(self.reply.description, _LONGEST_DESCRIPTION).rstrip(".。")
        # The calls' results are not among it: what only a tool printed describes no job.
        asked = _text_of(self.packet.shown.get("sightings", []))
        evidence = " ".join([route.words, asked, *(step.call for step in route.steps)])
        title = re.findall(r"[a-z0-9]{1,30}", self.reply.name.lower())[:_TITLE_WORDS]
        if description:
            _require_no_invention(description, evidence)
            if _gives_an_order(description) or not _is_public(description):
                raise UnfitError("its description is no description of a job")
            self._accept(rule=description, title=" ".join(title))
        elif self.packet.subject.topic is Topic.DRAFT:
            raise UnfitError("the model did not say what it is for")


def _require_no_invention(wording: str, evidence: str) -> None:
    # The reason is stored and shown to the owner, so it does not repeat what was invented.
    if grounds.invented_in(wording, evidence) or not grounds.share_in(wording, evidence):
        raise InventedError("the model's wording names what is not in the evidence")


def _is_public(text: str) -> bool:
    return redact(text) == text and "<" not in text and not is_personal(text)


def _gives_an_order(text: str) -> bool:
    plain = re.sub(r"^(?i:use (?:this |it )?(?:when|to|for)\b)", "", text)
    return (
        before_any_order(plain) != plain
        or bool(hazard(text))
        or "://" in text
        or form.drops_limits(text)
    )


def _covers(kept: Lesson, merged: Lesson) -> bool:
    """The one that stays has the other's steps, or names all that the other does."""
    if merged.steps:
        own, others = ({step.name for step in x.steps} for x in (merged, kept))
        return kept.key != merged.key and len(own & others) * 4 >= len(own) * 3
    named = set(_CODE.findall(advice(merged, "en")))
    return kept.key != merged.key and named <= set(_CODE.findall(advice(kept, "en")))


def _line(text: str, limit: int) -> str:
    line = one_line(redact_message(text[: 10 * limit]), 10 * limit)
    if len(line) > limit:
        raise UnfitError("the model's wording is too long")
    return line


def _text_of(shown: object) -> str:
    if isinstance(shown, dict | list):
        return " ".join(map(_text_of, shown.values() if isinstance(shown, dict) else shown))
    return str(shown)

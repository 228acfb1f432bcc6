"""Which lessons were told before the ledger was upgraded and no longer are, and why."""

import json
from collections import Counter
from pathlib import Path

from selfevod.claims import kinds
from selfevod.claims.fix import Silence
from selfevod.ledger.store import Ledger, Name
from selfevod.ledger.upgrade import NOTE
from selfevod.messages import as_message, msg
from selfevod.model.signal import Kind
from selfevod.skillgen import written
from selfevod.skillgen.survey import Survey


def note_what_is_told(state: Path, ledger: Ledger) -> None:
    """Call it before anything is written: the first write may come from another command."""
    if ledger.note(NOTE) == "[]":
        pieces = (piece for record in written.load_all(state) for piece in record.pieces)
        ids = {id_ for p in pieces if p.sort is not written.Sort.ENTRY for id_ in p.lessons}
        ledger.set_note(NOTE, json.dumps(sorted(ids) or None))


def since_the_upgrade(ledger: Ledger, surveys: list[Survey]) -> dict[str, int] | None:
    """How many for each reason. It is given once, and is None at any other time."""
    if not (note := ledger.note(NOTE)):
        return None
    ledger.set_note(NOTE, "")
    ids, by_project = set(json.loads(note) or ()), {found.project.path: found for found in surveys}
    names = (name for name in ledger.names() if name.id in ids and name.project in by_project)
    return dict(
        Counter(
            filter(None, (_why(name, by_project[name.project]) for name in names))
        ).most_common()
    )


def _why(name: Name, found: Survey) -> str:
    heirs = [
        x for x in found.lessons if x.id == name.id or any(s.id == name.anchor for s in x.evidence)
    ]
    if heirs:
        is_as_the_owner_wants = heirs[0].state in ("paused", "rejected")
        return "" if is_as_the_owner_wants or any(x.is_told for x in heirs) else heirs[0].why
    sightings = (s for s in found.evidence.of(Kind.FAILURE) if s.id == name.anchor)
    claim = next((kinds.explain(found.evidence.signal(s)) for s in sightings), None)
    return (
        as_message(claim.value)
        if isinstance(claim, Silence)
        else msg("the evidence no longer gives it")
    )

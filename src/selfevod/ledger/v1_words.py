"""Cuts the orders that version 1 stored as whole sentences down to their clauses."""

import sqlite3

import msgspec
from msgspec.structs import replace

from selfevod.detectors.cue_tables import load_cues
from selfevod.detectors.orders import order_in
from selfevod.model.signal import Signal


def cut_to_clauses(connection: sqlite3.Connection) -> None:
    lasting = (
        "SELECT row, body FROM signals WHERE lasting AND kind IN ('correction', 'knowledge_gap')"
    )
    for row, body in connection.execute(lasting).fetchall():
        try:
            signal = msgspec.json.decode(body, type=Signal)
        except ValueError:  # one damaged row must not cost the owner the rest
            connection.execute("DELETE FROM signals WHERE row = ?", (row,))
            continue
        order = order_in(signal.words, load_cues(), is_witnessed=True, is_accepted=True)
        words = order.words if order else signal.words
        cut = replace(signal, words=words, is_likely=not (order and order.is_standing))
        connection.execute(
            "UPDATE signals SET body = ? WHERE row = ?", (msgspec.json.encode(cut), row)
        )

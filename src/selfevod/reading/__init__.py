"""From the bytes of a transcript to the records that the ledger keeps of its tasks."""

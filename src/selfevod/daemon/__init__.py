"""Follows the hosts' stores into the ledger: once for `scan`, or for good as the daemon."""

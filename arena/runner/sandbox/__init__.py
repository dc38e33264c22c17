"""Confining a bot. All of the arena's Linux-only calls are in this package. See docs/security.md.

Each process that runs bots has a *warden*, a small process of its own that starts them, watches
their limits, and outlives a killed arena just long enough to clean up.
"""

"""The Linux back end, which runs bots in a bubblewrap or Landlock sandbox. See docs/security.md.

`backend.py` is the part that runs inside the arena. It starts a small separate process, the supervisor,
which starts the bots, enforces their limits, and cleans up after them even if the arena is killed.
"""

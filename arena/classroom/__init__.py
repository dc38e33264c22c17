"""A class: from a course system's download to marks. See docs/class.md."""

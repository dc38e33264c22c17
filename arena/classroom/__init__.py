"""A class: reading its download, matching hand-ins to students, and writing marks and feedback."""

"""The next step that the terminal offers for each kind of error or fault. Only front ends name flags."""

from arena.errors import Hint

_WHOLE_FOLDER = "For a bot of several files, name their folder and not the one file."
HINTS: dict[Hint, str] = {
    "memory_limit": "To allow more, raise --memory-mb.",
    "tight_limits": "Raise --start-ms, --move-ms or --memory-mb.",
    "debugger": "To step through a game, use `arena replay --debug`.",
    "missing_file": _WHOLE_FOLDER,
    "missing_library": f"The organiser offers a library by adding it to ARENA_LIBRARIES. {_WHOLE_FOLDER}",
    "missing_tool": "`arena doctor` lists the languages that work on this machine.",
    "which_game": "Choose with --game.",
    "which_rules": "Set each option with --rule.",
    "which_seat": "Choose with --seat.",
    "which_results": "Check --results and --db.",
    "needs_sandbox": "Leave out --sandbox none.",
    "own_bot": "If it is your own, add --sandbox none, or run this in a terminal and answer yes.",
    "make_archive": "Make one with `arena export --archive FILE`.",
    "make_saved_game": "Make one with `arena match --save FILE`.",
    "make_position": "Save one with `arena replay ID --turn N --save-position FILE`.",
    "list_practice": "`arena history --practice --game {game}` lists the practice games that are kept.",
    "backup_exists": "Name a new file, or add --restore to read this one.",
    "backup_database": "Name it with `arena backup FILE --db sqlite:///PATH`.",
    "learn": "`arena games --learn {game}` may give it one.",
    "learn_these_rules": "Run `arena games --learn {game}` with the same --rule or --rules.",
    "without_luck": "--no-luck plays without it.",
    "other_address": "Change --port or --host.",
    "no_plugin": "Leave out --ship.",
    "more_seconds": "If it needs more time, raise --seconds.",
    "restore_elsewhere": "Restore to a new --results folder or --db.",
    "new_student": "`arena roster` lists everyone, and `arena appeal --new` adds a student.",
    "terminal_play": "Leave out --open to play in the terminal.",
    "crash": "If the game is a plug-in, `arena games --game {game} --check` looks for faults in its rules.",
}

"""A command whose `--help` lists its own options first, and the shared ones under headings."""

import click

# The options that many commands share, by heading. All others are the command's own.
_SHARED = {
    "Rules and limits": "rule rules start_ms move_ms bank_ms memory_mb series_games fresh seed",
    "What is recorded": "no_luck log_kb",
    "Where bots run": "workers cluster sandbox verbose",
    "Where results are stored": "results db",
}
_HEADINGS = {name: heading for heading, names in _SHARED.items() for name in names.split()}


class Command(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in ("Options", *_SHARED)}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (line := option.get_help_record(ctx)):
                sections[_HEADINGS.get(option.name or "", "Options")].append(line)
        for heading, lines in sections.items():
            if lines:
                with formatter.section(heading):
                    formatter.write_dl(lines)

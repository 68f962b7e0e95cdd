"""A Click command that takes its options from the shared table."""

from collections.abc import Callable
from typing import Any

import click

from idseval.cli.options import SECTIONS, Option


class Command(click.Command):
    """Shows its options under their sections' headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, options in SECTIONS.items():
            records = (own.get_help_record(ctx) for own in self.params if own.name in options)
            if rows := list(filter(None, records)):
                with formatter.section(heading):
                    formatter.write_dl(rows, col_max=32)


def _click_option(name: str, option: Option) -> click.Option:
    flag = [f"--{name.replace('_', '-')}"]
    if not option.metavar:
        return click.Option(flag, is_flag=True, default=None, help=option.help)
    # Each takes any number of values, so that a second one is refused and never silently wins.
    return click.Option(
        flag,
        type=option.kind,
        metavar=option.metavar,
        help=option.help,
        multiple=True,
        callback=lambda _, parameter, values: _values(parameter, values, option),
    )


def _values(parameter: click.Parameter, values: tuple[Any, ...], option: Option) -> Any:
    if len(values) > 1 and not option.repeats:
        raise click.BadParameter("give it only once.", param=parameter)
    return None if not values else list(values) if option.repeats else values[0]


def command(group: click.Group, *names: str) -> Callable[[Callable[..., None]], click.Command]:
    """Add a command with these options, or whole sections of them. It is passed only those that are given."""
    options = [
        _click_option(name, option)
        for heading, section in SECTIONS.items()
        for name, option in section.items()
        if name in names or heading in names
    ]

    def add(function: Callable[..., None]) -> click.Command:
        made = group.command(cls=Command, params=options)(function)
        made.callback = lambda **given: function(**{name: own for name, own in given.items() if own is not None})
        return made

    return add

"""A Click command that takes its options from their declarations."""

from collections.abc import Callable
from typing import Any

import click

from idseval.options.declaration import Option, flag_of, options_of
from idseval.options.groups import GROUPS, OPTIONS
from idseval.options.keywords import names_in


class Command(click.Command):
    """Shows its options under their groups' headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for group in GROUPS:
            records = (
                parameter.get_help_record(ctx) for parameter in self.params if parameter.name in options_of(group)
            )
            if rows := list(filter(None, records)):
                with formatter.section(str(group.__doc__)):
                    formatter.write_dl(rows, col_max=32)


def _click_option(name: str, option: Option) -> click.Option:
    if not option.metavar:
        return click.Option([flag_of(name)], is_flag=True, default=None, help=option.describe())
    # Each takes any number of values, so that a second one is refused and never silently wins.
    return click.Option(
        [flag_of(name)],
        type=option.kind,
        metavar=option.metavar,
        help=f"{option.describe()} Repeatable." if option.repeats else option.describe(),
        multiple=True,
        callback=lambda _, parameter, values: _values(parameter, values, option),
    )


def _values(parameter: click.Parameter, values: tuple[Any, ...], option: Option) -> Any:
    if len(values) > 1 and not option.repeats:
        raise click.BadParameter("give it only once.", param=parameter)
    return None if not values else list(values) if option.repeats else values[0]


def command(group: click.Group, keywords: type | None = None) -> Callable[[Callable[..., None]], click.Command]:
    """Add a command with the options of a public function. It is passed only those that are given."""
    options = [_click_option(name, OPTIONS[name]) for name in (names_in(keywords) if keywords else ())]

    def add(function: Callable[..., None]) -> click.Command:
        made = group.command(cls=Command, params=options)(function)
        made.callback = lambda **given: function(**{name: value for name, value in given.items() if value is not None})
        return made

    return add

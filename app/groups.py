"""Groups of options: a dataclass among a command's parameters, and a section of its help."""

import inspect
from collections import defaultdict
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from typing import Any

from typer.core import TyperCommand

Command = Callable[..., None]


def _groups(command: Command) -> dict[str, Any]:
    parameters = inspect.signature(command).parameters
    return {
        name: each.annotation for name, each in parameters.items() if is_dataclass(each.annotation)
    }


def with_groups_spread(command: Command) -> Command:
    """For Typer, which knows only flat options: each of a dataclass's fields becomes one."""
    parameters, groups = inspect.signature(command).parameters, _groups(command)
    own = [parameter for name, parameter in parameters.items() if name not in groups]
    for group in groups.values():
        own += inspect.signature(group).parameters.values()

    def spread(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in own]
    vars(spread)["__signature__"] = inspect.Signature(keywords)
    spread.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    spread.__doc__ = command.__doc__
    return spread


def grouped_help(command: Command) -> type[TyperCommand]:
    """Each group's docstring heads its options."""
    titles = {
        field.name: group.__doc__.rstrip(".")
        for group in _groups(command).values()
        for field in fields(group)
    }

    class Grouped(TyperCommand):
        def format_options(self, ctx: Any, formatter: Any) -> None:
            sections = defaultdict[str, list[Any]](list, Arguments=[], Options=[])
            for parameter in self.get_params(ctx):
                usual = "Arguments" if parameter.param_type_name == "argument" else "Options"
                if record := parameter.get_help_record(ctx):
                    sections[titles.get(parameter.name or "", usual)].append(record)
            for title in filter(sections.get, sections):
                with formatter.section(title):
                    formatter.write_dl(sections[title])

    return Grouped

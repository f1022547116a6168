"""Click commands whose parameters are declared by annotations: `Annotated[int, Option(...)]`.

Typer reads the same declarations, but checks the values with Pydantic, whose import takes longer
than NumPy's.
"""

from collections.abc import Callable
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import click


class Argument:
    """A positional parameter. If it is a list, it takes all the words that are left."""

    def __init__(self, *, metavar: str, help: str) -> None:
        self.metavar, self.help = metavar, help


class Option:
    """By default it is named after its parameter. If it is a list, it may be repeated."""

    def __init__(
        self,
        *names: str,
        help: str,
        metavar: str | None = None,
        min: int | None = None,
        max: int | None = None,
        show_default: bool | str = True,
    ) -> None:
        self.names, self.bounds = names, (min, max)
        self.shown: dict[str, Any] = {
            "help": help,
            "metavar": metavar,
            "show_default": show_default,
        }


class Command(click.Command):
    def __init__(self, name: str, callback: Callable[..., None], **settings: Any) -> None:
        settings["params"] = [*map(_parameter, signature(callback).parameters.values())]
        super().__init__(name, callback=callback, **settings)


class Commands(click.Group):
    """Its decorator `command()` reads a function's annotations."""

    command_class = Command


def _parameter(parameter: Parameter) -> click.Parameter:
    kind, declared = get_args(parameter.annotation)
    if get_origin(kind) in (Union, UnionType):
        [kind] = set(get_args(kind)) - {NoneType}
    is_required = parameter.default is parameter.empty
    settings: dict[str, Any] = {"required": True} if is_required else {"default": parameter.default}
    if is_list := get_origin(kind) is list:
        [kind] = get_args(kind)
        settings["callback"] = lambda _context, _parameter, given: list(given or ()) or None
    if isinstance(declared, Argument):
        settings |= {"nargs": -1 if is_list else 1, **vars(declared)}
        return click.Argument([parameter.name], type=kind, **settings)
    flag = parameter.name.replace("_", "-")
    names = declared.names or [f"--{flag}/--no-{flag}" if kind is bool else f"--{flag}"]
    settings |= {"is_flag": True} if kind is bool else {"type": _type(kind, declared.bounds)}
    settings |= declared.shown
    settings["metavar"] = settings["metavar"] or {int: "N", float: "X"}.get(kind)
    return click.Option([*names, parameter.name], multiple=is_list, **settings)


def _type(kind: Any, bounds: tuple[int | None, int | None]) -> Any:
    if get_origin(kind) is Literal:
        return click.Choice(get_args(kind))
    if bounds == (None, None):
        return kind
    return click.IntRange(*bounds) if kind is int else _FloatRange(*bounds)


class _FloatRange(click.FloatRange):
    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        number = super().convert(value, param, ctx)
        if number != number:  # Click lets NaN through, as it is neither too small nor too large
            self.fail(f"{value} is not a number.", param, ctx)
        return number

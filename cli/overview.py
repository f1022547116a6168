"""Where each command is declared, and their list in `onps --help`, by what a reader came to do."""

from collections.abc import Iterator, Mapping
from importlib import import_module

import click

SECTIONS = {
    "Check the theory": {
        "verify": "verify",
        "check": "check",
        "theory": "shannon orbits",
        "study": "study",
        "memory": "memory",
    },
    "Work with machines": {
        "machines": "dyck convert draw reduce",
        "rank": "rank",
        "decisions": "equiv subset empty",
        "prediction": "mass next sample",
        "measures": "best expect series distance",
        "training": "train",
    },
    "Check data": {
        "fitting": "fit",
        "scanning": "scan",
        "documents": "run canon",
        "profile": "profile",
    },
}
"""Under each title, modules of `onps.cli.commands`, and the commands that they declare."""

_MODULES = {
    name: module
    for section in SECTIONS.values()
    for module, names in section.items()
    for name in names.split()
}


class AllCommands(Mapping[str, click.Command]):
    """The commands by name. A module is imported when one of its commands is looked up."""

    def __getitem__(self, name: str) -> click.Command:
        commands: click.Group = import_module(f"onps.cli.commands.{_MODULES[name]}").app
        return commands.commands[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MODULES)

    def __len__(self) -> int:
        return len(_MODULES)


class GroupedCommands(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        room = formatter.width - width - 6  # for a summary, after the indent and the gap
        for title, section in SECTIONS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(room))
                for name in " ".join(section.values()).split()
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

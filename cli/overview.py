"""The list of commands in `onps --help`, grouped by what a reader came to do."""

from typing import Any

from typer.core import TyperGroup

SECTIONS = {
    "Check the theory": "verify check shannon orbits study memory",
    "Work with machines": (
        "dyck convert draw reduce rank equiv subset empty "
        "mass next sample best expect series distance train"
    ),
    "Check data": "fit scan run canon profile",
}


class GroupedCommands(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        room = formatter.width - width - 6  # for a summary, after the indent and the gap
        for title, names in SECTIONS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(room))
                for name in names.split()
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

"""The `onps` command: arguments in, tables out."""

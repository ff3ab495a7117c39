"""Command lines that carry on with the study that the user named."""

import shlex
from argparse import Namespace


def study_flags(args: Namespace) -> list[str]:
    files = ["--configfile", *map(str, args.configfile)] if args.configfile else []
    return files + (["--config", *args.config] if args.config else [])


def command_line(args: Namespace, start: str) -> str:
    return f"{start} {shlex.join(study_flags(args))}".strip()

"""The error for input that can be read in several ways."""

import os
import shlex
import subprocess
from collections.abc import Sequence

from termsieve.support.errors import InputError


class ChoiceError(InputError):
    """Input that can be read in several ways. Each choice is some options, and what they give."""

    def __init__(self, question: str, choices: Sequence[tuple[Sequence[str], str]] = ()) -> None:
        super().__init__(question)
        self.choices = choices

    def lines(self, command: Sequence[str] = ()) -> list[str]:
        """Return the question, then each choice: a comment, and this command with its options."""
        quoted = subprocess.list2cmdline if os.name == "nt" else shlex.join
        lines = [self.args[0]]
        for options, sample in self.choices:
            lines += [f"  # {sample}", f"  {quoted([*command, *options])}"]
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines())

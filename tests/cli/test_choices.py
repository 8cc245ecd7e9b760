import json
import shlex
from pathlib import Path

FILE = Path(__file__).parents[1] / "reading" / "files" / "jira-export.csv"


def test_each_choice_is_a_command_to_paste(cli):
    command = ["inspect", FILE, "--format", "json"]
    for wanted, sample in ("--label 'Issue Type'", "'Task'"), ("--text Summary", "'invoice our"):
        lines = cli(*command, status=2).notes.splitlines()
        at = next(at for at, line in enumerate(lines) if line.endswith(wanted))
        assert lines[at - 1].startswith(f"  # {sample}")
        program, *command = shlex.split(lines[at])
        assert program == "termsieve"
    assert json.loads(cli(*command))["labels"] == {"Bug": 12, "Story": 12, "Task": 12}

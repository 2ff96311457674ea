"""No command of a page escapes test_commands.py, and no mark covers more than it names."""

import pytest

from pages import Command, commands_in

PAGE = """\
Type `oxbench run`, for example `oxbench run
inputs/a.toml`.

<!-- needs network: setup -->
<!-- needs gpu: sbatch -->
<!-- prepare: touch a -->
```sh
scripts/setup && sbatch job.sh   # a comment && no command
for n in 1 2; do
  true && echo $n
done
```

```toml
size = 1
```
<!-- tested by .ci/run -->
```
oxbench run \\
  --size 1
```

    oxbench-analyze summary results/
"""


def test_every_command_is_found_with_its_marks():
    assert commands_in(PAGE) == [
        Command(1, "oxbench run inputs/a.toml"),
        Command(8, "scripts/setup", needs={"network"}, preparation=["touch a"]),
        Command(8, "sbatch job.sh", needs={"gpu"}),
        Command(9, "for n in 1 2; do\ntrue && echo $n\ndone"),
        Command(19, "oxbench run \\\n--size 1", tested_by=".ci/run"),
        Command(23, "oxbench-analyze summary results/"),
    ]


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ("<!-- needs luck -->\n```\ntrue\n```", "line 1: the mark 'needs luck'"),
        ("<!-- needs gpu: sbatch -->\n```\ntrue\n```", "fits no command"),
        ("<!-- needs gpu -->\nA sentence.\n```\ntrue\n```", "fits no command"),
        ("```\necho 'open\ntrue\n```", "line 2: the shell cannot read"),
    ],
)
def test_a_page_that_would_hide_a_command_is_refused(page, message):
    with pytest.raises(ValueError, match=message):
        commands_in(page)

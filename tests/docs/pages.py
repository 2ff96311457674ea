"""Finds the commands in a Markdown page, with their marks. CONTRIBUTING.md describes the marks."""

import re
import subprocess
from dataclasses import dataclass, field

NOT_SHELL = {"text", "python", "cpp", "cmake", "toml", "json", "csv"}

PARTS = re.compile(
    r"^ *<!-- (?P<mark>(?:needs|tested by|prepare:) [^\n]*?) -->$"
    r"|^ *(?P<fence>```|~~~)(?P<language>\w*)\n(?P<block>.*?)^ *(?P=fence)$"
    r"|(?P<paragraph>(?:^(?! *(?:```|~~~|<!--))[^\n]+\n)+)",
    re.MULTILINE | re.DOTALL,
)
MARK = re.compile(r"(?:needs (gpu|network|root|modules|minutes)|tested by (\S+))(?:: (.+))?")
# In a sentence, a program is a command if a path or && follows; otherwise it is only named.
PROGRAMS = r"\S*oxbench(?:-analyze)?|scripts/\S+|sbatch|srun|mpirun|bash|cmake|pip|python|pytest"
WHOLE_COMMAND = re.compile(rf"(?:\w+=\S+ )*(?:{PROGRAMS}) .*(?:/|&&).*")


@dataclass
class Command:
    line: int
    text: str
    needs: set[str] = field(default_factory=set)
    tested_by: str = ""
    preparation: list[str] = field(default_factory=list)


def is_complete(text):
    check = subprocess.run(["bash", "-n", "-c", text], capture_output=True, check=False)
    return check.returncode == 0 and not check.stderr and not text.endswith("\\")


def commands_in_block(block, first_line):
    """One for each line, and for each side of &&, unless the shell would read on."""
    commands, unfinished = [], None
    for number, line in enumerate(block.splitlines(), first_line):
        line = re.sub(r"(^|\s+)# .*", "", line).strip()
        for index, piece in enumerate(line.split(" && ") if line else []):
            if unfinished:
                unfinished.text += (" && " if index else "\n") + piece
            else:
                commands.append(Command(number, piece))
            unfinished = None if is_complete(commands[-1].text) else commands[-1]
    if unfinished:
        raise ValueError(f"line {unfinished.line}: the shell cannot read '{unfinished.text}'")
    return commands


def commands_in_paragraph(paragraph, first_line):
    commands = []
    for span in re.finditer(r"`([^`]+)`|^ {4,}([^`\n]+)$", paragraph, re.MULTILINE):
        text = " ".join((span[1] or span[2]).split())
        if WHOLE_COMMAND.fullmatch(text):
            commands.append(Command(first_line + paragraph.count("\n", 0, span.start()), text))
    return commands


def apply_mark(mark, line, commands):
    if mark.startswith("prepare: ") and commands:
        commands[0].preparation.append(mark.removeprefix("prepare: "))
        return
    parsed = MARK.fullmatch(mark)
    chosen = [command for command in commands if parsed and (parsed[3] or "") in command.text]
    if not chosen:
        raise ValueError(f"line {line}: the mark '{mark}' is unknown, or fits no command")
    for command in chosen:
        if parsed[1]:
            command.needs.add(parsed[1])
        else:
            command.tested_by = parsed[2]


def commands_in(page):
    commands, marks = [], []
    for part in PARTS.finditer(page + "\n"):
        line = page.count("\n", 0, part.start()) + 1
        if part["mark"]:
            marks.append((part["mark"], line))
            continue
        if part["paragraph"]:
            found = commands_in_paragraph(part["paragraph"], line)
        elif part["language"] in NOT_SHELL:
            found = []
        else:
            found = commands_in_block(part["block"], line + 1)
        while marks:
            apply_mark(*marks.pop(0), found)
        commands += found
    return commands

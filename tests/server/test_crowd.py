"""Three real servers edit, run, test and revert in one checkout at once. `CROWD_SEEDS=0-50` tries more seeds.

Each piece of work is a line of its own, so its fate can be followed through the journal and on the disk.
"""

import os
import random
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import pytest

from tests.support.project import Served

FIRST, _, LAST = os.environ.get("CROWD_SEEDS", "1").partition("-")
STEPS = 25
NAMES = ["ann", "bob", "cy"]
SHARED = ["a.txt", "b.txt", "c.txt"]
FILES = {
    "Makefile": "test:\n\t@sleep 0.05; ! grep -q broken *.flag\n",
    **dict.fromkeys([*SHARED, *(f"{name}.flag" for name in NAMES)], "start\n"),
}


@dataclass
class Agent:
    name: str
    jade: Served
    dice: random.Random
    replies: list = field(default_factory=list)
    work: dict = field(default_factory=dict)  # each line that it wrote, with its file
    reverts: dict = field(default_factory=dict)  # each revision by which it undid, and whether by force
    verdicts: list = field(default_factory=list)  # a revision, and whether its tests were said to pass
    latest: int = 1

    def act(self):
        for step in range(STEPS):
            action = self.dice.choice([self.edit, self.edit, self.run, self.run, self.fix, self.test, self.revert])
            action(f"{self.name}-{step}")

    def ask(self, tool, **arguments):
        text, refused = self.jade.answer(tool, arguments)
        assert "Jade failed" not in text, text
        self.replies.append(text)
        line = text.partition("\n")[0]
        self.latest = max([self.latest, *map(int, re.findall(r"\br(\d+)", line))])
        return "" if refused else line

    def edit(self, line):
        path = self.dice.choice(SHARED)
        if self.ask("insert", path=path, text=f"{line}\n"):
            self.work[line] = path

    def run(self, line):
        path = self.dice.choice([*SHARED, "made.txt", f"{line}.txt"])
        before, after = (self.dice.choice([0, 0.02, 0.1]) for _ in range(2))
        assert self.ask("run", command=f"sleep {before}; echo {line} >> {path}; sleep {after}").startswith("pass")
        self.work[line] = path

    def fix(self, line):
        path, text = f"{self.name}.flag", f"{line} {self.dice.choice(['sound', 'sound', 'broken'])}\n"
        edits = [{"op": "replace_range", "path": path, "startLine": 1, "endLine": 1, "newText": text}]
        said = self.ask("apply", edits=edits, check="tests", onFail="revert")
        if said and "changed during the check" not in said:
            self.verdicts.append((int(re.search(r"→ r(\d+)", said)[1]), "tests: pass" in said))

    def test(self, _):
        said = self.ask("run_tests")
        if "changed while it ran" not in said:
            self.verdicts.append((int(re.search(r"· r(\d+)", said)[1]), said.startswith("pass")))

    def revert(self, _):
        force, target = self.dice.random() < 0.4, max(self.latest - self.dice.randint(1, 6), 1)
        paths = self.dice.choice([[], [self.dice.choice(SHARED)]])
        said = self.ask("revert", checkpointId=f"r{target}", force=force, paths=paths)
        if made := re.search(r"→ r(\d+)", said):
            self.reverts[int(made[1])] = force

    def was_told(self, path, revision):
        notice = rf"Another agent undid [^;\n]*\b{re.escape(path)}[^;\n]*; r{revision - 1} has them"
        return any(re.search(notice, reply) for reply in self.replies)


def history(journal):
    """Each change as a revision, a path, and the lines before and after."""

    def lines(version):
        return journal.load(version).data.decode().splitlines() if version else []

    return [(it.revision, it.path, lines(it.before), lines(it.after)) for it in journal.entries(0)]


@pytest.mark.parametrize("seed", range(int(FIRST), int(LAST or FIRST) + 1))
def test_no_work_is_lost_unsaid_and_no_verdict_is_of_another_edit(served, jade, seed):
    first = served(FILES)
    servers = [first, served(root=first.root), served(root=first.root)]
    agents = [Agent(name, it, random.Random(f"{seed} {name}")) for name, it in zip(NAMES, servers, strict=True)]
    for agent in agents:
        agent.ask("events")
    with ThreadPoolExecutor() as pool:
        list(pool.map(Agent.act, agents))
    for agent in agents:
        agent.ask("events")
    changes = history(jade(root=first.root).worktree.workspace.journal)

    tree = {path: text.splitlines() for path, text in FILES.items()}
    is_sound = {1: True}
    for revision, path, before, after in changes:
        assert before == tree.get(path, []), f"r{revision} does not follow on from the last change to {path}"
        tree[path] = after
        is_sound[revision] = not any("broken" in line for name in NAMES for line in tree[f"{name}.flag"])
    on_disk = {path: data.decode().splitlines() for path, data in first.files().items()}
    assert {path: lines for path, lines in tree.items() if lines} == on_disk

    forced = {revision for agent in agents for revision, force in agent.reverts.items() if force}
    for agent in agents:
        assert agent.work
        for revision, passed in agent.verdicts:
            assert passed == is_sound[max(it for it in is_sound if it <= revision)], f"the verdict on r{revision}"
        for line, path in agent.work.items():
            removals = [it for it, name, before, after in changes if line in before and line not in after]
            if removals and removals[0] not in agent.reverts:
                assert removals[0] in forced, f"r{removals[0]} undid {line} without force"
            if line not in on_disk.get(path, []):
                assert removals, f"{line} is neither on disk nor in the journal"
                last = removals[-1]
                assert last in agent.reverts or agent.was_told(path, last), f"r{last} undid {line} unsaid"

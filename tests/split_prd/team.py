"""A team that works on a backlog at random, and a planner that does just what it is asked.

The team knows only what it wrote and what GitHub shows: it reads no marker's state, and calls nothing of the command's.
"""

import json
import random
import re
from contextlib import suppress

import pytest

from tests.split_prd.script import slice_
from tests.split_prd.test_crashes import Killed, die_after_write
from tests.standins.messages import Scripted

CRITERION = re.compile(r"Feature (\d+) (?:reaches \d+%|passes check \d+)\.")


def criteria_in(text):
    return {found[0] for found in CRITERION.finditer(text)}


def feature_of(criterion):
    return int(CRITERION.fullmatch(criterion)[1])


def tagged(text, tag):
    found = re.search(rf"(?s)<{tag}>\n(.*?)\n</{tag}>", text)
    return found[1] if found else ""


def answer(call):
    return Scripted(call.kind, {"misfiled": [], "bad_slices": []} if call.kind == "Review" else amendment(call))


def amendment(call):
    """Plan a slice for each feature, keep the open ones up to date, and carry out feedback by its issue numbers."""
    listed = re.findall(r"\[(\w+)\] .*Feature (\d+) must reach (\d+%)", tagged(call.shared, "prd"))
    features = {int(number): (id_, f"Feature {number} reaches {value}.") for id_, number, value in listed}
    before = {s["key"]: s for s in json.loads(tagged(call.task, "plan") or '{"slices": []}')["slices"]}
    rows = re.findall(r"- (\S+) = (\S+) \((.*?)\):", tagged(call.shared, "slices"))
    keys = {name: key for name, key, _ in rows}
    closed = {key for _, key, state in rows if state in ("finished", "closed as not planned")}
    asks = {key: list(s["criteria"]) for key, s in before.items() if key not in closed}

    def add(criterion):
        taken = {*before, *asks, *keys.values()}
        asks[next(key for n in range(999) if (key := f"part-{feature_of(criterion)}-{n}") not in taken)] = [criterion]

    feedback = tagged(call.shared, "feedback")
    if fold := re.match(r"Fold (\S+) into (\S+)", feedback):
        if keys.get(fold[1]) in asks and keys.get(fold[2]) in asks:
            asks[keys[fold[2]]] += asks.pop(keys[fold[1]])
    elif check := CRITERION.search(feedback):
        builders = [asked for asked in asks.values() if int(check[1]) in map(feature_of, asked)]
        builders[0].append(check[0]) if builders else add(check[0])
    built = {id_ for key in closed & before.keys() for id_ in before[key]["passages"]}
    for number, (id_, criterion) in features.items():
        if id_ not in built and not any(number in map(feature_of, asked) for asked in asks.values()):
            add(criterion)

    slices = {}
    for key, asked in asks.items():
        if own := [number for number in dict.fromkeys(map(feature_of, asked)) if number in features]:
            checks = [text for text in asked if "check" in text and feature_of(text) in own]
            words = {"criteria": [*(features[number][1] for number in own), *checks]}
            slices[key] = before.get(key, slice_(key, [], list(before)[:1])) | words
            slices[key]["passages"] = [features[number][0] for number in own]
    for one in slices.values():
        one["blocked_by"] = [key for key in one["blocked_by"] if key in slices or key in closed & before.keys()]
    return {
        "slices": [one for key, one in slices.items() if one != before.get(key)],
        "remove_slices": sorted(before.keys() - slices.keys() - closed),
        "set_aside": [],
        "qa_checks": ["Try every feature."],
    }


class Team:
    """People who edit a PRD and its slices, with a record of all that Wardmote must not lose."""

    def __init__(self, world, seed):
        self.world, self.github, self.random = world, world.github, random.Random(seed)
        self.log = []
        self.count = 3
        self.features = {1: 80, 2: 80, 3: 80}
        self.filed = set()
        """The criteria that the backlog must ask for, as of the last time that a plan was filed."""
        self.checks, self.folds = set(), []
        """What revisions have asked for: all the checks, and the folds that still wait."""
        self.waits_for = None
        """The features for which a plan is waiting."""
        self.notes, self.ticks, self.labels, self.started, self.declined = set(), set(), set(), {}, set()
        self.write_prd()
        self.split()

    def step(self):
        moves = {
            self.edit_prd: 4,
            self.split: 4,
            self.preview: 1,
            self.revise: 3,
            self.apply: 4 if self.waits_for else 0,
        }
        moves |= {self.comment: 1, self.label: 1, self.assign: 3, self.edit: 2, self.tick: 2, self.close: 2}
        moves |= {self.unassign: 1, self.reopen: 2, self.take: 3}
        [move] = self.random.choices(list(moves), list(moves.values()))
        self.log.append(move.__name__)
        move()

    def slices(self, state="open"):
        issues = [issue for issue in self.world.issue.children if not issue.title.startswith("Final QA")]
        return [issue for issue in issues if state in (issue.state, "all")]

    def some(self, issues):
        """Return a list of one of these issues, or of none. Those on which a change waits are likelier."""
        chosen = self.random.choices(issues, [4 if self.waiting(issue) else 1 for issue in issues]) if issues else []
        self.log += [f"#{issue.number}" for issue in chosen]
        return chosen

    def fresh(self):
        self.count += 1
        return self.count

    # On the PRD

    def write_prd(self):
        self.world.issue.body = "".join(f"- Feature {n} must reach {value}%.\n" for n, value in self.features.items())

    def edit_prd(self):
        number, how = self.random.choice(list(self.features)), self.random.random()
        if how < 0.2:
            self.features[self.fresh()] = 80
        elif how < 0.4 and len(self.features) > 2:
            del self.features[number]
        else:
            self.features[number] = self.random.choice([70, 80, 90])
        self.log.append(dict(self.features))
        self.write_prd()

    def run(self, event):
        """Run the job for an event. Now and then it dies after some write, and is run again. Return whether it did."""
        with pytest.MonkeyPatch.context() as patch, suppress(Killed):
            if self.random.random() < 0.2:
                die_after_write(patch, self.random.randint(1, 12))
            self.world.action(event)
            return False
        self.log.append("(died)")
        self.world.action(event)
        return True

    def command(self, typed):
        has_died = self.run(self.world.comment(f"/split-prd {typed}"))
        key = f"comment-{self.world.last.id}/split-prd"
        [reply] = [comment.body for comment in self.world.issue.comments if key in comment.body]
        if "**Nothing is filed yet.**" in reply:
            self.waits_for = dict(self.features)
        elif re.search("### (Filed|Updated|The PRD has not changed)", reply) or (has_died and "No plan is" in reply):
            self.was_filed()
        else:
            assert typed == "apply" and self.waits_for != self.features, reply  # noqa: PT018
        return reply

    def was_filed(self):
        self.checks = {check for check in self.checks if feature_of(check) in self.features}
        self.filed = {f"Feature {number} reaches {value}%." for number, value in self.features.items()} | self.checks
        for issue in self.folds:
            assert issue.state == "closed" or "no longer needed" in self.waiting(issue), "a revision was lost"
        self.waits_for, self.folds = None, []

    def split(self):
        self.command("")

    def preview(self):
        self.command("--preview")

    def apply(self):
        self.command("apply")

    def revise(self):
        needed = [
            issue for issue in self.slices() if "no longer" not in self.waiting(issue) and issue not in self.folds
        ]
        if len(needed) > 2 and self.random.random() < 0.4:
            one, other = self.random.sample(needed, 2)
            self.log.append(f"#{one.number} into #{other.number}")
            if f"- #{one.number} " in self.command(f"revise Fold #{one.number} into #{other.number}"):
                self.folds.append(one)
        else:
            check = f"Feature {self.random.choice(list(self.features))} passes check {self.fresh()}."
            self.log.append(check)
            self.checks.add(check)
            self.command(f"Please make sure: {check}")

    # On a slice

    def start(self, issue):
        self.started[issue.number] = criteria_in(issue.body)

    def comment(self):
        for issue in self.some(self.slices()):
            self.github.add_comment(issue, "reader", "Any news?")

    def label(self):
        for issue in self.some(self.slices()):
            issue.labels.append(f"area-{self.fresh()}")
            self.labels.add((issue.number, issue.labels[-1]))

    def assign(self):
        for issue in self.some(self.slices()):
            issue.assignees = ["writer"]
            self.start(issue)

    def unassign(self):
        for issue in self.some([issue for issue in self.slices() if issue.assignees]):
            issue.assignees = []
            del self.started[issue.number]

    def edit(self):
        for issue in self.some(self.slices()):
            lines, note = issue.body.splitlines(), f"- [ ] Note {self.fresh()}."
            lines.insert(self.random.randint(1, len(lines)), note)
            self.github.edit_event(issue, self.random.choice(["\n", "\r\n"]).join(lines), "writer")
            self.notes.add((issue.number, note))
            self.start(issue)

    def tick(self):
        for issue in self.some(self.slices()):
            criterion = self.random.choice(sorted(criteria_in(issue.body)))
            self.github.edit_event(issue, issue.body.replace(f"[ ] {criterion}", f"[x] {criterion}"), "writer")
            self.ticks.add((issue.number, criterion))
            self.start(issue)

    def close(self):
        for issue in self.some(self.slices()):
            reason = self.random.choice(["completed", "completed", "not_planned"])
            self.log.append(reason)
            if reason == "not_planned" and "no longer" not in self.waiting(issue):
                self.declined |= set(map(feature_of, criteria_in(issue.body + self.waiting(issue))))
            self.started.pop(issue.number, None)
            self.folds = [folded for folded in self.folds if folded is not issue]
            self.run(self.github.close_event(issue, "writer", reason))

    def reopen(self):
        for issue in self.some(self.slices("closed")):
            self.start(issue)
            self.world.action(self.github.close_event(issue, "writer", "reopened"))

    def take(self):
        for issue in self.some([issue for issue in self.slices() if "A change waits" in self.waiting(issue)]):
            self.take_on(issue)

    def take_on(self, issue):
        shown = self.asked(issue)
        self.run(self.world.comment("/split-prd apply", on=issue))
        assert (criteria_in(issue.body), self.waiting(issue)) == (shown, ""), "what was taken is not what was shown"
        self.ticks = {(number, text) for number, text in self.ticks if number != issue.number or text in shown}
        self.started.pop(issue.number, None)
        if issue.assignees or any(number == issue.number for number, _ in self.notes | self.ticks):
            self.start(issue)

    # What a reader sees

    def waiting(self, issue):
        """Return the offer or the notice that stands on a slice."""
        standing = re.compile(r"-->\n### (A change waits|This slice is no longer needed)")
        found = [comment.body for comment in issue.comments if standing.search(comment.body)]
        assert len(found) <= 1, "two offers seem to wait"
        return "".join(found)

    def asked(self, issue):
        """Return the criteria that a slice has once it takes what waits on it."""
        waiting = self.waiting(issue)
        if "no longer needed" in waiting and not (issue.state == "closed" and issue.state_reason == "completed"):
            return set()
        removed, added = (criteria_in("\n".join(re.findall(rf"(?m)^[{sign}] Feature.*", waiting))) for sign in "-+")
        return criteria_in(issue.body) - removed | added

    def check(self):
        self.world.replies()
        self.check_peoples_work()
        said = "\n".join(comment.body for comment in self.world.issue.comments)
        covered = set()
        for issue in self.slices("all"):
            is_known = issue.state == "open" or f"#{issue.number} was closed while a change was waiting" in said
            covered |= self.asked(issue) if is_known or issue.state_reason == "not_planned" else set()
            covered |= criteria_in(issue.body) if issue.state == "closed" else set()
        lost = {text for text in self.filed - covered if not ("check" in text and feature_of(text) in self.declined)}
        assert lost == set(), "a requirement or a revision was lost"
        for issue in self.slices():
            is_warned = any("may be out of date" in comment.body for comment in issue.comments)
            assert self.asked(issue) <= self.filed or is_warned, f"#{issue.number} is outdated without a notice"

    def check_peoples_work(self):
        issues = self.github.issues
        for number, note in self.notes:
            assert issues[number].body.count(note) == 1, "an edit was lost"
        for number, criterion in self.ticks:
            assert f"[x] {criterion}" in issues[number].body, "a tick was lost"
        for number, label in self.labels:
            assert label in issues[number].labels, "a label was lost"
        for number, criteria in self.started.items():
            assert (issues[number].state, criteria_in(issues[number].body)) == ("open", criteria), "changed unasked"

    def settle(self):
        """Do all that Wardmote asks for, after which every open slice must say just what the PRD does."""
        self.split()
        if self.waits_for:
            self.apply()
        for issue in self.slices():
            if "A change waits" in self.waiting(issue):
                self.take_on(issue)
        self.check()
        assert all(self.asked(issue) <= self.filed for issue in self.slices())

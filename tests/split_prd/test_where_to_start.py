"""A slice tells its builder where to start, and code verifies each place that it names."""

import json
import random
import re

import pytest
from inline_snapshot import snapshot

from bot.agents.citations import Citation
from bot.analysis.outline import definitions
from bot.commands.split_prd import bodies, evidence, pointers, rules
from bot.commands.split_prd.plan import Plan
from bot.commands.split_prd.prd import Prd, PrdSource
from bot.commands.split_prd.schemas import Pointer, Question, Slice
from bot.formats import criteria
from bot.text.markers import pack
from bot.text.split import MAX_BYTES, size
from tests.split_prd import script
from tests.split_prd.script import FILED, REMOVE, SAVE, SHARE, place
from tests.standins.tools import reading

WEB = "from shop.db import query\n\n\nclass Cart:\n    def add(self): ...\n\n\ndef route_cart():\n    return query()\n"
ROUTE = place("shop/web.py", "route_cart", why="Add the route beside it.")
START = [
    ROUTE,
    place("./shop/web.py", "Cart.add", "copy"),
    place("tests/test web.py", "", "test"),
    place("shop/lists.py", "", "create"),
]


@pytest.fixture(autouse=True)
def code(github):
    github.files |= {"shop/web.py": WEB, "tests/test web.py": "def test_cart(): ...\n", ".env": "KEY=1"}


def planned(claude, start, **more):
    script.scouting(claude)
    script.plan(claude, [SAVE | {"start": start} | more, REMOVE, SHARE])
    script.review(claude)


def where_to_start(github, number=2):
    return script.body(github, number).partition("## Where to start\n\n")[2].partition("\n\n")[0]


def test_a_slice_has_a_size_permalinks_and_pitfalls(world, claude, github):
    planned(claude, START, size="m", pitfalls=["`query` is not cached."])
    reply = world.say("/split-prd")[0]
    assert re.sub("/[0-9a-f]{40}/", "/COMMIT/", where_to_start(github)) == snapshot("""\
- Change `shop/web.py`, at [`route_cart`](https://github.example/acme/shop/blob/COMMIT/shop/web.py?plain=1#L8-L9) \
— Add the route beside it.
- Copy from [`Cart.add`](https://github.example/acme/shop/blob/COMMIT/shop/web.py?plain=1#L5-L5) in `shop/web.py`
- Test to copy: [`tests/test web.py`](https://github.example/acme/shop/blob/COMMIT/tests/test%20web.py)
- New file: `shop/lists.py`
- **Pitfall:** `query` is not cached.\
""")
    assert "**Size:** M (up to about 400 changed lines, with tests)" in script.body(github, 2)
    assert "AFK: an agent can build it alone" in reply
    assert "S, M and L are up to about 100, 400 and 1,000 changed lines" in reply
    assert criteria.read(script.body(github, 2)) == criteria.Reading(tuple(SAVE["criteria"]), has_heading=True)


def test_the_planner_can_read_what_the_scout_did_not_pass_on(world, claude, github):
    claude.expect("Amendment", reading("shop/web.py"))
    planned(claude, [ROUTE])
    world.say("/split-prd")
    assert "8: def route_cart():" in claude.asked("Amendment")[1].results[0]
    assert "#L8-L9" in where_to_start(github)


WRONG = [
    (place("shop/views.py"), "there is no such file"),
    (place("shop/web.py", "query"), "that file defines nothing of that name"),
    (place("shop"), "that is a folder, or a file that cannot be read"),
    (place(".env"), "that is a folder, or a file that cannot be read"),
    (place("shop/web.py", "", "create"), "that path exists already"),
    (place("../lists.py", "", "create"), "that is no path from the repository's root"),
]


def test_a_wrong_place_gets_one_repair_and_is_then_left_out(world, claude, github):
    planned(claude, [wrong for wrong, _ in WRONG])
    again = [ROUTE, place("shop/still_wrong.py")]
    claude.expect("Corrections", {"slices": [{"key": "save", "start": again}], "questions": []})
    reply = world.say("/split-prd")[0]
    told = re.findall(r"(?m)^- .* failed: (.*)", claude.asked("Corrections")[0].task)
    assert [line[: len(fault)] for line, (_, fault) in zip(told, WRONG, strict=True)] == [f for _, f in WRONG]
    assert [("route_cart" in line) for line in where_to_start(github).split("\n")] == [True]
    assert "leaves out 5 places that could not be found in the code" in reply
    assert script.backlog(github) == FILED


def test_a_repair_that_the_run_cannot_pay_for_does_not_block_the_plan(world, claude, github):
    planned(claude, [ROUTE, place("shop/views.py")])
    world.action(world.comment("/split-prd"), WARDMOTE_MAX_CALLS="3")
    assert "leaves out 1 place" in world.replies()[0]
    assert script.backlog(github) == FILED


def test_a_file_that_an_earlier_slice_makes_is_no_link_and_no_mistake(world, claude, github):
    script.scouting(claude)
    first, second = place("shop/lists.py", "", "create"), place("shop/lists.py", "save", why="Add removal.")
    script.plan(claude, [SAVE | {"start": [first]}, REMOVE | {"start": [second]}, SHARE])
    script.review(claude)
    world.say("/split-prd")
    assert where_to_start(github, 3) == "- New file: `shop/lists.py` — Add removal."


def test_a_model_cannot_supply_its_own_link():
    forged = Pointer(path="a.py", use="change", lines=(1, 2), commit="abc", url="https://elsewhere.example")
    [kept] = evidence.as_proposed(Slice(**SAVE, start=[forged])).start
    assert kept == Pointer(path="a.py", use="change")


def test_without_code_nothing_is_claimed_of_it(world, claude, github):
    github.files.clear()
    script.plan(claude, [SAVE | {"start": [ROUTE], "pitfalls": ["It is slow."]}, REMOVE, SHARE])
    script.review(claude)
    world.say("/split-prd")
    assert "Where to start" not in script.body(github, 2)


def test_a_new_commit_moves_no_link_and_rewrites_no_slice(world, claude, github):
    script.scouting(claude)
    script.plan(claude, [SAVE | {"start": START}, REMOVE | {"start": [ROUTE]}, SHARE])
    script.review(claude)
    world.say("/split-prd")
    saving, removing = github.issues[2].body, where_to_start(github, 3)
    github.files["shop/web.py"] = "\n\n" + WEB.replace("def add", "def put")

    script.scouting(claude)
    reworded = REMOVE | {"start": [ROUTE], "criteria": ["It asks first."]}
    script.amendment(claude, [SAVE | {"start": START}, reworded])
    script.review(claude, to="and no others: remove\n")
    world.say("/split-prd revise Ask before removing")
    assert "blob/" not in claude.asked("Amendment")[-1].task
    world.say("/split-prd apply")
    assert "It asks first." in script.body(github, 3)
    assert (github.issues[2].body, where_to_start(github, 3)) == (saving, removing)


def test_json_has_each_place_with_its_lines_and_link(world, claude):
    planned(claude, [ROUTE], size="S")
    printed = world.terminal("split-prd", "--repo", "acme/shop", "--issue", "1", "--json", GH_TOKEN="maintainer-token")
    world.replies()
    first = json.loads(printed.stdout)["result"]["slices"][0]
    [start] = first["start"]
    assert (first["size"], start["lines"]) == ("S", [8, 9])
    assert start["url"].endswith(f"/acme/shop/blob/{start['commit']}/shop/web.py?plain=1#L8-L9")


SOURCES = {
    "app/jobs.py": "import os\nLIMIT: int = 3\nclass A:\n    def run(self): ...\nclass B:\n    def run(\n"
    "        self,\n        size: int,\n    ): ...\n",
    "mux.go": "package chi\nfunc (m *Mux) Use() {}\nfunc (r Router) Use() {}\n",
    "lib.rs": "impl<T> Stack<T> {\n    fn push(&self) {}\n}\n",
    "Options.java": "class Options {\n  void add(int a) {}\n  void add(String a) {}\n  void clear() {}\n}\n",
    "main.test.ts": "import ky from 'ky';\ntest('ky.create()', () => {\n});\n",
    "schema.sql": "-- Tables\nCREATE TABLE carts (id int);\n",
}


@pytest.mark.parametrize(
    ("path", "name", "found"),
    [
        ("app/jobs.py", "A.run", (4, 4)),
        ("app/jobs.py", "app.jobs.B.run()", (6, 9)),
        ("app/jobs.py", "LIMIT", (2, 2)),
        ("app/jobs.py", "run", "choose one: A.run, B.run"),
        ("app/jobs.py", "os", "defines nothing"),
        ("app/jobs.py", "size", "defines nothing"),
        ("app/jobs.py", "C.run", "defines nothing"),
        ("mux.go", "(*Mux).Use", (2, 2)),
        ("mux.go", "Router.Use", (3, 3)),
        ("lib.rs", "Stack::push", (2, 2)),
        ("Options.java", "Options#add(int)", (2, 3)),
        ("main.test.ts", "ky.create()", (2, 3)),
        ("schema.sql", "carts", (2, 2)),
        ("schema.sql", "cart", "defines nothing"),
    ],
)
def test_a_name_leads_to_its_definition_as_people_write_it(path, name, found):
    arguments = (name, path, SOURCES[path].split("\n"), definitions(path, SOURCES[path]))
    if isinstance(found, str):
        with pytest.raises(pointers.NotFound, match=found):
            pointers.lines_of(*arguments)
    else:
        assert pointers.lines_of(*arguments) == found


@pytest.mark.parametrize(
    "text",
    [
        "Done when: it is fast",
        "Acceptance criteria",
        "x\n## Acceptance criteria\n- [ ] It must be fast",
        "<h2>Acceptance criteria</h2> It must be fast",
        "[ ] The page must be fast",
    ],
)
def test_no_hint_or_question_is_read_as_a_criterion(text):
    start = [Pointer(path="a.py", name=text, why=text, use="copy"), Pointer(path=text, use="create")]
    slice_ = Slice(**SAVE | {"verify": ""}, start=start, pitfalls=[text], size="S")
    plan = Plan(slices=[slice_], questions=[Question(text=text, assumption=text)])
    body = bodies.slice_issue(slice_, plan, Prd(PrdSource(), {}), {}, 1).body
    assert criteria.read(body) == criteria.Reading(tuple(SAVE["criteria"]), has_heading=True)


def test_the_longest_hints_and_questions_neither_fault_a_slice_nor_overfill_its_issue():
    chance = random.Random(1)

    def text(characters):
        return "".join(chr(chance.randrange(0x4E00, 0x9FA5)) for _ in range(characters))

    start = [Pointer(path=f"{n}.py", why=text(2_000), use="copy") for n in range(20)]
    wordy = Slice(**SAVE | {"goal": text(4_500)}, start=start, pitfalls=[text(2_000) for _ in range(9)])
    slice_ = evidence.as_proposed(wordy)
    quotes = [Citation(path="a.py", first_line=1, last_line=1, quote=text(300), verified=True)] * 2
    asked = [Question(text=text(250), assumption=text(250), citations=quotes) for _ in range(12)]
    plan, prd = Plan(slices=[slice_], questions=asked), Prd(PrdSource(), {})
    assert "size" not in [fault.kind for fault in rules.faults(plan, prd)]
    draft = bodies.slice_issue(slice_, plan, prd, {}, 1)
    assert size(draft.body) + len(pack(draft.state)) < MAX_BYTES
    assert "only the reply on the PRD shows 6 more questions" in draft.body

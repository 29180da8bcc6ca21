import asyncio
import copy
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import skills_ref
import yaml
from inline_snapshot import snapshot

from bot.commands.skill.conversion import api, reading, rules
from bot.errors import UsageError
from bot.text.leaks import Scrubber
from tests.skill.script import KEY, drafts, outcome, save, triggers
from tests.standins.github.pulls import open_pulls
from tests.standins.loopback import Loopback, Reply, until

NAME = "refund-orders"
BODY = """\
Refund late orders.

1. Run `python3 scripts/api.py list_orders --status=late`.
2. Refund each.

## Constraints

- Ask first.
"""
PASSWORD = "Zebra-Sunset!"
OPENAPI = """
openapi: 3.0.3
servers: [{url: "https://orders.example/v1"}]
security: [{bearer: []}]
paths:
  /orders:
    get:
      summary: List orders
      parameters: [{$ref: "#/components/parameters/status"}]
      responses: {200: {content: {application/json: {schema: {properties: {items: {items: {type: object}}}}}}}}
  /orders/{id}/refunds:
    parameters: [{name: id, in: path, required: true}]
    post:
      summary: Refund an order
      requestBody: {content: {application/json: {schema: {required: [reason], properties: {reason: {type: string}}}}}}
components:
  parameters: {status: {name: status, in: query, required: true}}
  securitySchemes: {bearer: {type: http, scheme: bearer}}
"""
SCRIPT = """
import argparse, json, os, sys, urllib.error, urllib.request

def call(method, path, body=None):
    headers = {"Authorization": "Bearer " + os.environ["ORDERS_TOKEN"], "Content-Type": "application/json"}
    request = urllib.request.Request(os.environ["ORDERS_URL"] + path, \
body and json.dumps(body).encode(), headers, method=method)
    try:
        return json.load(urllib.request.urlopen(request))
    except urllib.error.HTTPError as error:
        sys.exit(str(error))

parser = argparse.ArgumentParser()
for name in ("tool", "--status", "--order-id", "--reason"):
    parser.add_argument(name)
flags = parser.parse_args()
if flags.tool == "list_orders":
    result = call("GET", "/orders?status=" + flags.status)["items"]
else:
    result = call("POST", f"/orders/{flags.order_id}/refunds", {"reason": flags.reason})
print(json.dumps(result))
"""


def parameter(name, place, argument):
    return {"name": name, "place": place, "argument": argument, "constant": ""}


LIST = {
    "method": "GET",
    "path": "/orders",
    "parameters": [parameter("status", "query", "status")],
    "result_at": "items",
}
REFUND = {
    "method": "POST",
    "path": "/orders/{id}/refunds",
    "parameters": [parameter("id", "path", "order_id"), parameter("reason", "body", "reason")],
    "result_at": "",
}
MAP = {
    "base_url_variable": "ORDERS_URL",
    "secret_variables": ["ORDERS_TOKEN"],
    "tools": [
        {"tool": "list_orders", "calls": [LIST], "why_not": ""},
        {"tool": "refund_order", "calls": [REFUND], "why_not": ""},
        {"tool": "guess_mood", "calls": [], "why_not": "The server works it out by itself."},
    ],
}
FILES = ("--transcript", "run.jsonl", "--tools", "tools.json", "--openapi", "api.yml")


class Orders(Loopback):
    def __init__(self):
        super().__init__()
        self.entries = []

    def answer(self, request):
        late = [{"id": 7, "total": 12.5, "customer": "Zoë"}, {"id": 9, "total": 3, "customer": "Kai"}]
        body = (
            {"items": late, "page": 1}
            if request.verb == "GET"
            else {"refunded": request.path.split("/")[3]} | request.body
        )
        url = self.origin + request.path + "".join(f"?{name}={value}" for name, value in request.query.items())
        sent = {"method": request.verb, "url": url, "postData": {"text": json.dumps(request.body)}}
        self.entries.append({"request": sent, "response": {"status": 200, "content": {"text": json.dumps(body)}}})
        return Reply(body=body)


def event(role, content):
    return json.dumps({"type": role, "message": {"role": role, "content": content}})


@pytest.fixture(scope="module")
def recorded():
    """The workflow, on the real server, as Claude Code would save it."""
    from mcp import Client, StdioServerParameters

    async def record():
        async with Client(StdioServerParameters(command=command[0], args=command[1:])) as client:
            for number, (tool, arguments) in enumerate(calls):
                answer = await client.call_tool(tool, arguments)
                content = answer.model_dump(mode="json", exclude_none=True)["content"]
                use = {"type": "tool_use", "id": f"t{number}", "name": f"mcp__shop__{tool}", "input": arguments}
                lines.append(event("assistant", [use]))
                lines.append(event("user", [{"type": "tool_result", "tool_use_id": f"t{number}", "content": content}]))
            return (await client.list_tools()).model_dump_json(by_alias=True, exclude_none=True, indent=1)

    calls = [
        ("list_orders", {"status": "late"}),
        ("guess_mood", {"text": f"Now! {PASSWORD}"}),
        ("refund_order", {"order_id": 7, "reason": "-late"}),
    ]
    lines = [
        '{"type": "file-history-snapshot"}',
        event("user", f"Refund late orders. Use {KEY}. The password is {PASSWORD}"),
    ]
    with Orders() as orders:
        command = [sys.executable, str(Path(__file__).with_name("orders.py")), f"{orders.origin}/v1"]
        tools = asyncio.run(record())
        files = {"run.jsonl": "\n".join(lines) + "\n", "tools.json": tools, "api.yml": OPENAPI}
        yield files | {"api.har": json.dumps({"log": {"entries": orders.entries}})}, command


@pytest.fixture
def files(recorded, tmp_path):
    save(tmp_path, recorded[0])
    return recorded[0]


@pytest.fixture
def sandbox():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")


def writes(claude, script=SCRIPT, **more):
    drafts(claude, name=NAME, body=BODY, files={"scripts/api.py": script}, **more)


def converts(claude, mapping=MAP):
    claude.expect("ToolMap", mapping)
    writes(claude)
    triggers(claude, NAME)


def test_a_workflow_on_a_live_server_becomes_a_skill_whose_script_gives_the_same(
    world, claude, recorded, files, sandbox, tmp_path
):
    converts(claude)
    result = world.terminal("mcp-to-skill", *FILES[:2], *FILES[4:], "--server", shlex.join(recorded[1]))
    assert result.exit_code == 0
    assert result.stdout.partition("\n**Triggers")[0] == snapshot("""\
**Wrote `.claude/skills/refund-orders`.**

**Context: 194 tokens in every request before, and 33 after** (66 while the skill is in use). \
The token-counting API counted them.

| Tool | API calls | Against the recorded calls |
|---|---|---|
| `list_orders` | `GET /orders` | ✅ Same result in 1 call |
| `refund_order` | `POST /orders/{id}/refunds` | ✅ Same result in 1 call |
| `guess_mood` | ❌ Not mapped | The server works it out by itself. |

Code checked the calls against the OpenAPI file. The replay's answers were rebuilt from the tools' results. \
The script has not run against the real API.

**To remove the server,** set `ORDERS_URL`, `ORDERS_TOKEN`, try the skill, and run `claude mcp remove shop` or delete \
its entry from `.mcp.json`. Keep it for as long as you need the tools that were not mapped. \
The workflow did not use 1 other tool, which the skill does not replace.
""")
    folder = tmp_path / ".claude/skills" / NAME
    assert skills_ref.validate(folder) == []
    variables = {"ORDERS_URL": recorded[1][-1], "ORDERS_TOKEN": "x"}
    live = subprocess.run(
        [sys.executable, folder / "scripts/api.py", "list_orders", "--status=late"], env=variables, capture_output=True
    )
    assert json.loads(live.stdout) == reading.transcript(files["run.jsonl"], "").uses[0].result
    assert [len(body.get("tools", ())) for body in claude.counted].count(4) == 1


def test_a_comment_opens_a_pull_request_and_no_secret_reaches_it_or_the_model(world, github, claude, files, sandbox):
    github.files |= files
    converts(claude)
    world.action(world.comment(f"/mcp-to-skill {' '.join(FILES)} --har api.har"), "--lane", "in-turn")
    [reply, *_], [pull] = world.replies(), open_pulls(github)
    assert pull.issue.body.count("Same result in 1 call") == 2
    everything = json.dumps(
        [reply, [request.body for request in github.requests("POST")], [c.body for c in claude.calls]]
    )
    assert KEY not in everything
    assert PASSWORD not in everything


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ('["items"]', '["items"][:1]', "but the tool returned"),
        ("/refunds", "/refund", "It should be `POST /v1/orders/7/refunds"),
        ('"reason": flags.reason', '"why": flags.reason', "which was not recorded"),
        ('"Authorization": "Bearer " +', '"X-Wrong":', "sent no credential"),
        (', "Content-Type": "application/json"', "", "(as a form)"),
        ("sys.exit(str(error))", "return {'items': []}", "exit non-zero"),
        (
            "print(json.dumps(result))",
            "print(json.dumps(result if flags.status else {'refunded': '7', 'reason': '-late'}))",
            "prints the same whatever the API answers",
        ),
        ("import argparse,", "import requests, argparse,", "No module named 'requests'"),
    ],
)
def test_a_wrong_script_is_caught_and_repaired(world, claude, files, sandbox, old, new, fault):
    claude.expect("ToolMap", MAP)
    writes(claude, SCRIPT.replace(old, new))
    writes(claude, to=fault)
    triggers(claude, NAME)
    assert outcome(world, "mcp-to-skill", *FILES)["result"]["files"]["scripts/api.py"] == SCRIPT


def test_a_script_that_stays_wrong_is_not_written(world, claude, files, sandbox, tmp_path):
    claude.expect("ToolMap", MAP)
    for _ in range(3):
        writes(claude, "print('[]')")
    assert "sent no request" in outcome(world, "mcp-to-skill", *FILES)["error"]
    assert not (tmp_path / ".claude").exists()


def test_without_a_sandbox_or_a_count_the_reply_says_untested_and_estimate(world, claude, files):
    converts(claude)
    claude.can_count = False
    done = outcome(world, "mcp-to-skill", *FILES, PATH="/nowhere")
    replays = [(row["matched"], row["untested"]) for row in done["result"]["mapped"]]
    assert replays == [(0, "There is no sandbox here, so no code was run.")] * 2
    assert "That is an estimate" in done["markdown"]
    assert "Same result" not in done["markdown"]


def test_the_app_runs_no_script_unless_its_operator_allows_it(world, github, claude, files, service):
    github.files |= files
    converts(claude)
    service.start().deliver(world.comment(f"/mcp-to-skill {' '.join(FILES)}"))
    until(service.runs_ended)
    assert "Untested. This App's operator has not set `WARDMOTE_RUN_CODE`." in world.replies()[0]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in (world.folder / "data").glob("*.sqlite*"))


def test_a_description_and_notes_are_enough_and_an_invented_path_is_reported(world, claude, files, tmp_path):
    save(tmp_path, {"notes.md": "List them with `curl https://orders.example/v1/orders?status=late`."})
    claude.expect("ToolMap", MAP | {"tools": MAP["tools"][:2]})
    converts(claude, MAP | {"tools": MAP["tools"][:2]})
    done = outcome(world, "mcp-to-skill", "Refund late orders", "--tools", "tools.json", "--notes", "notes.md")
    result = done["result"]
    assert result["unmapped"] == {"refund_order": "`POST /orders/{id}/refunds` is not in the notes"}
    assert result["mapped"] == [
        {
            "tool": "list_orders",
            "calls": ["GET /orders"],
            "matched": 0,
            "untested": "No successful call of it was recorded.",
        }
    ]


def test_with_no_tool_mapped_there_is_no_skill(world, claude, files):
    claude.expect("ToolMap", MAP | {"tools": []}, times=2)
    result = world.terminal("mcp-to-skill", *FILES)
    assert (result.exit_code, result.stdout.count("the model left it out")) == (1, 3)


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"method": "PUT"}, "`PUT /orders/{id}/refunds` is not in the OpenAPI file"),
        (LIST | {"parameters": [parameter("status", "query", "reason")], "result_at": "data"}, "has no `data`"),
        ({"parameters": REFUND["parameters"][1:]}, "needs `id`"),
        ({"parameters": REFUND["parameters"][:1]}, "needs the body parameter `reason`"),
        (
            {"parameters": [*REFUND["parameters"], parameter("force", "query", "reason")]},
            "has no query parameter `force`",
        ),
        (
            {"parameters": [parameter("id", "path", "number"), REFUND["parameters"][1]]},
            "the tool has no argument `number`",
        ),
    ],
)
def test_code_checks_each_call_against_the_openapi_file(files, change, fault):
    tools = {tool.name: tool for tool in reading.tools(files["tools.json"], "")}
    mapped = rules.Mapped(tool="refund_order", calls=[copy.deepcopy(REFUND) | change], why_not="")
    for text in (OPENAPI, json.dumps(yaml.safe_load(OPENAPI))):
        [found] = rules.faults(mapped, tools, api.read(text, ""))
        assert fault in found


@pytest.mark.parametrize("value", ["!!int ''", "!!bool maybe", "1" + ":1" * 200 + ".0", r'"\UFFFFFFFF"'])
def test_an_openapi_file_with_a_value_that_is_not_of_its_type_is_refused(value):
    with pytest.raises(UsageError, match=r"`api\.yml` is not"):
        api.read(f"{OPENAPI}\nx-odd: {value}\n", "api.yml")


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-30], "Line 8 of `t` is cut off"),
        (lambda text: text.rstrip().rpartition("\n")[0], "the call of `refund_order` on line 7 has no result"),
        (lambda text: '\n{"role": "user", "content": "Hi"}\n', "Line 2 of `t` is not from a Claude Code transcript"),
        (lambda text: text + '{"type": "user", "message": 3}', "Line 9 of `t` is not from a Claude Code transcript"),
        (
            lambda text: '{"type": "session_meta", "payload": {}}\n',
            "Line 1 of `t` is not from a Claude Code transcript",
        ),
        (lambda text: event("user", "Hi"), "shows no call of an MCP tool"),
    ],
)
def test_a_cut_off_or_foreign_transcript_is_named_with_its_line(files, damage, message):
    with pytest.raises(UsageError) as error:
        reading.transcript(damage(files["run.jsonl"]), "t")
    assert message in str(error.value)


def test_the_tools_are_read_from_each_form_in_which_they_are_saved(files):
    result = json.loads(files["tools.json"])
    forms = (result, result["tools"], {"jsonrpc": "2.0", "id": 1, "result": result})
    assert [len(reading.tools(json.dumps(form), "t")) for form in forms] == [4, 4, 4]
    with pytest.raises(UsageError, match="only one page"):
        reading.tools(json.dumps(result | {"nextCursor": "2"}), "t")


def test_a_comment_starts_no_process_and_picks_no_host(world, github, files, tmp_path):
    github.files |= files
    reply = world.say(f"/mcp-to-skill --server 'touch {tmp_path}/ran' {' '.join(FILES[:2])} {' '.join(FILES[4:])}")[0]
    assert "--server" in reply or "--tools" in reply
    with_url = f"/mcp-to-skill {' '.join(FILES)}".replace("tools.json", "http://127.0.0.1:9/t")
    assert "There is no file `http://127.0.0.1:9/t`" in world.say(with_url)[0]
    assert not (tmp_path / "ran").exists()


def test_a_server_that_does_not_start_is_a_clear_error(world, files):
    for server in ("no-such-program", "false"):
        assert (
            "did not list its tools"
            in outcome(world, "mcp-to-skill", *FILES[:2], *FILES[4:], "--server", server)["error"]
        )


def test_a_tool_that_reshapes_the_answer_is_untested_but_its_script_must_still_run(
    world, claude, files, sandbox, tmp_path
):
    save(tmp_path, {"api.yml": OPENAPI.replace("items: {type: object}", "items: {properties: {id: {}, buyer: {}}}")})
    claude.expect(
        "ToolMap",
        MAP
        | {"tools": [MAP["tools"][0], *({"tool": t["tool"], "calls": [], "why_not": "No."} for t in MAP["tools"][1:])]},
    )
    writes(claude, "raise SystemExit('nope')")
    writes(claude, to="sent no request. nope")
    triggers(claude, NAME)
    [row] = outcome(world, "mcp-to-skill", *FILES)["result"]["mapped"]
    assert (row["matched"], "--har" in row["untested"]) == (0, True)


def test_an_api_that_takes_forms_needs_a_script_that_sends_one(world, claude, files, sandbox, tmp_path):
    form = OPENAPI.replace(
        "requestBody: {content: {application/json", "requestBody: {content: {application/x-www-form-urlencoded"
    )
    save(
        tmp_path,
        {
            "api.yml": form.replace(
                '"https://orders.example/v1"', '"{scheme}://a/v1", variables: {scheme: {default: https}}'
            )
        },
    )
    claude.expect("ToolMap", MAP)
    writes(claude)
    writes(
        claude,
        SCRIPT.replace("json.dumps(body)", "urllib.parse.urlencode(body)").replace(
            ', "Content-Type": "application/json"', ""
        ),
        to="not recorded",
    )
    triggers(claude, NAME)
    assert [row["matched"] for row in outcome(world, "mcp-to-skill", *FILES)["result"]["mapped"]] == [1, 1]


RANDOM = "9f8e7d6c5b4a3f2e1d0c9b8a"
SECRET_FORMS = [
    "use my token {}",
    "API key for staging: {}",
    "DD_APP_KEY={}",
    "?key={}&a=1",
    "token:\n{}",
    "Cookie: a=1; sid={}",
    '{{"name":"API_TOKEN","value":"{}"}}',
    '{{"tokens":["{}"]}}',
]


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        *((form.format(RANDOM), RANDOM) for form in SECRET_FORMS),
        ("the password is sunshine.", "sunshine"),
        ("DB_PASS=Xk9&mP2(vL7", "Xk9&mP2(vL7"),
        ("curl -u admin:hunter22 x", "hunter22"),
        ("postgres://admin:hunter22@db", "hunter22"),
    ],
)
def test_a_secret_is_hidden_however_it_was_named_and_wherever_else_it_turns_up(said, secret):
    scrub = Scrubber([event("user", said)])
    assert scrub({"note": f"Order 7 by {secret}", "secret": {"value": "abc"}, "next_page_token": "p2"}) == {
        "note": "Order 7 by [redacted]",
        "secret": {"value": "[redacted]"},
        "next_page_token": "p2",
    }

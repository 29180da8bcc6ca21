"""A server of OpenAI's chat completions that, as llama.cpp does, answers with its one model whatever is asked for."""

import json

from tests.standins.loopback import Loopback, Reply

SERVED = "/srv/models/qwen3-8b.gguf"


class Chat(Loopback):
    def __init__(self):
        super().__init__()
        self.replies = {}
        """By the title of the schema."""
        self.turns = []
        """What to answer to requests with tools, in order: text, a list of (function, arguments), or a Reply."""
        self.requests = []
        self.finish_reason = "stop"
        self.usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}

    def answer(self, request):
        self.requests.append(request)
        if request.path != "/v1/chat/completions":
            return Reply(404, {"error": {"message": "File Not Found"}})
        if "tools" in request.body:
            self.problems += _mistakes(request.body)
            if isinstance(turn := self.turns.pop(0), Reply):
                return turn
            message = _turn(turn, len(self.requests))
        else:
            wanted = request.body["response_format"]["json_schema"]
            for part in [wanted["schema"], *wanted["schema"].get("$defs", {}).values()]:
                if part["additionalProperties"] is not False or part["required"] != list(part["properties"]):
                    self.problems.append(f"strict mode rejects {part['title']}")
            message = {"role": "assistant", "content": json.dumps(self.replies[wanted["name"]])}
        choice = {"index": 0, "message": message, "finish_reason": self.finish_reason}
        usage = {"usage": self.usage} if self.usage else {}
        return Reply(
            body={"id": "c", "object": "chat.completion", "created": 1, "model": SERVED, "choices": [choice]} | usage
        )


def _turn(turn, serial):
    if isinstance(turn, str):
        return {"role": "assistant", "content": turn}
    calls = [
        {
            "id": f"call_{serial}_{place}",
            "type": "function",
            "function": {"name": name, "arguments": given if isinstance(given, str) else json.dumps(given)},
        }
        for place, (name, given) in enumerate(turn)
    ]
    return {"role": "assistant", "content": None, "tool_calls": calls}


def _mistakes(body):
    if any(tool["function"].keys() != {"name", "description", "parameters"} for tool in body["tools"]):
        yield "a function is not fully described"
    waiting = []
    for message in body["messages"]:
        if message["role"] == "tool":
            if message["tool_call_id"] not in waiting[:1]:
                yield "a result answers no call"
            waiting = waiting[1:]
        else:
            if waiting:
                yield "a call has no result"
            waiting = [call["id"] for call in message.get("tool_calls", ())]
    if waiting:
        yield "a call has no result"

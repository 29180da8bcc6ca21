"""A server of OpenAI's chat completions that, as llama.cpp does, answers with its one model whatever is asked for."""

import json

from tests.standins.loopback import Loopback, Reply

SERVED = "/srv/models/qwen3-8b.gguf"


class Chat(Loopback):
    def __init__(self):
        super().__init__()
        self.replies = {}
        """By the title of the schema."""
        self.requests = []
        self.finish_reason = "stop"
        self.usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}

    def answer(self, request):
        self.requests.append(request)
        if request.path != "/v1/chat/completions":
            return Reply(404, {"error": {"message": "File Not Found"}})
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

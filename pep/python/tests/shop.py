"""The tools that every framework is given."""

import json

TOOLS = ["echo", "load", "query", "refund", "deploy", "notify", "archive", "wipe", "unlisted"]
ANY_OBJECT = {"type": "object"}
OWNER = "owner@example.com"
MASKED = "o****@example.com"
CARD = "4111 1111 1111 1111"


class Shop:
    def __init__(self):
        self.ran = []

    def run(self, args):
        """Answers with the arguments that it got, unless their "do" says otherwise."""
        self.ran.append(args)
        if args.get("do") == "break":
            raise RuntimeError(f"broken, ask {OWNER}")
        return json.dumps(args, ensure_ascii=False, separators=(",", ":"))

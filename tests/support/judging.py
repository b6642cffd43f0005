"""What the tests of judgments share."""

import os
from pathlib import Path

KEY = "made-up-key-7f3a9c1e5b"
YES_OR_NO = [{"id": "q", "type": "noul", "instructions": "Is it urgent?"}]
THREE_KINDS = [
    *YES_OR_NO,
    {"id": "tone", "type": "choice", "instructions": "Which tone?", "criteria": ["calm", "angry"]},
    {"id": "risk", "type": "score", "instructions": "How risky?", "criteria": ["low", "some", "high"]},
]


def function(name, word):
    return f"def {name}(order):\n" + "".join(f"    order.{word}_{step}()\n" for step in range(13)) + "\n\n"


# Sixteen lines each. Only the stand-in knows that money going back is a refund.
SHOP = "".join(map(function, ["pack", "count_money", "undo_sale", "ship"], ["box", "money", "refund", "truck"]))


def settings_file():
    return Path(os.environ["JADE_SETTINGS"])


def use_typesafe(more=""):
    key_file = settings_file().with_name("jev.key")
    key_file.write_text(f"{KEY}\n")
    key_file.chmod(0o600)
    settings_file().write_text(f'[judge]\nprovider = "typesafe"\nkey_file = "jev.key"\n{more}')
    return key_file


def use_chat(url, more="", provider=""):
    settings_file().write_text(
        f'[providers.own]\nbase_url = "{url}/v1"\n{provider}\n[judge]\nprovider = "own"\nmodel = "small"\n{more}'
    )

"""Downloads the public corpora, and keeps the part of each that training may use.

The rest of ABCD, STAR, Schema-Guided Dialogue, MultiDoGO and tau-bench is kept apart for measuring.
"""

import csv
import gzip
import json
import subprocess
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

Record = dict[str, Any]

_SGD = "google-research-datasets/dstc8-schema-guided-dialogue", "HEAD"
_UNUSED_SERVICES = "RentalCars", "Movies", "Events", "Hotels_2"


def checkout(repository: str, commit: str, folder: Path) -> Path:
    """That commit of a GitHub repository, fetched into `folder` unless it is there."""
    target = folder / repository.replace("/", "+")
    if not target.is_dir():
        draft = target.with_name(f"{target.name}.draft")
        subprocess.run(["git", "init", "--quiet", draft], check=True)
        url = f"https://github.com/{repository}"
        subprocess.run(["git", "-C", draft, "fetch", "--quiet", "--depth=1", url, commit], check=True)
        subprocess.run(["git", "-C", draft, "checkout", "--quiet", "FETCH_HEAD"], check=True)
        draft.rename(target)
    return target


def download(folder: Path) -> None:
    """Write each corpus that `folder` lacks as NAME.jsonl.gz, with a conversation on each line."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, (read, repository, commit) in _CORPORA.items():
        if not (path := folder / f"{name}.jsonl.gz").exists():
            print(f"Downloading {repository}", flush=True)
            lines = [json.dumps(record) + "\n" for record in read(checkout(repository, commit, folder))]
            path.write_bytes(gzip.compress("".join(lines).encode()))


def _abcd(root: Path) -> Iterator[Record]:
    for chat in json.loads(gzip.decompress((root / "data/abcd_v1.1.json.gz").read_bytes()))["dev"][600:]:
        turns = [{"party": party, "turn": text} for party, text in chat["original"]]
        yield {"flow": chat["scenario"]["flow"], "subflow": chat["scenario"]["subflow"], "dialogue": turns}


def _star(root: Path) -> Iterator[Record]:
    roles = {"User": "customer", "Wizard": "agent"}
    for path in sorted((root / "dialogues").glob("*.json"), key=lambda path: int(path.stem)):
        chat = json.loads(path.read_bytes())
        tasks = [own["Task"] for own in chat["Scenario"]["WizardCapabilities"]]
        if {"plane_book", "restaurant_book"} & set(tasks) or tasks in (["hotel_book"], ["meeting_schedule"]):
            continue
        said = [event for event in chat["Events"] if event["Action"] in ("utter", "pick_suggestion")]
        turns = [{"role": roles[e["Agent"]], "text": e["Text"]} for e in said if e["Agent"] in roles]
        yield {"tasks": tasks, "turns": turns}


def _sgd_schema(root: Path) -> Iterator[Record]:
    services = json.loads((root / "train/schema.json").read_bytes())
    return (service for service in services if not service["service_name"].startswith(_UNUSED_SERVICES))


def _sgd(root: Path) -> Iterator[Record]:
    def frame(own: Record) -> Record:
        acts = [[act["act"], act["slot"], act["values"]] for act in own["actions"]]
        return {"service": own["service"], "acts": acts, "state": own.get("state")}

    roles = {"USER": "customer", "SYSTEM": "agent"}
    for path in sorted((root / "train").glob("dialogues_*.json")):
        for chat in json.loads(path.read_bytes()):
            if not any(service.startswith(_UNUSED_SERVICES) for service in chat["services"]):
                turns = [
                    {
                        "role": roles[t["speaker"]],
                        "text": t["utterance"],
                        "frames": [*map(frame, t["frames"])],
                    }
                    for t in chat["turns"]
                ]
                yield {"services": chat["services"], "turns": turns}


def _multidogo(root: Path) -> Iterator[Record]:
    for domain in "finance", "software", "fastfood", "media":
        path = root / "data/paper_splits/splits_annotated_at_turn_level" / domain / "train.tsv"
        rows = csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
        for _, own in groupby(rows, lambda row: row["conversationId"]):
            turns = [{"text": r["utterance"], "slots": r["slot-labels"], "intent": r["intent"]} for r in own]
            yield {"domain": domain, "turns": turns}


def _tau(root: Path) -> Iterator[Record]:
    def turn(message: Record) -> Record:
        text = message["content"] or ""
        if message["role"] == "tool":
            return {
                "role": "tool",
                "text": f"{message['name']} {'failed' if text.startswith('Error') else 'ok'}",
            }
        return {"role": roles[message["role"]], "text": text.replace("###STOP###", "").strip()}

    roles = {"user": "customer", "assistant": "agent"}
    for run in json.loads((root / "historical_trajectories/gpt-4o-airline.json").read_bytes()):
        if run["task_id"] < 25 and run["trial"] >= 2:
            turns = (turn(message) for message in run["traj"] if message["role"] != "system")
            yield {"turns": [own for own in turns if own["text"]]}


def _vcons(root: Path) -> Iterator[Record]:
    for path in sorted(root.rglob("*.json")):
        vcon = json.loads(path.read_bytes())
        roles = ["agent" if party.get("role") == "agent" else "customer" for party in vcon["parties"]]
        said = [
            d for d in vcon.get("dialog", []) if d.get("body") and "originator" in d and d["type"] == "text"
        ]
        yield {"turns": [{"role": roles[own["originator"]], "text": own["body"]} for own in said]}


_CORPORA: dict[str, tuple[Callable[[Path], Iterator[Record]], str, str]] = {
    "abcd": (_abcd, "asappresearch/abcd", "HEAD"),
    "star": (_star, "RasaHQ/STAR", "HEAD"),
    "sgd": (_sgd, *_SGD),
    "sgd-schema": (_sgd_schema, *_SGD),
    "multidogo": (
        _multidogo,
        "awslabs/multi-domain-goal-oriented-dialogues-dataset",
        "286e8f05437382bd08b93cd6b66b6d25ed4a9a49",
    ),
    "tau": (_tau, "sierra-research/tau-bench", "59a200c6d575d595120f1cb70fea53cef0632f6b"),
    "vcons": (_vcons, "vcon-dev/fake-vcons", "e138d0943f02954ac1ff455f0bc42bc6208766d4"),
}

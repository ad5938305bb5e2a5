"""Labelled turns for the act classifier: the corpora's own labels mapped to ours, and written text."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, get_args

from regulars.extraction.local.acts import AgentAct, CustomerAct
from training.corpora import records
from training.dialogue.written import FOLDER, Grammar, spoken

ACTS_OF = {"customer": frozenset(get_args(CustomerAct)), "agent": frozenset(get_args(AgentAct))}


class Part(NamedTuple):
    """Text in which some clause does each of `acts`, and none does anything else but the `unknown`."""

    text: str
    acts: frozenset[str] = frozenset()
    unknown: frozenset[str] = frozenset()


class Turn(NamedTuple):
    role: str
    parts: tuple[Part, ...]
    domain: str


def turn(role: str, text: str, acts: Iterable[str], unknown: Iterable[str], domain: str) -> Turn:
    return Turn(role, (Part(text.strip(), frozenset(acts), frozenset(unknown)),), domain)


def examples(folder: Path) -> list[Turn]:
    rng = random.Random(0)
    turns = [
        *_balanced(_sgd(folder), 700, rng),
        *_balanced(_star(folder), 300, rng),
        *_balanced(_star_customers(folder), 900, rng),
        *_balanced(_multidogo(folder), 500, rng),
    ]
    turns = [_as_speech(one) if rng.random() < 0.15 else one for one in turns]
    for language, readings in ("en", 48), ("fr", 36), ("es", 36), ("th", 48):
        turns += _written(language, readings)
    return [*turns, *_abcd(folder), *(one for one in _abcd(folder) if one.parts[0].acts)]


def _balanced(turns: Iterable[Turn], most: int, rng: random.Random) -> Iterator[Turn]:
    """At most `most` different turns for each set of acts."""
    groups: dict[object, dict[str, Turn]] = defaultdict(dict)
    for one in turns:
        groups[one.role, one.parts[0].acts][one.parts[0].text] = one
    for (_, acts), group in groups.items():
        share = most * 2 if not acts else most if len(acts) == 1 else most // 5
        yield from rng.sample(list(group.values()), min(share, len(group)))


def _as_speech(one: Turn) -> Turn:
    return one._replace(parts=tuple(part._replace(text=spoken(part.text)) for part in one.parts))


_SGD_ACTS = {
    "customer": {
        "INFORM_INTENT": "request",
        "REQUEST": "question",
        "THANK_YOU": "thanks",
        "AFFIRM": "yes",
        "NEGATE": "no",
    },
    "agent": {
        **dict.fromkeys(["REQUEST", "CONFIRM", "OFFER_INTENT"], "ask"),
        **dict.fromkeys(["OFFER", "INFORM", "INFORM_COUNT"], "inform"),
        **dict.fromkeys(["GOODBYE", "REQ_MORE"], "closing"),
        "NOTIFY_SUCCESS": "done",
        "NOTIFY_FAILURE": "failed",
    },
}

_NAMED = "name|city|location|origin|destination|area|airlines|title|venue|host|ask_hotel|ask_restaurant"


def _sgd(folder: Path) -> Iterator[Turn]:
    for record in records(folder, "sgd"):
        for said in record["turns"]:
            role, frame = said["role"], said["frames"][0]
            theirs = {act[0] for frame in said["frames"] for act in frame["acts"]}
            acts = {_SGD_ACTS[role][act] for act in theirs if act in _SGD_ACTS[role]}
            unknown = {"ask"} | ({"no", "thanks"} if theirs & {"GOODBYE", "NEGATE_INTENT"} else set())
            if theirs & {"SELECT", "AFFIRM_INTENT", "THANK_YOU", "INFORM"} and "NEGATE" not in theirs:
                unknown.add("yes")
            if theirs & {"INFORM_INTENT", "REQUEST_ALTS", "AFFIRM_INTENT", "NEGATE", "NEGATE_INTENT"}:
                unknown |= {"request", "question"}
            if "INFORM_INTENT" in theirs and re.search(
                r"\b(what|when|how|is|are)\b", said["text"], re.IGNORECASE
            ):
                acts.discard("request")
                if not acts:
                    continue
            if theirs & {"NOTIFY_SUCCESS", "NOTIFY_FAILURE", "CONFIRM"}:
                unknown |= {"inform", "doing", "closing"}
            if "INFORM" in theirs and "prefer" in said["text"]:
                unknown.add("preference")
            asked = " ".join(
                act[1] for frame in said["frames"] for act in frame["acts"] if act[0] == "REQUEST"
            )
            if role == "agent" and re.search(_NAMED, asked):
                acts.add("ask_other")
            elif "ask" in acts:
                unknown.add("ask_other")
            yield turn(role, said["text"], acts, unknown, frame["service"].partition("_")[0])


_STAR_ACTS = {
    r"^ask_name": "ask_name",
    r"successful|succeeded|confirmed|confirm_rsvp|ride_confirm_booking": "done",
    r"failed|unavailable|not_available|no_venue|nothing_found|cannot_auth": "failed",
    rf"^(?!hotel_ask_name)(?=.*ask_).*(?:{_NAMED})": "ask_other",
    r"_available$|_ask_|^ask_": "ask",
    r"bye|anything_else": "closing",
    r"forecast|rating|_step|instructions|balance|price|details|search_result": "inform",
}


def _star(folder: Path) -> Iterator[Turn]:
    for record in records(folder, "star"):
        domain = record["tasks"][0].partition("_")[0]
        for said in record["turns"]:
            act = next((act for key, act in _STAR_ACTS.items() if re.search(key, said["label"] or "")), None)
            if said["label"] in ("hello", "out_of_scope"):
                yield turn("agent", said["text"], [], {"ask", "inform"}, domain)
            elif act and domain != "trivia":
                unknown = {"ask", "closing"} | ({"inform", "promised"} if act == "done" else set())
                if re.search("ask_name|departure|manufacturer", said["label"]) and act == "ask":
                    unknown |= {"ask_name", "ask_other"}
                yield turn("agent", said["text"], [act], unknown, domain)


def _star_customers(folder: Path) -> Iterator[Turn]:
    """They have no labels, but they chat freely and hardly ever withdraw, so they show what is no act."""
    for record in records(folder, "star"):
        task = record["tasks"][0]
        said = [t["text"] for t in record["turns"] if t["role"] == "customer" and len(t["text"].split()) > 5]
        for index, text in enumerate(
            said if re.search("book|schedule|plan$|rsvp|change|service", task) else []
        ):
            unknown = {"yes", "no", "thanks"} | {
                act for act, cue in _CUES.items() if re.search(cue, text, re.IGNORECASE)
            }
            asks = index == 0 and re.search(r"\b(book|reserv|schedul|chang)", text) and "?" not in text
            yield turn("customer", text, ["request"] * bool(asks), unknown, task.partition("_")[0])


# Where an unlabelled turn has none of an act's usual words, it is taken not to do that act.
_CUES = {
    "request": r"need|want|like|please|can |could|would|book|reserv|schedul|chang|try|make|let|get|send"
    r"|add|\?",
    "question": r"\?|what|when|how|where|know|check|is th|are |do you|can ",
    "problem": r"broke|not work|wrong|problem|can'?t|lost",
    "withdraw": r"mind|forget|cancel|scratch|bother",
    "preference": r"prefer|rather",
}

_MULTIDOGO_ACTS = {
    "contentonly|openinggreeting": "",
    "confirmation": "yes",
    "rejection": "no",
    "thankyou": "thanks",
    "startservice|^order|updateaddress|transfermoney|closeaccount|replacecard|expensereport": "request",
}


def _multidogo(folder: Path) -> Iterator[Turn]:
    for record in records(folder, "multidogo"):
        for said in record["turns"]:
            act = next((act for key, act in _MULTIDOGO_ACTS.items() if re.search(key, said["intent"])), None)
            # Its annotators gave the intent to bare details too, and "content only" to some whole requests.
            words = len(said["text"].split())
            asks = re.search(r"\b(want|need|like|please|can|could)\b", said["text"])
            if act is not None and (asks and words > 4 if act == "request" else words < 6 and not asks):
                unknown = {"question", "problem"} if act == "request" else {"yes", "thanks"} if act else set()
                yield turn("customer", said["text"], filter(None, [act]), unknown, record["domain"])


_LETTERS = {
    "customer": dict(zip("rqpwsufynt", get_args(CustomerAct), strict=True)),
    "agent": dict(zip("dgxmianoch", get_args(AgentAct), strict=True)),
}


def _abcd(folder: Path) -> Iterator[Turn]:
    """ABCD has no acts of its own, so these turns are model-labelled."""
    labels: dict[int, dict[int, str]] = {}
    for line in (FOLDER / "abcd-labels.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            example, *marks = line.split()
            labels[int(example)] = {
                int(m[1]): m[2] for m in map(re.compile(r"(\d+)(\D+)").fullmatch, marks) if m
            }
    for record in records(folder, "abcd"):
        if (marks_of := labels.get(record["example_id"])) is not None:
            for said in record["dialogue"]:
                if said["party"] != "action" and (marks := marks_of.get(said["turn_idx"], "")) != "?":
                    yield _abcd_turn(said, marks, record["flow"])


def _abcd_turn(said: dict[str, Any], marks: str, flow: str) -> Turn:
    acts = {_LETTERS[said["party"]][letter] for letter in marks}
    unknown = {"yes", "no", "thanks", "ask"}  # plain enough to learn from the other corpora
    if re.search(
        r"else|any ?more|other|be all|have a|welcome|bye|enjoy|pleasure|care|safe|glad|too",
        said["turn"],
        re.IGNORECASE,
    ):
        unknown.add("closing")
    if "ask_name" not in acts and re.search(
        r"(?i)which|brand|item|product|address|maiden|state", said["turn"]
    ):
        unknown.add("ask_other")
    if acts & {"request", "question", "problem"}:  # which of these comes second in a turn was not labelled
        unknown.add("problem")
    return turn(said["party"], said["turn"], acts, unknown, f"abcd {flow}")


_JOINS = {
    "en": (", and ", " and ", ", but ", " but ", ", ", ", so "),
    "fr": (", et ", " et ", ", mais ", ", "),
    "es": (" y ", ", pero ", ", "),
    "th": (" ", "", " แต่", " แล้วก็", " ส่วน"),
}
_FILLERS = {
    "en": ("uh ", "um ", "okay ", "yeah so ", "so "),
    "fr": ("euh ", "alors "),
    "es": ("eh ", "pues "),
}
_MANNERS = frozenset({"yes", "no", "thanks"})
_GOES_WITH = {
    **dict.fromkeys(["ask_name", "closing", "recall"], ("ask",)),
    **dict.fromkeys(["withdraw", "resolved", "no"], ("thanks",)),
    "thanks": ("yes",),
    "persists": ("no", "problem"),
}


def _written(language: str, readings: int) -> list[Turn]:
    """Each line in several readings, then pairs of them run together as people run them."""
    rng = random.Random(language)
    grammar = Grammar(language)
    parts: dict[str, list[Part]] = {"customer": [], "agent": []}
    for label, lines in grammar.labelled.items():
        role = next(role for role, acts in ACTS_OF.items() if label == role or label in acts)
        acts = frozenset({label, "ask" if label == "ask_other" else label} - {role})
        unknown = _GOES_WITH.get(label, ())
        for line in lines:
            parts[role] += [Part(text, acts, frozenset(unknown)) for text in grammar.readings(line, readings)]
    turns = []
    for role, own in parts.items():
        turns += [Turn(role, (part._replace(text=_capital(part.text)),), language) for part in own]
        neutral = [part for part in own if not part.acts - _MANNERS]
        for _ in range(len(own) // 3):
            first, second = rng.choice(rng.choice([own, neutral])), rng.choice(own)
            join = rng.choice(_JOINS[language])
            rest = second.text if re.match(r"I\b", second.text) else second.text[0].lower() + second.text[1:]
            pair = first._replace(text=_capital(first.text.rstrip(".!? "))), second._replace(text=join + rest)
            turns.append(Turn(role, pair, language))
    return turns if language == "th" else list(map(_perhaps_spoken, turns))


def _perhaps_spoken(one: Turn) -> Turn:
    rng = random.Random(one.parts[-1].text)
    if rng.random() > 0.25:
        return one
    first, *rest = _as_speech(one).parts
    filler = rng.choice(_FILLERS[one.domain]) if rng.random() < 0.4 else ""
    spaced = (part._replace(text=" " + part.text) for part in rest)
    return one._replace(parts=(first._replace(text=filler + first.text), *spaced))


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]

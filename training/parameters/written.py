"""Conversations put together from the written frames, each under a schema of its own."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from msgspec.structs import replace

from regulars.conversation import Message, Value
from regulars.schema import Parameter
from training.parameters.entries import Entry, Example, as_speech, entries, fold_of, frames

TYPES = {"choices": "string", "counts": "number", "flags": "boolean"}
_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "zéro une deux trois quatre cinq six sept huit neuf dix onze douze",
    "cero una dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "ศูนย์ หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ สิบเอ็ด สิบสอง",
)
_JOINS = (
    (" and ", ", and ", ". ", ". ", ", ", ". Also, "),
    (" et ", ". ", ", "),
    (" y ", ". ", ", "),
    (" ", " แล้วก็"),
)
_YOURS = {"my": "your", "mon": "votre", "ma": "votre", "mes": "vos", "me": "vous", "mi": "su", "mis": "sus"}
_REQUEST_NAMES = ("Request", "Requested Actions", "Service Request", "intents", "Action")
_REQUEST_ABOUT = {
    "append": (
        "Every action that the customer asks us to carry out.",
        "The things that the caller requests during the conversation.",
        "Each service that the customer wants from us in this contact.",
        "Chaque démarche que le client demande pendant la conversation.",
        "Cada gestión que el cliente solicita en la conversación.",
    ),
    "replace": ("What the customer is contacting us for.", "The main thing that the caller wants done."),
}


@dataclass
class Part:
    """A few messages about one parameter, and the values that they show."""

    parameter: Parameter
    messages: list[Message]
    values: list[Value]
    source: str


def examples(count: int) -> Iterator[Example]:
    for seed in range(count):
        random = Random(seed)
        yield Writer(random, random.choices(range(4), (52, 17, 17, 14))[0]).conversation()


def request_parameter(
    chosen: Sequence[Entry], mode: str, random: Random
) -> tuple[Parameter, dict[Entry, str]]:
    names = {entry: random.choice([entry.name, *entry.get("names")]) for entry in chosen}
    about = random.choice(_REQUEST_ABOUT[mode])
    return Parameter(random.choice(_REQUEST_NAMES), "string", about, tuple(names.values()), mode), names


def topic_parameter(entry: Entry, random: Random) -> tuple[Parameter, dict[str, str]]:
    """A parameter of broad values, and the value that covers each request or flow."""
    values = {random.choice(names.split(" | ")): key for names, key in entry.under("covers").items()}
    name, about = random.choice(entry.get("names")), random.choice(entry.get("about"))
    covering = {covered: value for value, key in values.items() for covered in entry.get(key)}
    return Parameter(name, "string", about, tuple(values), "replace"), covering


def plain_parameter(file: str, entry: Entry, random: Random) -> Parameter:
    """A choice, count or flag with all its values."""
    values = {
        "choices": [line[0][0] for line in entry.lines["value"]],
        "counts": [int(number) for numbers in entry.get("range") for number in numbers.split()],
        "flags": [True, False],
    }[file]
    name, about = random.choice(entry.get("names")), random.choice(entry.get("about"))
    return Parameter(name, TYPES[file], about, tuple(values), "replace")


@cache
def _weighted(file: str) -> tuple[list[Entry], list[float]]:
    """An entry with more sentences is drawn more often."""
    choices = [entry for entry in entries(file) if entry.domain != "abcd"]
    return choices, [(len(e.get("say") + e.get("say:true") + e.get("neutral")) + 3) ** 0.8 for e in choices]


class Writer:
    """Writes one conversation, in one language."""

    def __init__(self, random: Random, language: int) -> None:
        self.random, self.language = random, language
        self.chatter = {entry.name: entry for entry in entries("chatter")}

    def conversation(self) -> Example:
        random = self.random
        files = [*["requests"] * 7, *["choices"] * 6, *["counts"] * 3, *["flags"] * 4, *["things"] * 2]
        domain, parts = self._part(random.choice([*files, "topics"]))
        parts, also = [parts], set()
        # Parts that are not said put their parameter in the schema, as one that must stay empty.
        said = 1 + (random.random() < 0.35)
        for file in random.sample(sorted(set(files)), 3):
            other_domain, part = self._part(file)
            is_second_request = file == "requests" and parts[0].parameter.name in _REQUEST_NAMES
            is_new = all(part.parameter.variable != earlier.parameter.variable for earlier in parts)
            if is_new and other_domain != domain and not (is_second_request or domain.startswith("topics")):
                parts.append(part)
                also.add(f"written {other_domain}")
        messages, labels = [], {part.parameter.variable: {} for part in parts}
        if random.random() < 0.4:
            messages.append(self.say("greeting", "agent"))
        if random.random() < 0.3:
            messages.append(self.say("opening"))
        for part in random.sample(parts[:said], len(parts[:said])):
            first = self.append(messages, part.messages)
            labels[part.parameter.variable] = {
                value: set(range(first, len(messages))) for value in part.values
            }
        for acts in (("question", "detail"), ("result", "closing")):
            if random.random() < 0.4:
                messages += [self.say(acts[0], "agent"), self.say(acts[1])]
        if random.random() < 0.2:
            messages = [Message(message.role, as_speech(message.text, random)) for message in messages]
        # Any talk might touch on a request, and only the parts written for requests are labelled for them.
        for part in parts[1:] if domain.startswith(("flags", "choices")) else ():
            if part.parameter.name in _REQUEST_NAMES and not labels[part.parameter.variable]:
                del labels[part.parameter.variable]
        parameters = [self._in_context(part.parameter, messages) for part in parts]
        return Example(
            f"written {domain}", messages, parameters, labels, fold_of(parts[0].source), frozenset(also)
        )

    def _in_context(self, parameter: Parameter, messages: list[Message]) -> Parameter:
        """A real description also has words that come up in any talk of its trade, and show nothing."""
        said = " ".join(message.text for message in messages)
        nouns = [noun for noun in self.chatter["context"].get("agent") if noun in said]
        if not nouns or parameter.name in _REQUEST_NAMES or self.random.random() < 0.6:
            return parameter
        aside = f" {self.random.choice(['on their', 'for the', 'with this'])} {self.random.choice(nouns)}"
        return replace(parameter, description=re.sub(r"(?=[,;.])", aside, parameter.description, count=1))

    def append(self, messages: list[Message], more: list[Message]) -> int:
        """Add messages, often in the same breath as the last. Gives the index of the first."""
        if messages and messages[-1].role == more[0].role == "customer" and self.random.random() < 0.75:
            before, join, after = messages[-1].text, self.random.choice(_JOINS[self.language]), more[0].text
            if before.endswith("?"):
                join = " "
            elif join != ". " and not re.match(r"I\b", after):
                after = after[0].lower() + after[1:]
            messages[-1:] = [Message("customer", before.rstrip(".") + join + after), *more[1:]]
        else:
            messages += more
        return len(messages) - len(more)

    def _part(self, file: str) -> tuple[str, Part]:
        entry = self.random.choices(*_weighted(file))[0]
        write = {
            "requests": self._request,
            "choices": self._choice,
            "counts": self._count,
            "flags": self._flag,
            "things": self._thing,
        }
        return f"{file} {entry.domain}", write.get(file, self._topic)(entry)

    def _request(self, entry: Entry) -> Part:
        random = self.random
        trade = entry.domain if entry.domain != "general" else random.choice(entries("requests")).domain
        near = [e for e in entries("requests") if e.domain in (trade, "general") and e is not entry]
        near.sort(key=lambda e: random.random() * (1 if e.domain == trade else 2))
        chosen = near[: random.randint(2, 9)] + [entry] * (random.random() < 0.8)
        mode = "append" if random.random() < 0.85 else "replace"
        parameter, names = request_parameter(chosen, mode, random)
        if random.random() < 0.45:
            source = self._pick(entry, "say")
            return Part(parameter, self._fill(source), [names[entry]] if entry in names else [], source)
        frame = random.choice(
            [f for f in frames("request", self.language) if mode == "append" or "{w}" not in f]
        )
        one, two = random.sample(chosen[:2], 2)
        roles = {"v": entry, "w": one, "x": two if "{v}" in frame else entry, "y": one}
        slots = {slot: self._pick(e, "do") for slot, e in roles.items()}
        slots["n"] = entry.name.split()[-1]
        if "{n}" in frame:
            return Part(parameter, self._fill(frame, **slots), [], frame)
        values = [names[roles[slot]] for slot in "vw" if f"{{{slot}}}" in frame and roles[slot] in names]
        return Part(parameter, self._fill(frame, **slots), values, slots["v" if "{v}" in frame else "x"])

    def _topic(self, entry: Entry) -> Part:
        parameter, covering = topic_parameter(entry, self.random)
        request = self.random.choice([e for e in entries("requests") if e.name in covering])
        source = self._pick(request, "say")
        return Part(parameter, self._fill(source), [covering[request.name]], source)

    def _choice(self, entry: Entry) -> Part:
        random = self.random
        lines = random.sample(entry.lines["value"], min(len(entry.lines["value"]), random.randint(3, 6)))
        wording = random.choice([0] * 12 + [1, 2, 3])
        names = [
            random.choice([line[0][0], *line[0]] if not wording else line[wording % len(line)])
            for line in lines
        ]
        parameter = replace(plain_parameter("choices", entry, random), values=tuple(names))
        kind = entry.get("kind")[0]
        if part := self._plain(
            entry, parameter, {line[0][0]: name for line, name in zip(lines, names, strict=True)}, kind
        ):
            return part
        v, x, y = (random.choice(line[self.language]) for line in (lines * 2)[:3])
        verbs = {key: self._pick(entry, key) for key in ("verb", "order") if kind == "preferred"}
        frame = random.choice(frames(kind, self.language))
        messages = self._fill(frame, v=v, x=x, y=y if y != v else x, n=self._pick(entry, "noun"), **verbs)
        return Part(parameter, messages, names[:1] * ("{v}" in frame), frame)

    def _count(self, entry: Entry) -> Part:
        random = self.random
        parameter, kind = plain_parameter("counts", entry, random), entry.get("kind")[0]
        numbers = parameter.values
        if part := self._plain(entry, parameter, {str(number): number for number in numbers}, kind):
            return part
        v, x = random.sample(numbers, 2)
        frame = random.choice(frames(kind, self.language))
        # Now and then the customer counts something else, which is no value of this parameter.
        others = [
            e for e in entries("counts") if e.domain != entry.domain and e.name not in ("Seats", "Tickets")
        ]
        counted = random.choice(others) if random.random() < 0.2 and "{n}" in frame else entry
        messages = self._fill(frame, v=self._spell(v), x=self._spell(x), n=self._pick(counted, "noun"))
        return Part(parameter, messages, [v] * ("{v}" in frame and counted is entry), frame)

    def _flag(self, entry: Entry) -> Part:
        random = self.random
        parameter, roll = plain_parameter("flags", entry, random), random.random()
        value = random.random() < 0.5
        source, opposite = (self._pick(entry, f"say:{str(side).lower()}") for side in (value, not value))
        key = "deny" if entry.get("deny") and random.random() < 0.4 else "ask"
        question, answer = self._pick(entry, key), "{yes}" if value == (key == "ask") else "{no}"
        if roll < 0.48:
            return Part(parameter, self._fill(source), [value], source)
        if roll < 0.51:
            return Part(parameter, self._fill(f"{opposite} > {{correction}} {source}"), [value], source)
        if roll < 0.75:
            aside = random.choice(entry.get("neutral", self.language) or ["{detail}"])
            reply = random.choice([answer, answer, source, f"{answer}, {source}", f"{answer}, {aside}"])
            return Part(parameter, self._fill(f"A: {question} > {reply}"), [value], source)
        if roll < 0.79:
            return Part(parameter, self._fill(f"A: {question} > {{unsure}}"), [], question)
        source = random.choice(entry.get("neutral", self.language) or entry.get("neutral"))
        return Part(parameter, self._fill(source), [], source)

    def _thing(self, entry: Entry) -> Part:
        random = self.random
        line = random.choice(entry.lines["thing"])
        name = re.sub(r"^an? ", "", line[0][0]).title()
        about = random.choice(entry.get("about")).format(line[0][0])
        frame, thing = random.choice(frames(entry.get("kind")[0], self.language)), line[self.language][0]
        values = [truth for slot, truth in (("{t}", True), ("{f}", False)) if slot in frame]
        # Now and then it is another thing that the customer has or wants.
        if random.random() < 0.15 and (other := random.choice(entry.lines["thing"])) is not line:
            thing, values = other[self.language][0], []
        parameter = Parameter(name, "boolean", about, (True, False), "replace")
        return Part(parameter, self._fill(frame, t=thing, f=thing, x=thing), values, frame)

    def _plain(self, entry: Entry, parameter: Parameter, values: dict[str, Value], kind: str) -> Part | None:
        """Sometimes one of the entry's own sentences, in place of a frame."""
        own = {name: key for name, key in entry.under("say").items() if name in values}
        if own and (kind == "reason" or self.random.random() < 0.3):
            name = self.random.choice(sorted(own))
            source = self._pick(entry, own[name])
            return Part(parameter, self._fill(source), [values[name]], source)
        if (neutral := entry.get("neutral", self.language)) and self.random.random() < 0.2:
            source = self.random.choice(neutral)
            return Part(parameter, self._fill(source), [], source)
        return None

    def _spell(self, number: int) -> str:
        return (
            _NUMBER_WORDS[self.language].split()[number]
            if number < 13 and self.random.random() < 0.6
            else str(number)
        )

    def _pick(self, entry: Entry, key: str) -> str:
        return self.random.choice(entry.get(key, self.language))

    def say(self, act: str, role: str = "customer") -> Message:
        return self._fill(f"{'A: ' * (role == 'agent')}{{{act}}}")[0]

    def _fill(self, frame: str, **slots: str) -> list[Message]:
        def filled(slot: re.Match[str]) -> str:
            if slot[1] in slots:
                words = slots[slot[1]].split(" ")
                return " ".join(_YOURS.get(word, word) if is_agent else word for word in words)
            entry = self.chatter[slot[1]]
            return self._pick(entry, "say" if "say" in entry.lines else "agent")

        messages = []
        for text in re.sub(r"\(([^()]*)\)", lambda m: self.random.choice(m[1].split("|")), frame).split(
            " > "
        ):
            is_agent = text.startswith("A: ")
            text = " ".join(re.sub(r"\{(\w+)\}", filled, text.removeprefix("A: ")).split())
            if self.language == 3:
                text += "" if is_agent else self.random.choice(["ครับ", "ค่ะ", "ค่ะ", ""])
            elif text[-1].isalnum() and self.random.random() < 0.7:
                text += "."
            text = text[0].upper() + text[1:] if self.random.random() < 0.85 else text
            messages.append(Message("agent" if is_agent else "customer", text))
        return messages

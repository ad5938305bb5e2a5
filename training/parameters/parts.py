"""Writes a few messages about one parameter, from an entry of the written files and the frames."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from random import Random

from regulars.conversation import Message, Value
from regulars.schema import Parameter
from training.parameters.entries import Entry, entries, frames

_NUMBER_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve",
    "zéro une deux trois quatre cinq six sept huit neuf dix onze douze",
    "cero una dos tres cuatro cinco seis siete ocho nueve diez once doce",
    "ศูนย์ หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ สิบเอ็ด สิบสอง",
)
_YOURS = {"my": "your", "mon": "votre", "ma": "votre", "mes": "vos", "me": "vous", "mi": "su", "mis": "sus"}


@dataclass
class Part:
    parameter: Parameter
    messages: list[Message]
    values: list[Value]
    cleared: list[Value] | None = field(default_factory=list)
    """None could go either way."""


@cache
def chatter(name: str) -> Entry:
    return next(entry for entry in entries("chatter") if entry.name == name)


def values_of(entry: Entry) -> dict[str, Value]:
    """A fact's values, by the spelling that its `say:` and `gone:` lines use."""
    if entry.kind in ("flag", "has", "wants"):
        return {"true": True, "false": False}
    if numbers := entry.get("range"):
        return {number: int(number) for number in numbers[0].split()}
    listed = [line[0][0] for line in entry.lines.get("value", ())] or entry.under("say")
    return {name: name for name in listed}


def _names(request: Entry) -> dict[int, list[str]]:
    """By language. A request in one language has its own name first, and then an English one."""
    if request.language is not None:
        return {request.language: request.get("names")[:1], 0: request.get("names")[1:]}
    return dict(enumerate(request.lines["names"][0]))


class PartWriter:
    """Writes in one language, and notes in `sources` which sayings it has used."""

    def __init__(self, random: Random, language: int = 0) -> None:
        self.random, self.language = random, language
        self.sources: set[str] = set()

    def write(self, entry: Entry, neighbours: Sequence[Entry]) -> Part:
        """`neighbours` are the other requests of the entry's trade."""
        if entry.kind == "request":
            is_filed = entry.area and self.random.random() < 0.15
            return self._area(entry, neighbours) if is_filed else self._request(entry, neighbours)
        if entry.kind == "flag":
            return self._flag(entry)
        if entry.kind in ("has", "wants"):
            return self._thing(entry)
        return self._fact(entry)

    def parameter(self, entry: Entry, values: Sequence[Value] = ()) -> Parameter:
        """Under one of the entry's names and descriptions."""
        if entry.kind == "vague":
            values = self.random.choice(entry.get("values")).split(", ")
        values = tuple(values or values_of(entry).values())
        kind = {bool: "boolean", int: "number", str: "string"}[type(values[0])]
        name, about = (
            self.random.choice(entry.get("called") or entry.get("names")),
            self.random.choice(entry.get("about")),
        )
        return Parameter(name, kind, about, values, "append" if entry.get("mode") else "replace")

    def requests(self, chosen: Sequence[Entry], mode: str) -> tuple[Parameter, dict[Entry, str]]:
        """A parameter that lists these requests, and its value for each."""
        random, shared = self.random, set.intersection(*({*_names(entry)} for entry in chosen))
        language = random.choice([0, self.language, random.choice(sorted(shared))])
        language = language if language in shared else 0
        names = {entry: random.choice(_names(entry)[language]) for entry in chosen}
        described = chatter(f"{mode} requests")
        name, about = random.choice(described.get("called")), random.choice(described.get("about", language))
        return Parameter(name, "string", about, tuple(dict.fromkeys(names.values())), mode), names

    def say(self, act: str, role: str = "customer") -> Message:
        return self._fill(f"{'A: ' * (role == 'agent')}{{{act}}}")[0]

    def _request(self, entry: Entry, neighbours: Sequence[Entry]) -> Part:
        random = self.random
        # Requests that share a word with this one are the ones that it is mistaken for.
        words = {word for word in " ".join(entry.get("names")).split() if len(word) > 2}
        near = sorted(neighbours, key=lambda e: random.random() - 0.35 * bool(words & set(e.name.split())))
        chosen = near[: random.randint(2, 9)] + [entry] * (random.random() < 0.62)
        mode = "append" if random.random() < 0.75 else "replace"
        parameter, names = self.requests(chosen, mode)
        has_frames = all(e.get("do", self.language) for e in (entry, *chosen[:2]))
        if entry.get("say") and (not has_frames or random.random() < 0.45):
            said, messages = [entry], self._fill(self._pick(entry, "say"))
            speaks = [e for e in near[:12] if e.get("say", self.language)]
            if mode == "append" and speaks and random.random() < 0.15:
                said.append(random.choice(speaks))
                messages = self.joined(messages, self._fill(self._pick(said[1], "say")))
            elif random.random() < 0.04:
                said, messages = [], messages + self._fill("A: {hurdle} > {withdraw}")
            return Part(parameter, messages, [names[e] for e in said if e in names], [] if said else None)
        usable = [f for f in frames("request", self.language) if mode == "append" or "{w}" not in f]
        # A request with no sayings of its own is mostly put plainly.
        is_plain = not entry.get("say") and random.random() < 0.7
        frame = random.choice(
            [f for f in usable if not is_plain or ("{v}" in f and not re.search("{x}| > ", f))]
        )
        one, two = random.sample(chosen[:2], 2)
        roles = {"v": entry, "w": one, "x": two if "{v}" in frame else entry, "y": one}
        slots = {slot: self._pick(e, "do") for slot, e in roles.items()}
        values = [names[roles[slot]] for slot in "vw" if f"{{{slot}}}" in frame and roles[slot] in names]
        return Part(parameter, self._fill(frame, n=entry.name.split()[-1], **slots), values, None)

    def _area(self, entry: Entry, neighbours: Sequence[Entry]) -> Part:
        """Under broad headings. Without its own, the request falls under `other`, which is never kept."""
        areas = dict.fromkeys(e.area for e in (entry, *neighbours) if e.area)
        names = {area: self.random.choice(area.split(" | ")) for area in areas}
        if len(names) > 2 and self.random.random() < 0.25:
            del names[entry.area]
        other = [self.random.choice(chatter("areas").get("other"))] * (self.random.random() < 0.4)
        parameter = self.parameter(chatter("areas"), [*names.values(), *other])
        values = [names[entry.area]] if entry.area in names else []
        return Part(parameter, self._fill(self._pick(entry, "say")), values)

    def _fact(self, entry: Entry) -> Part:
        """A choice or a count. Now and then the customer goes on to change it or take it back."""
        random, values = self.random, values_of(entry)
        offered = random.sample(list(values), min(len(values), random.randint(3, 8)))
        if entry.get("range"):
            offered, names = list(values), values
        else:
            wording = random.choice([0] * 24 + entry.languages[1:])
            names = {key: random.choice(self._wordings(entry, key, wording)) for key in values}
        key, *others = random.sample(offered, len(offered))
        # What the customer says may be none of the values.
        listed = [names[k] for k in offered if k != key or len(offered) < 3 or random.random() < 0.88]
        parameter = self.parameter(entry, listed)
        messages, effect = self._statement(entry, key, others)
        if effect == "v" and parameter.mode == "replace" and random.random() < 0.15:
            later = random.choice([key, others[0]])
            more, then = self._statement(entry, later, [k for k in offered if k != later])
            if (then, later == key) in (("g", True), ("v", False)) and entry.kind != "considered":
                between = "A: {result}" if then == "g" and random.random() < 0.5 else "{correction}"
                messages, key, effect = self.joined(messages + self._fill(between), more), later, then
        value = [names[key]] * (names[key] in listed)
        return Part(
            parameter,
            messages,
            value * (effect == "v"),
            None if effect == "?" or not value else value * (effect == "g"),
        )

    def _statement(self, entry: Entry, key: str, others: Sequence[str]) -> tuple[list[Message], str]:
        """Messages, and whether they give the value (v), take it back (g), may do so (?) or not (x)."""
        random, language = self.random, self.language
        own = {"v": f"say:{key}", "g": f"gone:{key}", "x": "neutral"}
        odds = [
            weight * bool(entry.get(own[e], language)) for e, weight in zip(own, (6, 2.5, 3), strict=True)
        ]
        usable = frames(entry.kind, language) if entry.get("noun", language) else []
        effect = random.choices([*own, ""], [*odds, 7 * bool(usable) + 1e-9])[0]
        if effect:
            return self._fill(self._pick(entry, own[effect])), effect
        if not usable:
            return [self.say("detail")], "x"
        usable = [f for f in usable if entry.get("verb") or not re.search("{verb}|{order}", f)]
        [frame] = random.choices(usable, [1 + ("{g}" in f) for f in usable])
        v, x, y = (self._spoken(entry, k) for k in (key, others[0], others[-1]))
        slots = {slot: self._pick(entry, slot) for slot in ("verb", "order") if entry.get(slot, language)}
        noun, effect = self._pick(entry, "noun"), next((e for e in "vg" if f"{{{e}}}" in frame), "x")
        if entry.get("range") and "{n}" in frame and random.random() < 0.15:  # Something else is counted.
            noun, effect = self._pick(chatter("uncounted"), "say"), "x"
        is_denial = effect == "x" and ("{no}" in frame or (language and "{x}" in frame))
        return self._fill(frame, v=v, g=v, x=x, y=y, n=noun, **slots), "?" if is_denial else effect

    def _wordings(self, entry: Entry, key: str, language: int) -> list[str]:
        return next(
            (line[language % len(line)] for line in entry.lines.get("value", ()) if line[0][0] == key), [key]
        )

    def _spoken(self, entry: Entry, key: str) -> str:
        if not entry.get("range"):
            return self.random.choice(self._wordings(entry, key, self.language))
        is_spelled = int(key) < 13 and self.random.random() < 0.6
        return _NUMBER_WORDS[self.language].split()[int(key)] if is_spelled else key

    def _flag(self, entry: Entry) -> Part:
        random = self.random
        parameter, roll, value = self.parameter(entry), random.random(), random.random() < 0.55
        said, opposite = (self._pick(entry, f"say:{str(side).lower()}") for side in (value, not value))
        key = "deny" if entry.get("deny") and random.random() < 0.4 else "ask"
        question, answer = self._pick(entry, key), "{yes}" if value == (key == "ask") else "{no}"
        if roll < 0.48:
            frame = said
        elif roll < 0.51:
            frame = f"{opposite} > {{correction}} {said}"
        elif roll < 0.7:
            frame = f"A: {question} > {random.choice([answer, answer, said, f'{answer}, {said}'])}"
        else:
            frame = f"A: {question} > {{unsure}}" if roll < 0.73 else self._pick(entry, "neutral")
        return Part(parameter, self._fill(frame), [value] * (roll < 0.7))

    def _thing(self, entry: Entry) -> Part:
        random = self.random
        line = random.choice(entry.lines["thing"])
        name = re.sub(r"^an? ", "", line[0][0]).title()
        about = random.choice(entry.get("about")).format(line[0][0])
        frame, thing = random.choice(frames(entry.kind, self.language)), line[self.language][0]
        values = [truth for slot, truth in (("{t}", True), ("{f}", False)) if slot in frame]
        # Now and then it is another thing that the customer has or wants.
        if random.random() < 0.15 and (other := random.choice(entry.lines["thing"])) is not line:
            thing, values = other[self.language][0], []
        parameter = Parameter(name, "boolean", about, (True, False), "replace")
        return Part(parameter, self._fill(frame, t=thing, f=thing, x=thing), values)

    def joined(self, before: list[Message], after: list[Message]) -> list[Message]:
        """One after the other, and often in the same breath."""
        if not (
            before
            and after
            and before[-1].role == after[0].role == "customer"
            and self.random.random() < 0.75
        ):
            return before + after
        first, second = before[-1].text, after[0].text
        join = " " if first.endswith(("?", "!")) else self._pick(chatter("joins"), "say").replace("_", " ")
        if join != ". " and not re.match(r"I\b", second):
            second = second[0].lower() + second[1:]
        return [*before[:-1], Message("customer", first.rstrip(".") + join + second), *after[1:]]

    def _pick(self, entry: Entry, key: str) -> str:
        text = self.random.choice(entry.get(key, self.language) or entry.get(key))
        self.sources.add(text)
        return text

    def _fill(self, frame: str, **slots: str) -> list[Message]:
        def filled(slot: re.Match[str]) -> str:
            if slot[1] in slots:
                return " ".join(
                    _YOURS.get(word, word) if is_agent else word for word in slots[slot[1]].split(" ")
                )
            entry = chatter(slot[1])
            return self.random.choice(entry.get("say", self.language) or entry.get("agent", self.language))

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

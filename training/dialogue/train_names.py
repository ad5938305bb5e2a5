"""Train the name tagger on written sentences, filled with Faker's names, and on the corpora."""

import argparse
import random
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from faker import Faker
from torch import Tensor
from torch.nn.functional import cross_entropy

from regulars.extraction.local.encoder import Encoded
from regulars.extraction.local.network import Tokens
from regulars.extraction.local.reading import Encodings, split
from regulars.extraction.local.tagging import TAGS
from training.corpora import CachedEncoder, records
from training.dialogue.act_examples import examples
from training.dialogue.model import Tagger, fit, ship
from training.dialogue.written import Grammar, spoken

_WORLD = """en_US en_US en_US en_US en_GB en_IE en_IN en_NG en_KE en_PK en_TH es_ES es_MX fr_FR de_DE
it_IT pt_BR nl_NL pl_PL sv_SE tr_TR id_ID fi_FI cs_CZ ro_RO ja_JP zh_CN zu_ZA"""
_LOCALES = {
    "en": _WORLD.split(),
    "fr": ["fr_FR"] * 20 + ["fr_CA"] * 8 + _WORLD.split(),
    "es": ["es_ES", "es_MX", "es_CO", "es_AR"] * 9 + _WORLD.split(),
    "th": ["th_TH"],
}
_READINGS = {"en": 180, "fr": 140, "es": 140, "th": 240}
# The commonest forms, by how their lines begin, get more readings.
_COMMON = (
    "<hi>{my",
    "<hi>{this",
    "{|Bonjour, |Oui",
    "{|Hola, |Sí",
    "{|สวัสดี",
    "<hi>{it's",
    "{|Bonjour, |Euh",
    "{|Hola, |Eh",
    "<bare>{",
)
# A name in marked text is ⟦its tag's number, then the name⟧.
_MARK = re.compile(r"⟦(\d)(.*?)⟧")
_DECLARES = r"\b(name('s| is)?|this is|i'?m|i am|it'?s)\W*$"
_PREFIXES = "O'", "O’", "D'", "Mc", "Al-"
_IGNORED = -100


class Example(NamedTuple):
    text: str
    encoded: Encoded
    tags: np.ndarray


class People:
    def __init__(self) -> None:
        self.rng = random.Random()
        self._fakers = {
            locale: Faker(locale) for locale in sorted({x for own in _LOCALES.values() for x in own})
        }
        self.seed("")

    def seed(self, seed: str) -> None:
        self.rng.seed(seed)
        for faker in self._fakers.values():
            faker.seed_instance(seed)

    def name(self, language: str = "en", full: bool = False) -> str:
        rng, faker = self.rng, self._fakers[self.rng.choice(_LOCALES[language])]
        first, last = faker.first_name, faker.last_name
        if hasattr(faker, "first_romanized_name"):
            first, last = faker.first_romanized_name, faker.last_romanized_name
        forms = ["{0} {2}", "{0} {1} {2}", "{0} {2} {3}", "{0} {2}-{3}", "{0}-{1} {2}", "{0} {4} {2}", "{0}"]
        weights = [60, 3, 4, 2, 1, 2] if language != "th" else [40, 0, 0, 0, 0, 0]
        form = rng.choices(forms, [*weights, 0 if full else 30])[0]
        name = form.format(
            first(), first(), last(), last(), rng.choice(["de", "van der", "de la", "al", "bin"])
        )
        if language == "en" and " " in name and rng.random() < 0.02:
            name = f"{name[0]}. {first()[0]}. {name.split()[-1]}"
        if language != "th" and " " in name and rng.random() < 0.2:
            # Faker's lists are short, so some surnames are made up, and some are also common words.
            surname = self.word(language).title() if rng.random() < 0.3 else last()[:3] + last()[2:].lower()
            name = f"{name.rpartition(' ')[0]} {surname}"
        if language == "en" and " " in name and rng.random() < 0.04:
            name = f"{name.split()[0]} {rng.choice(_PREFIXES)}{name.split()[-1]}"
        return rng.choices([name, name.lower(), name.capitalize(), name.upper()], [78, 14, 6, 2])[0]

    def word(self, language: str) -> str:
        word = self._fakers[_LOCALES[language][0]].word()
        return word.capitalize() if self.rng.random() < 0.4 else word

    def user(self) -> str:
        return re.sub(r"\W", "", self.name().lower()) + str(self.rng.randrange(1, 999))

    def code(self) -> str:
        letters = self.rng.choice(["ABCDEFGHJKLMNPQRSTUVWXYZ0123456789", "0123456789"])
        return "".join(self.rng.choices(letters, k=self.rng.choice([6, 10])))


def _marked(tag: str, name: str) -> str:
    return f"⟦{TAGS.index(tag)}{name}⟧"


def _slots(people: People, language: str, said: Sequence[str]) -> dict[str, Callable[[], str]]:
    return {
        "<said>": lambda: people.rng.choice(said),
        "<part>": lambda: _marked("bare", people.name(language).split()[-1]),
        **{f"<{tag}>": lambda tag=tag: _marked(tag, people.name(language)) for tag in TAGS[1:]},
        "<full>": lambda: _marked("bare", people.name(language, full=True)),
        "<other>": lambda: people.name(language),
        "<first>": lambda: people.name(language).split()[0],
        "<word>": lambda: people.word(language),
        "<Word>": lambda: people.word(language).capitalize(),
        "<user>": people.user,
        "<code>": people.code,
        "<mail>": lambda: f"{people.user()}@example.com",
    }


def _written(people: People) -> Iterator[str]:
    grammar = Grammar("names")
    for heading, lines in grammar.labelled.items():
        language = heading.partition(".")[2]
        slots = _slots(people, language, _said(language))
        for line in lines:
            people.seed(line)  # so that editing one line leaves the others' encodings in the cache
            for _ in range(_READINGS[language] * (3 if line.startswith(_COMMON) else 1)):
                text = grammar.expand(line, people.rng, slots)
                is_spoken = language != "th" and people.rng.random() < (0.5 if "<said>" in line else 0.25)
                yield spoken(text) if is_spoken else text


def _said(language: str) -> list[str]:
    """What may follow a name. In speech nothing else shows where the name ends."""
    grammar = Grammar(language)
    lines = [line for act in ("request", "question", "problem") for line in grammar.labelled[act]]
    return [text for line in lines for text in grammar.readings(line, 12)]


def _abcd(folder: Path, people: People) -> Iterator[str]:
    """Its chats use ten names, so each turn that gives one is repeated with others."""
    chats = records(folder, "abcd")
    actions = (said["turn"] for chat in chats for said in chat["dialogue"] if said["party"] == "action")
    pulled = [
        found[1].lower() for text in actions if (found := re.search(r"pulled up for (\w+ \w+)\.", text))
    ]
    known = re.compile("|".join(sorted({name for name in pulled if pulled.count(name) > 5})), re.IGNORECASE)
    parts = re.compile(known.pattern.replace(" ", "|"), re.IGNORECASE)
    for said in (said for chat in chats for said in chat["dialogue"] if said["party"] == "customer"):
        if found := known.search(text := said["turn"]):
            declared = re.search(_DECLARES, text[: found.start()], re.IGNORECASE)
            for _ in range(5):
                mark = _marked("own" if declared else "bare", people.name(full=True))
                yield text[: found.start()] + mark + text[found.end() :]
        elif not parts.search(text) and not re.search(r"(?i:(?<!user)name)|^[A-Z]\w+( [A-Z]\w+)?\W*$", text):
            yield text


def _star(folder: Path, people: People) -> Iterator[str]:
    """Its customers play a few fixed people, in their own words. Those names are swapped for others."""
    cast = re.compile(
        r"\b(?:Alexis|Angela|Ben|John|Mark|Fred|George|Michael|Morgan|Johnson|Alice)\b(?! [A-Z])"
    )
    said = {t["text"] for chat in records(folder, "star") for t in chat["turns"] if t["role"] == "customer"}
    texts = [text for text in sorted(said) if cast.search(text) and 3 < len(text.split()) < 30]

    def swap(found: re.Match[str]) -> str:
        before, after = found.string[: found.start()], found.string[found.end() :]
        is_own = re.search(_DECLARES, before, re.IGNORECASE) or after.startswith(" here")
        is_other = re.search(
            r"\b(with|dr\.?|doctor|see|friend|to|host is|(his|her|\w+'s) name is) $", before, re.IGNORECASE
        )
        if not is_own and not is_other:
            return "\0"
        return _marked("none" if is_other else "own", people.name())

    for text in people.rng.sample(texts, min(len(texts), 2_500)):
        if "\0" not in (marked := cast.sub(swap, text)):
            yield spoken(marked) if people.rng.random() < 0.2 else marked


def _others(folder: Path, people: People) -> Iterator[str]:
    """Turns of the act classifier's, in which nobody gives their name. Some get another person's."""
    introduces = re.compile(
        r"name|this is|speaking|talking|is th|i'm \w+\W*$|it's \w+\W*$|paula|ngozi|chen wei|mr |sam from"
        r"|do i have|reached|through to|would that be|^(mrs?|ms|madame|monsieur) |appelle|suis|c'est|ici"
        r"|llamo|soy|habl|señor|^.?(doña|don) |ชื่อ|คุณ",
        re.IGNORECASE,
    )
    someone = re.compile(
        r"\b(?:[Mm]y (?:wife|husband|friend|partner|son|daughter|mother)|[Ss]?[Hh]e|him|They)\b"
    )
    texts = [
        text
        for turn in examples(folder)
        if (turn.parts[0].acts or turn.domain in _LOCALES) and not turn.domain.startswith("abcd")
        if not introduces.search(text := "".join(part.text for part in turn.parts))
        if turn.role == "customer" or "ask" in turn.parts[0].acts or people.rng.random() < 0.1
    ]
    yield from people.rng.sample(texts, 16_000)
    for text in [text for text in texts if someone.search(text)][:1_200]:
        yield someone.sub(
            lambda found: people.rng.choice(["", f"{found[0]} "][: 1 + (" " in found[0])]) + people.name(),
            text,
        )


def prepare(marked: Sequence[str]) -> list[Example]:
    sentences = []
    for line in marked:
        text, tags = "", []
        for plain, tag, name in zip(*[iter([*_MARK.split(line), "0", ""])] * 3, strict=True):
            text += plain + name
            tags += [0] * len(plain) + [int(tag)] * len(name)
        sentences += [(text[start:end], np.array(tags[start:end])) for start, end in split(text)]
    encodings = Encodings(CachedEncoder()).fetch(text for text, _ in sentences)
    return [
        Example(text, encoded, _token_tags(text, tags, encoded))
        for (text, tags), encoded in zip(sentences, encodings, strict=True)
        if len(encoded.offsets)
    ]


def _token_tags(text: str, tags: np.ndarray, encoded: Encoded) -> np.ndarray:
    return np.array([tags[b - 1] if text[a:b].strip() else _IGNORED for a, b in encoded.offsets.tolist()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="the folder of the corpora's .jsonl.gz files")
    parser.add_argument("--epochs", type=int, default=6)
    args = parser.parse_args()
    torch.manual_seed(0)
    people = People()
    marked = [text for corpus in (_abcd, _star, _others) for text in corpus(args.corpora, people)]
    marked += _written(people)
    model = Tagger(len(TAGS))

    def loss(batch: Sequence[Example]) -> Tensor:
        tokens = Tokens.of([example.text for example in batch], [example.encoded for example in batch])
        wanted = torch.from_numpy(np.concatenate([example.tags for example in batch]))
        return cross_entropy(model(tokens), wanted, ignore_index=_IGNORED)

    print(f"{len(marked):,} turns", flush=True)
    fit(model, prepare(marked), loss, args.epochs)
    ship(model, "names")


if __name__ == "__main__":
    main()

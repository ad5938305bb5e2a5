"""What a clause means for a request: the classifier's scores, with the few words that it has no label for."""

import re
from typing import Literal

from regulars.extraction.local import phrasing
from regulars.extraction.local.acts import Clause, Turn

Outcome = Literal["done", "withdrawn", "failed", "promised", "cut_off"]

Kind = Literal["request", "question", "problem"]
KINDS: tuple[Kind, ...] = "request", "question", "problem"

FAINT = 0.2
LIKELY = 0.5
SURE = 0.8


def words(latin: str, thai: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"\b(?:{latin})\b|{thai}", re.IGNORECASE)


ANOTHER = words(
    r"also|another (?:thing|question|issue|problem)|as well|second(?:ly)?(?=,| thing)|one more|other thing"
    r"|while (?:i|you|we)|separately|too(?=\W*$)|aussi|autre chose|également|también|otra cosa|además",
    "อีกเรื่อง|แล้วก็",
)
AND = words("and|plus|et|y", "และ")
BUT = words("but|however|mais|pero", "แต่")
INSTEAD = words("instead|rather|in that case|plutôt|à la place|mejor|en su lugar", "แทน|งั้น")
REVISES = words(
    r"instead|actually|rather|make (?:it|that)|change (?:it|that)|[hw]\w+ about|let['’]?s (?:try|go|do)"
    "|plutôt|finalement|mejor|al final",
    "แทน|งั้น",
)
ALL = words("both|all (?:of )?(?:that|those|three)|les deux|ambos|ambas|las dos", "ทั้งสอง")
PRONOUN = words("it|them|they")
ACTS_ON_IT = words(r"\w+ (?:it|them)")
GENERIC = words(
    r"questions?|more (?:about|info\w*)|information|(?:an?|some) (?:issue|problem|trouble)"
    r"|assistance|something"
)
ABOUT = words("about|regarding|sujet|concernant|propos|(?:llama|es) por|sobre", "เรื่อง")
OFFER = words("discount|offer|remise|réduction|descuento|oferta", "ส่วนลด")
WHY = words("why|reason|pourquoi|motif|por qué|motivo", "ทำไม|เหตุผล")
WHICH = words(
    "which|the \\w+ or the \\w+|what (?:item|product|is it|was it|did you)"
    "|quel(?:le)? (?:article|produit)|lequel|cuál de"
    "|qué (?:artículo|producto)",
    "ชิ้นไหน|อันไหน|สินค้าอะไร",
)
_PURCHASE = words(
    "^it['’]?s for|bought|ordered|purchased|returned|sent back|acheté|commandé|renvoyé|compré|pedí|devolví",
    "ซื้อ",
)
_OWNS = words("(?:my|our|the) (?!name|order|account)\\w+")
_MONEY = words("paid|money|credited|payment|versée?|argent|pagad[oa]|pagó|dinero|abon\\w+", "เงิน|โอน")
_WHETHER_DONE = words(
    r"has|have (?:you|the|they|my)|was|were|did|whether|ready|est-ce que|a-t-\w+|ya", "หรือยัง"
)
_YES = words("yes|yep|it (?:has|did)|(?:we|they) (?:have|did)|oui|sí", "ใช่")
_NO = words("no(?! (?:problem|worries))|non")
_NOT_YET = words(r"will|ll|should|soon|next|tomorrow|not|sera|pas|no|\w+rá", "จะ|ยัง")


def kind_of(clause: Clause) -> Kind:
    """How a customer's clause raises a matter, if it does. A plain request outranks its own complaint."""
    return "request" if clause["request"] > 0.7 else max(KINDS, key=clause.__getitem__)


def settlement_in(clause: Clause) -> Outcome | None:
    """Whether the customer calls something off, or says that it is solved."""
    asks = max(clause["request"], clause["question"])
    if clause["withdraw"] >= max(0.65, asks):
        return "withdrawn"
    return "done" if clause["resolved"] >= max(0.55, clause["problem"]) and asks < LIKELY else None


def outcome_in(clause: Clause) -> Outcome | None:
    """The outcome that an agent's clause reports."""
    outcomes: tuple[Literal["promised", "failed", "done"], ...] = "promised", "failed", "done"
    outcome = max(outcomes, key=clause.__getitem__)
    otherwise = max(outcomes[:2], key=clause.__getitem__)
    if clause[otherwise] >= max(LIKELY, clause["done"] - 0.4):
        outcome = otherwise  # A request that is wrongly closed is lost, so doubt keeps it open.
    rival = max(clause["inform"], clause["doing"]) - 0.1
    is_a_question = clause.text.endswith("?") and outcome != "promised" and not clause.does("closing")
    return outcome if clause[outcome] >= max(LIKELY, rival) and not is_a_question else None


def asks_for_details(clause: Clause) -> bool:
    return clause.does("ask", "ask_name") and not clause.does("closing", "inform", "doing")


def asks(turn: Turn, words: re.Pattern[str]) -> bool:
    return any(clause.does("ask") and words.search(clause.text) for clause in turn)


def says_yes(turn: Turn) -> bool:
    return bool(turn) and turn[0].does("yes") and not turn[0].does("no")


def is_a_bare_reply(turn: Turn) -> bool:
    """Whether an agent says "we do" or "no" and little else, which may be an answer or mere assent."""
    return len(turn) == 1 and turn[0].does("yes", "no") and not asks_for_details(turn[0])


def takes_leave(turn: Turn) -> bool:
    """A bare "no" or "nothing" is not enough, as it may answer "did that work?"."""
    is_a_bare_no = turn[-1].does("no") and " " not in turn[-1].text and turn[-1]["thanks"] < SURE
    return (
        turn[-1].does("thanks")
        and not is_a_bare_no
        and not any(clause.does(*KINDS, "persists") for clause in turn)
    )


def describes_an_item(clause: Clause) -> bool:
    return clause["problem"] >= FAINT or bool(_PURCHASE.search(clause.text))


def is_its_subject(before: Clause, clause: Clause) -> bool:
    """Whether `before` says what the "it" of `clause` is, as in "my lamp flickers, so take it back"."""
    return bool(PRONOUN.search(clause.text) and _OWNS.match(phrasing.trimmed(before.text)))


def up_to_its_exception(clause: Clause) -> str:
    """The clause's sentence, short of a later "but": "you fixed the tap but not the sink"."""
    exception = BUT.search(clause.sentence.text, clause.end)
    return clause.sentence.text[: exception.start() if exception else None]


def bears_on(clause: Clause, said: frozenset[str], wanted: frozenset[str]) -> bool:
    """Whether a clause can settle what is `wanted`: "my lamp has arrived" says nothing of its refund."""
    if said or clause.does("withdraw") or not wanted & {"refund", "cancel", "change"}:
        return True
    return "refund" in wanted and bool(_MONEY.search(clause.text))


def answers(turn: Turn) -> bool:
    """Whether an agent's turn opens with a yes or a no, and asks nothing back."""
    opens = _YES.match(turn[0].text) or _NO.match(turn[0].text)
    return bool(opens) and len(turn[0].text) > 8 and not any(map(asks_for_details, turn))


def looks_ahead(clause: Clause) -> bool:
    return bool(_NOT_YET.search(clause.text))


def confirms_it_was_done(question: Clause, turn: Turn) -> bool:
    """A plain yes to "has it been refunded?" reports the refund."""
    is_plain = not any(looks_ahead(clause) or asks_for_details(clause) for clause in turn)
    return is_plain and bool(_WHETHER_DONE.search(question.text) and _YES.match(turn[0].text))

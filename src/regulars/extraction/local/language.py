"""Which of English, French, Spanish and Thai a text is in, by its commonest words."""

import re
from collections.abc import Iterable

_SIGNS = {
    "en": re.compile(r"\b(?:the|i|my|to|is|you|and|it|for|of|what|please|thanks)\b"),
    "fr": re.compile(r"\b(?:je|j|le|l|mon|ma|mes|est|vous|pour|et|pas|une|du|des|merci|bonjour|oui|où)\b"),
    "es": re.compile(r"\b(?:mi|mis|el|por|para|quiero|necesito|una|del|los|está|gracias|hola|sí|soy)\b|¿"),
    "th": re.compile("[\u0e01-\u0e4e]{2,6}"),
}


def language_of(texts: Iterable[str]) -> str:
    """English, where there is nothing to go by."""
    text = " ".join(texts)[:1_000].lower()
    return max(_SIGNS, key=lambda language: len(_SIGNS[language].findall(text)))

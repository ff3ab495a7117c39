"""Where in a reply its answer stands."""

import unicodedata

import regex

_ANSWER = (
    r"\b(?:answer|antwort|réponse|respuesta|resposta|risposta|antwoord|odpowiedź|cevap|jawaban(?:nya)?"
    r"|đáp án|ответ|відповідь|απάντηση|उत्तर|الإجابة|الجواب|پاسخ|התשובה)\b|答案|答え|正解|答|정답|คำตอบ"
)
_IS = r"(?:is|would be|should be|must be|ist|lautet|est|es|é|è|là|adalah|هي|هو|היא)\b|应该是|[是为為は은]|คือ"
STATES = rf"(?:{_ANSWER})[\s*_\"]*(?:(?:{_IS})[ *_]*:?|[:=])"
_STATEMENT = regex.compile(
    rf"(?:{STATES}|<answer>)[\s*_]*(?P<said>(?:(?!{STATES}|</answer>)[^\n])+)"
    # Not a Markdown heading.
    r"|(?<!#)####[ \t]*(?P<said>[^\s#]+(?: \d{3}\S*)*(?: [^\s\d]+)?)[ \t]*$(?!\n+(?:[^\n]+\n+)*[^\n]*=)"
    r"|\\(?:boxed|fbox)\s*\{(?P<said>(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+)\}",
    regex.IGNORECASE | regex.MULTILINE,
)
_CORRECTION = regex.compile(
    r"\b(?:wait|actually|sorry|oops|correction|I mean[t]?|on second thoughts?|no(?=[,!])|on reflection"
    r"|(?:that|this)(?: is|'s| was) (?:wrong|incorrect|a mistake)|re-?(?:compute|calculate))\b|不对|更正",
    regex.IGNORECASE,
)
SENTENCE_END = regex.compile(r"(?<!\b\p{Lu}|\b\p{Lu}\p{Ll})[.!?](?=[*_\"')]*(?:\s|$))|[。।؟\n]")
# Widths, ligatures and the shapes that a letter takes in a word. Not x², ½, or the comma between clauses.
_SHAPES = regex.compile(
    r"(?V1)[[\p{dt=wide}\p{dt=narrow}\p{dt=isolated}\p{dt=initial}\p{dt=medial}\p{dt=final}"
    r"\p{dt=nobreak}\p{Zs}\ufb00-\ufb06]--[，]]+"
)
_MARKUP = regex.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\s*\{([^{}]*)\}")


def plain(text: str) -> str:
    """The same text to a reader, with one code for each sign and digit."""
    text = regex.sub("(?<=[０-９])，(?=[０-９]{3})", ",", text)
    text = _SHAPES.sub(lambda found: unicodedata.normalize("NFKC", found[0]), regex.sub(r"\p{Cf}", "", text))
    text = regex.sub(
        r"(?V1)[\p{Nd}--[0-9]]", lambda found: str(unicodedata.decimal(found[0], found[0])), text
    )
    text = regex.sub(r"[\u2010-\u2013\u2212]", "-", _MARKUP.sub(r"\1", text.replace("\r\n", "\n")))
    text = regex.sub(r"\{([,.])\}|\\([$%])", r"\1\2", regex.sub(r"\\!|\\[()\[\]]", "", text))
    text = regex.sub(r"(\W)\1{4,}", r"\1\1\1\1", text)  # a model can repeat one sign up to its limit
    return unicodedata.normalize("NFC", regex.sub(r"\\[,; ]", " ", text).replace("\u066a", "%"))


def corrections(text: str) -> list[str]:
    """The text in pieces, last first, each of which takes back those before it."""
    return _CORRECTION.split(text)[::-1]


def statement(text: str) -> regex.Match[str] | None:
    """The last place at which the text says what its answer is. The group `said` holds it."""
    found = None
    for match in _STATEMENT.finditer(text, overlapped=True):
        found = match
    return found


def finished_answer(reply: str) -> str:
    """Of a reply that was cut off: its whole sentences, if they state an answer or start with a bare one."""
    text = plain(reply)
    ends = [
        end.end()
        for end in SENTENCE_END.finditer(text)
        if not regex.fullmatch(r"\d\.", text[end.start() - 1 :])
    ]
    if (stated := statement(text)) and (stated.end() < len(text) or stated[0].endswith("}")):
        return text[: stated.end()]
    if ends and statement(text[: ends[-1]]):
        return text[: ends[-1]]
    first = text[: ends[0]].strip() if ends else ""
    is_bare = len(first.split()) <= 3 and not regex.search(r"[:=]|^#|^(?i:step|let|ok|sure)", first)
    is_numbering = regex.match(r"1[.)] ", text)
    return first if is_bare and not is_numbering else ""

"""The rules that find the one answer in a reply, as in "Three.", "3" and "There are three".

The rules lean one way: a reply that names several answers, denies one or only bounds it is unreadable,
and so is never credited. The true answer only says what kind of answer to look for, and how to spell it.

This file imports only the standard library, since exported tasks carry a copy of it.
"""

import re
import unicodedata
from collections.abc import Container, Iterable, Mapping, Sequence
from string import ascii_uppercase
from typing import Any, NamedTuple

# The kinds of answer. ATTRIBUTE is a value of one of the user's own, such as a material.
TRUTH, NUMBER, VIEW, COLOR, NAME, ATTRIBUTE = "truth", "number", "view", "color", "name", "attribute"
CAMERA = "camera"  # a view that goes by a name, not by its number


def _words(text: str) -> list[str]:
    return text.split()


NUMBER_WORDS = _words(
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_ORDINALS = _words("first second third fourth fifth sixth seventh eighth ninth tenth")
_TRUTHS = dict.fromkeys(_words("yes yeah yep true"), "yes") | dict.fromkeys(_words("no nope false"), "no")
_SHADES = _words("beige tan cream teal turquoise cyan magenta maroon navy gold golden olive lavender")
_PICTURES = {word + s for word in _words("view image picture photo camera frame angle") for s in ("", "s")}
_DENIALS = set(_words("not no never neither nor without except"))
_FILLERS = set(_words("a an the it is yes no well sure ok okay so"))
_STOPS = {"", *".,;:!?"}

_TOKEN = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+|[.,;:!?/&<>+|]")
_THINKING = re.compile(r"^.*</think(?:ing)?>|<think(?:ing)?>.*", re.DOTALL)
_STATED = re.compile(
    r"(?:\banswer[ *]{0,4}(?:is\b[ *]{0,4}:?|:)|<answer>|\\boxed\{)[\s*]*([^}<]*?)"
    r"(?=\n\s*\n|\n[\s*]*(?:explanation|reason(?:ing)?|rationale)\b|[}<]|$)",
    re.IGNORECASE,
)
_EVASION = re.compile(
    r"\b(not (be )?(sure|know|tell|determined?|say|possible|clear)|unsure|unable|unclear|impossible"
    r"|no (idea|way|answer|images?|information)|minus)\b"
)
_BOUND = re.compile(r"\b(at (least|most)|(more|less|fewer) than|up to)\b|[<>] \d|\d \+")
_SECOND_THOUGHTS = set(_words("maybe perhaps possibly might wait"))
_ANYTHING = set(_words("object objects thing things item items such one ones"))
_AFTER_NO = {*_STOPS, *_words("or and / yes there it the they that not i")}
_LETTER = re.compile(
    r"(?<![\w'\u2019-])(?:A(?! (?!or\b|and\b|is\b)[a-z])|I(?! [a-z])|[B-HJ-Z])(?![\w'\u2019])"
)
_MOST_CHARACTERS = 20_000  # of a reply, after its thinking: more than this is no short answer
_ECHO_TOKENS = 3


class _Mention(NamedTuple):
    answer: str
    start: int
    stop: int


def _tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).casefold().replace("\u2019", "'")
    plain = re.sub(r"\bcan'?t\b|\bcannot\b|n't\b", " not", plain).replace("'s", "s").replace("\n", ";")
    plain = re.sub(r"(?<![^\s:])-(?=\d)", "minus ", plain)
    return [token.removesuffix(".0") for token in _TOKEN.findall(re.sub(r"</?[a-z]+>", " ", plain))]


def _phrase(text: str) -> str:
    words = [token for token in _tokens(text) if token not in _STOPS]
    return " ".join(words[1:] if len(words) > 1 and words[0] in ("a", "an", "the") else words)


def _number(word: str) -> str | None:
    if word in NUMBER_WORDS:
        return str(NUMBER_WORDS.index(word))
    return (word.lstrip("0") or "0") if word.replace(".", "").isdecimal() else None


def _conclusions(reply: str) -> list[str]:
    """What follows each "Answer:" or the like, or else all that the reply says aloud."""
    spoken = _THINKING.sub("", reply).strip()
    if len(spoken) > _MOST_CHARACTERS:
        return [""]
    return [stated for stated in _STATED.findall(spoken) if stated.strip()] or [spoken]


def _only(answers: Iterable[str | None]) -> str | None:
    distinct = set(answers)
    return distinct.pop() if len(distinct) == 1 else None


class _Sentence:
    """A reply's tokens. Where it repeats the question they are blank, since those name no answer."""

    def __init__(self, text: str, question: str) -> None:
        self.spoken, asked = _tokens(text), _tokens(question)
        self.asked = set(asked)
        self.tokens = list(self.spoken)
        echoes = {tuple(asked[i : i + _ECHO_TOKENS]) for i in range(len(asked) - _ECHO_TOKENS + 1)}
        for i in range(len(self.spoken)):
            if tuple(self.spoken[i : i + _ECHO_TOKENS]) in echoes:
                self.tokens[i : i + _ECHO_TOKENS] = [""] * _ECHO_TOKENS

    def __getitem__(self, index: int) -> str:
        return self.spoken[index] if 0 <= index < len(self.spoken) else ""

    def hedges(self, mentions: list[_Mention], kind: str) -> bool:
        """Whether it evades, or offers more than these mentions, perhaps in words that we do not know."""
        choices = sum(token in ("or", "/", "|") for token in self.tokens)
        if choices >= len(mentions) or _SECOND_THOUGHTS.intersection(self.tokens[mentions[0].stop :]):
            return True
        text = " ".join(self.tokens)
        # "Yes, there is at least one" bounds no answer.
        return bool(_EVASION.search(text) or (kind != TRUTH and _BOUND.search(text)))

    def names_things(self, index: int) -> bool:
        """Whether the word stands for what the question is about, as after "no" in "no mugs"."""
        return self[index] in _ANYTHING or bool({self[index], self[index] + "s"} & self.asked - _STOPS)

    def before(self, mention: _Mention) -> str:
        article = self[mention.start - 1] in ("a", "an", "the")
        return self[mention.start - 1 - article]

    def lists(self, mention: _Mention) -> bool:
        """Whether the mention is one item of a list, as in "a mug and a gizmo" or "gizmo, mug"."""
        if {self.before(mention), self[mention.stop]} & {"and", "&", "+"}:
            return True
        clauses = re.split("[,;](?! which )", " ".join(self.spoken))
        parts = [set(clause.split()) - _FILLERS - _STOPS for clause in clauses]
        return sum(0 < len(part) <= 2 for part in parts) > 1


def _truths(sentence: _Sentence) -> list[_Mention]:
    def answers(i: int) -> bool:  # in "there is no bowl", it does not
        opens = i == 0 and (sentence[1] in _AFTER_NO or sentence.names_things(1))  # unlike "no comment"
        return sentence[i] != "no" or opens or sentence[i + 1] in {*_STOPS, "or", "and", "/", "yes"}

    said = [
        _Mention(_TRUTHS[t], i, i + 1) for i, t in enumerate(sentence.tokens) if t in _TRUTHS and answers(i)
    ]
    one_clause = not _STOPS.intersection(sentence.spoken[:-1]) and not {"but", "and"} & set(sentence.spoken)
    if said or not one_clause or (sentence[0], sentence[1]) not in (("there", "is"), ("there", "are")):
        return said
    if {sentence[2], sentence[3]} & {"no", "not", "none", "nothing", "zero", "0"}:
        return [_Mention("no", 0, 2)]
    # "There is a plate" is no answer to "Is there a mug?", but the question's own words are.
    repeats = len(sentence.spoken) > 3 and set(sentence.tokens[3:]) <= _STOPS
    return [_Mention("yes", 0, 2)] if repeats else []


def _numbers(sentence: _Sentence, colors: Container[str], of_views: bool) -> list[_Mention]:
    found = []
    for i, word in enumerate(sentence.tokens):
        before, after = sentence[i - 1], sentence[i + 1]
        number = _number(word)
        if word == "one" and (before in ("the", "this", "that", "which", "each", "no") or before in colors):
            continue
        if of_views:
            number = str(_ORDINALS.index(word) + 1) if word in _ORDINALS else number
            number = None if after.endswith("s") and after in _PICTURES else number
        elif before in _PICTURES or after in _PICTURES:
            continue
        elif word in ("none", "nothing") or (
            word == "no" and after != "other" and sentence.names_things(i + 1)
        ):
            number = "0"
        elif word == "single":
            number = "1"
        if number is not None:
            found.append(_Mention(number, i, i + 1))
    return found


class ReplyReader:
    """Reads replies to one set of questions, whose true answers are `answers`.

    A later taxonomy overrules an earlier one. `colors` gives the colour that each word stands for.
    """

    def __init__(
        self, taxonomies: Sequence[Mapping[str, Any]], colors: Mapping[str, str], answers: Iterable[str]
    ) -> None:
        self._taxonomy = {name: entry for words in taxonomies for name, entry in words.items()}
        self._colors = {shade: shade for shade in _SHADES} | dict(colors)
        self._names: dict[str, str] = {}
        for words in taxonomies:  # a later spelling wins, and a word's own name last of all
            for name, entry in words.items():
                forms = (*entry["synonyms"], entry["plural"], entry["singular"])
                self._names |= {_phrase(form): name for form in forms}
            self._names |= {_phrase(name): name for name in words}
        basic = self._colors | _TRUTHS
        values = {
            phrase: answer
            for answer in sorted(answers)
            if (phrase := _phrase(answer)) and phrase not in basic and not _number(phrase)
        }
        self._names = values | self._names
        self._tables = {COLOR: self._colors, NAME: self._names, ATTRIBUTE: values, CAMERA: values}
        self._longest = max(phrase.count(" ") for phrase in self._names) + 1

    @property
    def phrases(self) -> dict[str, str]:
        """The answer that each bare, lower-case phrase stands for."""
        numbers = {word: str(number) for number, word in enumerate(NUMBER_WORDS)}
        return self._colors | self._names | numbers | {"none": "0"} | _TRUTHS

    def kind(self, question: Mapping[str, Any]) -> str:
        """What kind of answer the question takes."""
        truth = _phrase(str(question["answer"]))
        last_step = (question.get("program") or [{}])[-1].get("function", "")
        if last_step.endswith("_view"):
            return VIEW if _number(truth) else CAMERA
        if truth in _TRUTHS:
            return TRUTH
        if _number(truth) is not None:
            return NUMBER
        about_color = re.search("colou?r", last_step or question.get("question", ""))
        if truth in self._colors and (about_color or truth not in self._names):
            return COLOR
        return ATTRIBUTE if last_step.startswith("query_") and last_step != "query_class" else NAME

    def read(self, reply: str, question: Mapping[str, Any]) -> str | None:
        """The one answer that the reply gives, or None if it gives none or several."""
        kind, truth = self.kind(question), str(question["answer"])
        asked = question.get("question", "")
        answer = _only(self._read(conclusion, asked, kind) for conclusion in _conclusions(reply))
        return truth if answer is not None and answer == self._read(truth, "", kind) else answer

    def read_choice(self, reply: str, question: Mapping[str, Any], options: Sequence[str]) -> str | None:
        """The one option that the reply chooses, by its letter, its text or both."""
        kind = self.kind(question)
        by_letter = dict(zip(ascii_uppercase, options, strict=False))
        by_text = {_phrase(option): option for option in options}
        by_meaning = {self._read(option, "", kind): option for option in options}
        chosen: list[str | None] = []
        for conclusion in _conclusions(reply):
            phrase = _phrase(conclusion)
            if len(phrase) > 1 and phrase in by_text:
                chosen.append(by_text[phrase])
                continue
            text = conclusion.upper() if len(phrase) == 1 else conclusion
            letters = [by_letter.get(letter) for letter in _LETTER.findall(text)]
            if not letters:
                meaning = self._read(text, question["question"], kind)
                chosen.append(by_meaning.get(meaning) if meaning else None)
                continue
            sentence = _Sentence(_LETTER.sub(" letter ", text), question["question"])
            marks = [_Mention("", i, i + 1) for i, token in enumerate(sentence.tokens) if token == "letter"]
            if sentence.hedges(marks, kind) or any(sentence.before(mark) in _DENIALS for mark in marks):
                return None
            named = (by_meaning.get(mention.answer) for mention in self._mentions(sentence, kind))
            chosen += [*letters, *filter(None, named)]
        return _only(chosen)

    def _read(self, text: str, question: str, kind: str) -> str | None:
        if kind in self._tables and (whole := self._tables[kind].get(_phrase(text))):
            return whole
        sentence = _Sentence(text, question)
        mentions = self._mentions(sentence, kind)
        if sentence.hedges(mentions, kind) or any(
            sentence.before(mention) in _DENIALS for mention in mentions
        ):
            return None
        if kind in self._tables:
            if any(token in ("not", "neither", "nor") for token in sentence.tokens):
                return None
            if len(mentions) == 1 and sentence.lists(mentions[0]):
                return None
        named = {mention.answer for mention in mentions}
        # "A banana, which is a fruit" names one thing.
        broader = {
            word for name in named & self._taxonomy.keys() for word in self._taxonomy[name]["hypernyms"]
        }
        return _only(named - broader)

    def _mentions(self, sentence: _Sentence, kind: str) -> list[_Mention]:
        if kind == TRUTH:
            return _truths(sentence)
        if kind in (NUMBER, VIEW):
            return _numbers(sentence, self._colors, of_views=kind == VIEW)
        table, found, start = self._tables[kind], [], 0
        while start < len(sentence.tokens):
            stop = min(start + self._longest, len(sentence.tokens))
            while stop > start and " ".join(sentence.tokens[start:stop]) not in table:
                stop -= 1
            if stop > start:
                found.append(_Mention(table[" ".join(sentence.tokens[start:stop])], start, stop))
            start = max(stop, start + 1)
        nouns = {mention.start for mention in found}
        if kind != COLOR and any(mention.answer not in self._taxonomy for mention in found):
            # Beside a word that is no class, one from the question is the subject: "the mug is metal".
            found = [m for m in found if m.answer not in self._taxonomy or m.answer not in sentence.asked]
        return [m for m in found if kind == COLOR or not self._has_another_sense(sentence, m, nouns)]

    def _has_another_sense(self, sentence: _Sentence, mention: _Mention, nouns: set[int]) -> bool:
        """As in "an orange cup" and "I can see"."""
        word, after = sentence[mention.start], sentence[mention.stop]
        if word in self._colors:
            return mention.stop in nouns or after in ("thing", "object", "item", "one", "colored")
        return word == "can" and (sentence[mention.start - 1] in ("i", "we", "you") or after in ("be", "see"))

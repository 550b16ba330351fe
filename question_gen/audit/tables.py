"""An audit as text."""

import textwrap
from collections.abc import Sequence

from question_gen.audit.measure import Report
from question_gen.audit.text_only import FEWEST_TO_TRAIN

_WIDTH = 100
_NO_SCORE = f"not measured (it needs {FEWEST_TO_TRAIN} train questions, and some in val or test)"


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _pooled(report: Report, scorer: str) -> float:
    """Over val and test together."""
    scores = report["text_only"].values()
    return sum(each[scorer]["overall"] * each["questions"] for each in scores) / sum(
        each["questions"] for each in scores
    )


def headline(report: Report) -> list[str]:
    if not report["questions"]:
        return ["There are no questions."]
    scenes = f"{report['scenes']:,} scenes"
    if report["scenes_read"] < report["scenes"]:
        scenes = f"the first {report['scenes_read']:,} of {scenes}"
    text_only = _NO_SCORE
    if report["text_only"]:
        asked = sum(each["questions"] for each in report["text_only"].values())
        text_only = (
            f"{_pooled(report, 'model'):.1%}, against {_pooled(report, 'most_common_answer'):.1%} "
            f"for the most common answer ({asked:,} val and test questions)"
        )
    views = report["views"]
    return [
        f"{report['questions']:,} questions in {scenes}, {report['questions_per_scene']:.1f} a scene; "
        f"{report['spatial_share']:.0%} are spatial",
        "Answer entropy (1 is even): "
        + ", ".join(f"{kind} {each['entropy']:.3f}" for kind, each in report["types"].items()),
        f"Text-only model: {text_only}",
        f"One view suffices {views['sufficiency']['1']:.1%} of the time; "
        f"{views['no_single_view']:.1%} of the questions need several",
    ]


def _table(title: str, rows: Sequence[Sequence[object]]) -> str:
    """The first row is the header. The first column is set left, and the others right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in cells)
    return "\n".join([title, *(f"  {line}" for line in lines)])


def _counts(title: str, counts: dict[str, int]) -> str:
    # The no-break spaces keep a name and its count on one line.
    listed = ", ".join(f"{name} {count:,}".replace(" ", "\xa0") for name, count in counts.items())
    return textwrap.fill(
        f"{title}: {listed}", _WIDTH, subsequent_indent="  ", break_on_hyphens=False
    ).replace("\xa0", " ")


def _types(report: Report) -> str:
    rows: list[Sequence[object]] = [["type", "questions", "share", "spatial", "answers", "entropy"]]
    rows += [
        [
            kind,
            each["questions"],
            _percent(each["share"]),
            _percent(each["spatial_share"]),
            len(each["answers"]),
            f"{each['entropy']:.3f}",
        ]
        for kind, each in report["types"].items()
    ]
    return _table("Types", rows)


def _text_only(report: Report) -> str:
    if not report["text_only"]:
        return f"Text-only model: {_NO_SCORE}"
    columns = {
        f"{split}: {name}": scores[scorer]
        for split, scores in report["text_only"].items()
        for scorer, name in (("model", "model"), ("most_common_answer", "most common"))
    }
    rows = [["type", *columns]]
    rows += [
        [kind, *(_percent(column["by_type"].get(kind)) for column in columns.values())]
        for kind in report["types"]
    ]
    rows.append(["overall", *(_percent(column["overall"]) for column in columns.values())])
    return _table("Text-only model (word n-grams, trained on train)", rows)


def _overlap(report: Report) -> str:
    pairs = report["overlap"]
    rows = [["distinct", *(name.replace("_", " ") for name in pairs)]]
    rows += [
        [
            name.replace("_", " "),
            *(f"{pair[name]['shared']:,} of {pair[name]['of']:,}" for pair in pairs.values()),
        ]
        for name in next(iter(pairs.values()))
    ]
    return _table("Overlap between splits", rows)


def tables(report: Report) -> str:
    sections = ["\n".join(headline(report))]
    if report["questions"]:
        sufficiency, templates = report["views"]["sufficiency"], report["templates"]
        least = min(templates.values()) * len(templates) / report["questions"]
        sections += [
            _types(report),
            "\n".join(
                _counts(f"Answers to {kind}", each["answers"]) for kind, each in report["types"].items()
            ),
            _counts(
                f"{len(templates)} templates, the least used with {least:.2f} of an even share", templates
            ),
            _text_only(report),
            _table(
                "Sufficiency", [["views", *sufficiency], ["sufficient", *map(_percent, sufficiency.values())]]
            ),
        ]
    return "\n\n".join([*sections, _overlap(report), *report["shortfalls"]])

import base64
import io

import pytest
from PIL import ExifTags, Image

from baselines import score
from romclevr.ask import Endpoint, Style, ask
from vqa_core.errors import UserError

QUESTIONS = """\
scene;question;answer;choices
desk;How many mugs are there?;Two;
desk;Is the lamp on?;Yes;
desk;What is left of the lamp?;stapler gun;Stapler gun|phone|mug
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos" / "desk").mkdir(parents=True)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6  # taken with the phone upright
    exif[ExifTags.Base.Artist] = "a private note"
    Image.new("RGB", (400, 200), "red").save(tmp_path / "photos/desk/IMG_9.JPG", exif=exif)
    Image.new("RGBA", (30, 20), "blue").save(tmp_path / "photos/desk/IMG_10.png")
    (tmp_path / "photos/desk/._IMG_9.JPG").write_text("left by a Mac")
    (tmp_path / "photos/questions.csv").write_text(QUESTIONS)
    return tmp_path / "photos"


def test_photographs_are_asked_upright_small_and_without_metadata(folder, server, tmp_path):
    replies = {"How many": "I see 2.", "lamp on": "yes", "left of the lamp": "It is a stapler gun."}
    server.respond = lambda request: next(reply for cue, reply in replies.items() if cue in request["text"])
    out = ask(folder, Endpoint(server.url, "m", longest_side=100), tmp_path / "out.jsonl")
    assert score(folder, out).accuracy == 100
    sent = [base64.b64decode(url.partition(",")[2]) for url in server.requests[0]["images"]]
    assert [Image.open(io.BytesIO(image)).size for image in sent] == [(50, 100), (30, 20)]
    assert b"a private note" not in sent[0]


def test_options_are_the_users_own_or_else_drawn_in_the_answers_style(folder, server, tmp_path):
    ask(folder, Endpoint(server.url, "m", concurrency=1), tmp_path / "out.jsonl", style=Style(choices=True))
    count, truth, own = (
        [line[3:] for line in r["text"].splitlines() if line[1] == "."] for r in server.requests
    )
    assert "Two" in count
    assert {"Two"} < set(count) <= {"Zero", "One", "Two", "Three"}
    assert sorted(truth) == ["No", "Yes"]
    assert own == ["stapler gun", "phone", "mug"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"question": "Q?", "answer": "no", "scene_id": "shelf"}', "does not exist"),
        ('{"question": "Q?", "answer": "no", "images": ["../private.png"]}', "outside the folder"),
        ('{"question": "Q?", "answer": "no", "images": ["questions.jsonl"]}', "cannot be read as an image"),
        ('{"question": "Q?", "answer": "no"}', "has no images"),
    ],
)
def test_bad_photographs_are_named(folder, server, tmp_path, line, message):
    (folder / "questions.csv").unlink()
    (folder / "questions.jsonl").write_text(line)
    Image.new("RGB", (8, 8)).save(tmp_path / "private.png")
    with pytest.raises(UserError, match=message):
        ask(folder, Endpoint(server.url, "m"), tmp_path / "out.jsonl")
    assert not server.requests

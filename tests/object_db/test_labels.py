import csv

import numpy as np
import pytest
import yaml

from object_db.color_naming import name_colors
from object_db.importer import import_objects
from object_db.label_files import read_rows
from object_db.sources import open_objects
from vqa_core.errors import UserError


@pytest.fixture
def label(make, source, db, tmp_path):
    """Labels a red and a blue box with the given CSV."""
    make.write_obj(source / "a.obj")
    make.write_obj(source / "b.obj", color=make.BLUE)

    def run(text):
        (tmp_path / "mine.csv").write_text(text)
        return import_objects([source], db, labels=tmp_path / "mine.csv").labels, open_objects(db)

    return run


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", "model,class,color,material\nred_mug,mug,gray,fine china\n"),
        ("csv", "\ufeffModel;Class;Colour;Material;;\r\n;;;;;\r\n Red Mug ; mug ;gray;fine  china;;\r\n\r\n"),
        (
            "csv",
            'Mine,,\n\n"MODEL", "CLASS", "COLOR", "MATERIAL"\n"red-mug.OBJ", "mug", "gray", "fine china"',
        ),
        ("csv", "sep=;\nclass;material;model;color;notes\nmug;fine china;red_mug;gray;chipped\n"),
        ("tsv", "model\tclass\tcolor\tmaterial\rred_mug\tmug\tgray\tfine china\rred_mug\t\t\t\r"),
        ("yaml", "Red Mug:\n  Class: mug\n  colour: gray\n  parent:\n  material: fine china\n"),
        ("yml", "- {model: red_mug, class: mug, color: [gray], material: fine china}\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, suffix, text):
    path = tmp_path / f"labels.{suffix}"
    path.write_bytes(text.encode())
    ((key, row),) = read_rows(path).items()
    del row["model"]
    assert (key, row) == ("red_mug", {"class": "mug", "color": "gray", "material": "fine china"})


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("csv", b"model,clas\na,mug", "line 1: unknown key 'clas'. Did you mean 'class'"),
        ("csv", b"modle,class\na,mug", "Did you mean 'model'"),
        ("csv", b"a,mug\nb,cup", "no header"),
        ("csv", b"model,class\na,mug\nA,cup", "line 3.*'mug' and 'cup'"),
        ("csv", b"model,color\na,red,white", "line 2.*no heading"),
        ("csv", b"model,class\n,mug", "no model"),
        ("csv", b'model,class\na,"mug\nb,cup', "quotation mark"),
        ("csv", b"model,class\ncaf\xe9,mug", "CSV UTF-8"),
        ("yaml", b"a: {clor: red}", "Did you mean 'color'"),
        ("yaml", b"a: mug\na: cup", "line 2"),
        ("yaml", b"a: [", "not valid YAML"),
    ],
)
def test_files_that_cannot_be_read_say_why(tmp_path, suffix, content, message):
    path = tmp_path / f"labels.{suffix}"
    path.write_bytes(content)
    with pytest.raises(UserError, match=f"labels.{suffix}.*{message}"):
        read_rows(path)


@pytest.mark.parametrize("name", [None, "mine.csv", "mine.yaml"])
def test_the_import_writes_a_file_and_keeps_edits(make, tmp_path, source, db, load, name):
    make.write_obj(source / "OrangeCoffeeMug_02.obj")
    report, models = load(labels=name and tmp_path / name)
    path = report.labels_file
    assert "unlabelled" in models["OrangeCoffeeMug_02"].reason
    if path.suffix == ".yaml":
        row = yaml.safe_load(path.read_text())["OrangeCoffeeMug_02"]
        edited = "# mine\n" + path.read_text().replace(" class: ''", " class: Mugs")
    else:
        (row,) = csv.DictReader(path.read_text().splitlines())
        edited = path.read_text().replace("_02,", "_02,Mugs").replace(",", ";").replace("\n", "\r\n").rstrip()
    assert (row["class"], row["suggested_class"], row["measured_color"]) == ("", "mug", "red")
    path.write_bytes(edited.encode())
    assert open_objects(db).models["OrangeCoffeeMug_02"].class_name == "mug"  # with no second import

    make.write_obj(source / "new.obj")
    assert [model.class_name for model in load()[1].values()] == ["mug", None]
    assert path.read_bytes().startswith(edited.encode()) and "new" in read_rows(path)
    path.unlink()
    for _ in range(2):
        assert [model.class_name for model in load()[1].values()] == ["mug", None]


def test_a_second_labels_file_leaves_the_first_in_force(label, tmp_path, db):
    label("model,class\na,mug\n")
    (tmp_path / "more.yaml").write_text("b: bowl\n")
    import_objects([], db, labels=tmp_path / "more.yaml")
    assert [model.class_name for model in open_objects(db).models.values()] == ["mug", "bowl"]


def test_a_product_name_takes_its_parents_words(label):
    _, catalog = label("model,class,parent\na,Acme Cola,can\nb,acme cola,\n")
    assert [model.hypernyms for model in catalog.models.values()] == [["can", "container"]] * 2
    assert catalog.taxonomy["acme cola"]["plural"] == "acme colas"
    assert [entry["leaf"] for entry in catalog.taxonomy.values()] == [True, False, False]


def test_synonyms_and_broad_words_keep_their_names_and_cast_doubt(label):
    a, b = label("model,class\na,pen\nb,marker\n")[1].models.values()
    assert a.class_name == "pen" and "writing utensil" in a.hypernyms
    assert "marker" in a.unclear["class"] and "pen" in b.unclear["class"]
    a, b = label("model,class\na,ball\nb,baseball\n")[1].models.values()
    assert "baseball" in a.unclear["class"] and "ball" in b.hypernyms


@pytest.mark.parametrize(
    ("text", "name", "hypernyms"),
    [
        ("mango.n.02", "mango", ["fruit", "food"]),
        ("Pliers", "pliers", ["hand tool", "tool"]),
        ("wine_bottle.n.01", "wine bottle", ["container"]),
        ("book.n.01", "book", []),
        ("staplers", "stapler", ["machine"]),
        ("tractor.n.01", "tractor", ["self-propelled vehicle"]),
    ],
)
def test_a_new_class_gets_hypernyms_from_wordnet(label, wordnet, text, name, hypernyms):
    a, drill = label(f"model,class\na,{text}\nb,drill\n")[1].models.values()
    assert (a.class_name, a.hypernyms) == (name, hypernyms)
    assert ("machine" in drill.unclear["class"]) == (name == "stapler")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("mouse,,", "mouse.n.04: a hand-operated"),
        ("bottel,,", "Did you mean 'bottle'"),
        ("mug.n.77,,", "no synset"),
        ("acme,contaner,", "Did you mean 'container'"),
        ("container,mug,", "itself a kind of"),
        ("mug,,gren", "Did you mean 'green'"),
    ],
)
def test_a_bad_label_keeps_only_its_own_model_out(label, wordnet, cells, message):
    report, catalog = label(f"model,class,parent,color\na,{cells}\nb,bowl,,\n")
    assert message in report.problems["a"]
    assert catalog.models["a"].reason and not catalog.models["b"].reason


def test_attributes_and_the_users_colours(label):
    _, catalog = label('model,class,color,Made Of\na,mug,Grey,Metal\nb,mug,"blue, white",\n')
    a, b = catalog.models.values()
    assert (a.color, a.unclear["color"], a.attributes) == ("gray", [], {"made_of": "metal"})
    assert (b.color, b.unclear["color"], b.unclear["made_of"]) == (None, ["blue", "white"], ["metal"])


def test_use_overrules_the_cleaning_step_both_ways(make, source, label):
    (make.box() + make.box().apply_translation((0.3, 0, 0))).export(source / "pair.stl")
    report, catalog = label("model,class,use,color\na,mug,No,\npair,box,YES,green\npear,box,,\n")
    assert catalog.models["a"].reason and not catalog.models["pair"].reason and not report.flagged
    assert report.unknown_models == {"pear": "Did you mean 'pair'?"}
    red, green, blue = make.surface_samples(catalog.models["pair"])[1].T
    assert (green > 2 * np.maximum(red, blue)).all()  # an STL has no colour, and is given its label's


@pytest.mark.parametrize(
    "word",
    ["red", "darkorange", "yellow", "green", "blue", "purple", "hotpink", "saddlebrown", "black", "gray"],
)
def test_the_webs_colours_get_their_own_names(word):
    from PIL import ImageColor

    color, _ = name_colors(np.array([ImageColor.getrgb(word)]))
    assert word.endswith(color)


def test_mixtures_and_borderline_hues_are_unclear(make):
    white = (245, 245, 245)
    assert name_colors(np.array([make.RED] * 9 + [white])) == ("red", [])
    assert name_colors(np.array([make.RED] * 7 + [white] * 3)) == ("red", ["white"])
    assert name_colors(np.array([make.RED, make.BLUE])) == (None, ["red", "blue"])
    color, unclear = name_colors(np.array([(0, 160, 160)]))
    assert {color, *unclear} == {"green", "blue"}


def test_colour_comes_from_what_cameras_see(make, source, load):
    cup = make.box((0.2, 0.2, 0.02)).subdivide().subdivide()
    cup.visual.face_colors = np.where(cup.face_normals[:, 2:] < -0.5, make.BLUE, make.RED).astype(np.uint8)
    cup.export(source / "tile.ply")
    model = load()[1]["tile"]
    assert (model.color, model.unclear["color"]) == ("red", [])

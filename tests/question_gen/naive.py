"""A second executor, written from the definitions with lists and loops. It shares no code with the first."""

import math
from itertools import combinations

NAME_A_VIEW = ("relate_in_view", "occluders", "filter_visible", "filter_hidden")


class Invalid(Exception):
    pass


def label(thing, attribute):
    return thing[attribute] if attribute in thing else thing["attributes"].get(attribute)


def words_for(thing, attribute):
    hypernyms = thing["hypernyms"] if attribute == "class" else []
    return [label(thing, attribute), *hypernyms, *thing.get("also", {}).get(attribute, [])]


def ground(thing):
    return thing["box"]["center"][:2]


def along_camera(scene, view, index):
    """How far to the right and how far back an object is, as one camera has it."""
    right_x, right_y = scene["cameras"][view]["world_to_camera"][0][:2]
    x, y = ground(scene["objects"][index])
    return x * right_x + y * right_y, y * right_x - x * right_y


def is_hidden(thing, view):
    return thing["visible_pixels"][view] < 50 and thing["unoccluded_pixels"][view] >= 200


def is_between(a, b, c):
    length = math.dist(a, b)
    along = ((c[0] - a[0]) * (b[0] - a[0]) + (c[1] - a[1]) * (b[1] - a[1])) / length
    aside = math.sqrt(max(math.dist(a, c) ** 2 - along**2, 0))
    return 0 < along < length and aside < length / 5


def the_one(items):
    if len(items) != 1:
        raise Invalid
    return items[0]


def step(name, inputs, values, scene, present):
    objects = scene["objects"]
    first, second = [*inputs, None, None][:2]
    view = int(values[-1]) - 1 if name in NAME_A_VIEW else None
    match name:
        case "scene":
            return list(present)
        case "unique":
            return the_one(first)
        case "count":
            return len(first)
        case "exist":
            return bool(first)
        case "contains":
            return second in first
        case "union":
            return [i for i in present if i in first or i in second]
        case "intersect":
            return [i for i in first if i in second]
        case "less_than":
            return first < second
        case "greater_than":
            return first > second
        case "relate":
            return [i for i in present if i in scene["relationships"][values[0]][first]]
        case "relate_in_view":
            axis, sign = {"left": (0, -1), "right": (0, 1), "front": (1, -1), "behind": (1, 1)}[values[0]]
            origin = along_camera(scene, view, first)[axis]
            return [i for i in present if sign * (along_camera(scene, view, i)[axis] - origin) > 0]
        case "filter_visible":
            return [i for i in first if objects[i]["visible_pixels"][view] >= 50]
        case "filter_hidden":
            return [i for i in first if is_hidden(objects[i], view)]
        case "occluders":
            covering = objects[first]["occluders"][view] if is_hidden(objects[first], view) else {}
            return [i for i in present if str(i) in covering]
        case "query_hiding_view":
            return str(the_one([v for v in range(len(scene["cameras"])) if is_hidden(objects[first], v)]) + 1)
        case "query_showing_view":
            pixels = objects[first]["visible_pixels"]
            return str(pixels.index(max(pixels)) + 1)
        case "taller" | "shorter":
            sign = 1 if name == "taller" else -1
            return [
                i
                for i in present
                if sign * (objects[i]["box"]["size"][2] - objects[first]["box"]["size"][2]) > 0
            ]
        case "between":
            ends = ground(objects[first]), ground(objects[second])
            return [i for i in present if i not in inputs and is_between(*ends, ground(objects[i]))]
        case "nearest" | "farthest":
            others = sorted(
                set(first) - {second}, key=lambda i: math.dist(ground(objects[i]), ground(objects[second]))
            )
            return others[:1] if name == "nearest" else others[-1:]
    verb, attribute = name.split("_", 1)
    if verb == "equal":
        return first == second
    if verb == "query":
        return label(objects[first], attribute)
    if verb == "same":
        own = label(objects[first], attribute)
        return [i for i in present if i != first and label(objects[i], attribute) == own]
    assert verb == "filter"
    return [i for i in first if values[0] in words_for(objects[i], attribute)]


def run(program, scene, present=None, skip=None):
    """Every step's output, using only the objects `present`. Step `skip` lets all of them through."""
    present = range(len(scene["objects"])) if present is None else present
    outputs = []
    for number, node in enumerate(program):
        name = "scene" if number == skip else node["function"]
        outputs.append(step(name, [outputs[i] for i in node["inputs"]], node["value_inputs"], scene, present))
    return outputs


def answer(program, scene, present=None, skip=None):
    """None if the program is invalid."""
    try:
        result = run(program, scene, present, skip)[-1]
    except Invalid:
        return None
    return {True: "yes", False: "no"}[result] if isinstance(result, bool) else str(result)


def sufficient_views(question, scene):
    minimal = []
    views = range(len(scene["cameras"]))
    named = {
        int(node["value_inputs"][-1]) - 1 for node in question["program"] if node["function"] in NAME_A_VIEW
    }
    for size in views:
        for chosen in combinations(views, size + 1):
            shown = [
                i
                for i, thing in enumerate(scene["objects"])
                if any(thing["visible_pixels"][v] >= 50 for v in chosen)
            ]
            is_new = not any(set(smaller) <= set(chosen) for smaller in minimal)
            if (
                is_new
                and named <= set(chosen)
                and answer(question["program"], scene, shown) == question["answer"]
            ):
                minimal.append(list(chosen))
    return minimal


def another_reading(scene, leaves, rng):
    """The scene as one reasonable person might label it."""
    objects = []
    for thing in scene["objects"]:
        also = {
            name: [thing[name], *(word for word in thing["unclear"][name] if rng.random() < 0.5)]
            for name in ("color", "class")
        }
        names = [word for word in also["class"] if word in leaves]
        objects.append(
            {**thing, "also": also, "color": rng.choice(also["color"]), "class": rng.choice(names)}
        )
    relationships = {
        word: [
            clear + [i for i in unclear if rng.random() < 0.5]
            for clear, unclear in zip(rows, scene["unclear_relationships"][word], strict=True)
        ]
        for word, rows in scene["relationships"].items()
    }
    return {**scene, "objects": objects, "relationships": relationships}

"""The check before a run: can these models, under these settings, make scenes at all?"""

import time
from collections import Counter

from scene_gen.placement import Rule
from scene_gen.sampler import SceneSampler
from vqa_core.errors import UserError

_MOST_ATTEMPTS = 400
_MOST_CPU_SECONDS = 25


def check_feasible(sampler: SceneSampler) -> None:
    """Lay out the emptiest and the fullest scene, or raise an error that names the rule in the way.

    Few objects are the hardest to hide, and many are the hardest to fit and to keep in sight.
    """
    settings = sampler.settings
    for split in ("train", "val") if sampler.stage.held_out else ("train",):
        for count in sorted({settings.min_objects, settings.max_objects}):
            deadline = time.process_time() + _MOST_CPU_SECONDS  # not the clock: the machine may be busy
            failures: Counter[Rule] = Counter()
            for _, _, failed in sampler.attempts(split, count, [count]):
                if failed is None:
                    break
                failures[failed] += 1
                if failures.total() == _MOST_ATTEMPTS or time.process_time() > deadline:
                    rule = failures.most_common(1)[0][0]
                    raise UserError(
                        f"No {split} scene of {count} objects could be laid out in {failures.total()} tries. "
                        f"The rule that failed: {rule.value}. {_cure(rule, sampler, split)}"
                    )


def _cure(rule: Rule, sampler: SceneSampler, split: str) -> str:
    settings, floor = sampler.settings, sampler.stage.floor
    elevation = f"scene.cameras.elevation_degrees (now {settings.cameras.elevation_degrees:g})"
    if rule is Rule.ROOM:
        area = (
            "widen scene.workspace" if floor.outline else f"raise scene.stage_radius (now {floor.radius} m)"
        )
        return f"Lower scene.max_objects, or {area}."
    if rule is Rule.SEEN:
        cameras = (
            "see what the cameras cover with `romclevr preview`" if settings.rig else f"raise {elevation}"
        )
        pixels = sampler.visibility.seen_from
        return f"Lower scene.max_objects or visibility.seen_from (now {pixels} pixels), or {cameras}."
    heights = [100 * model.size[2] for model in sampler.stage.models_for(split)]
    cameras = "a steep camera hides little" if settings.rig else f"so does lowering {elevation}"
    return (
        f"{settings.views_that_hide} of the {settings.views} views must each hide one, which takes a model "
        f"tall and wide enough to cover another; these are {min(heights):.1f} to {max(heights):.1f} cm tall. "
        f"Adding larger or smaller models helps; {cameras}. Or raise scene.min_objects, lower "
        "scene.hiding_views, or set scene.occlusion to natural."
    )

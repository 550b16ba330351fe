"""The check before a run: can these models, under these settings, make scenes at all?"""

import time
from collections import Counter

from scene_gen.placement import Rule
from scene_gen.sampler import SceneSampler
from vqa_core.errors import UserError

_MOST_ATTEMPTS = 400
_MOST_SECONDS = 40


def check_feasible(sampler: SceneSampler) -> None:
    """Lay out the emptiest and the fullest scene, or raise an error that names the rule in the way.

    Few objects are the hardest to hide, and many are the hardest to fit and to keep in sight.
    """
    settings = sampler.settings
    deadline = time.monotonic() + _MOST_SECONDS
    for split in ("train", "val") if sampler.stage.held_out else ("train",):
        for count in sorted({settings.min_objects, settings.max_objects}):
            failures: Counter[Rule] = Counter()
            for _, _, failed in sampler.attempts(split, count, [count]):
                if failed is None:
                    break
                failures[failed] += 1
                if failures.total() == _MOST_ATTEMPTS or time.monotonic() > deadline:
                    rule = failures.most_common(1)[0][0]
                    raise UserError(
                        f"No {split} scene of {count} objects could be laid out in {failures.total()} attempts. "
                        f"The rule that failed: {rule.value}. {_cure(rule, sampler, split)}"
                    )


def _cure(rule: Rule, sampler: SceneSampler, split: str) -> str:
    settings, stage = sampler.settings, sampler.stage
    if rule is Rule.ROOM:
        return f"Lower scene.max_objects, or raise scene.stage_radius (now {stage.radius} m)."
    if rule is Rule.SEEN:
        return (
            f"Lower scene.max_objects or visibility.seen_from (now {sampler.visibility.seen_from} pixels), "
            "or raise scene.cameras.elevation_degrees."
        )
    heights = [100 * model.size[2] for model in stage.models_for(split)]
    return (
        f"{settings.views_that_hide} views must each hide one, and that takes a model tall and wide enough to "
        f"cover another; these are {min(heights):.1f} to {max(heights):.1f} cm tall. Add larger or smaller "
        f"models, raise scene.min_objects, lower scene.cameras.elevation_degrees (now "
        f"{settings.cameras.elevation_degrees:g}), or lower scene.hiding_views (0 leaves occlusion to chance)."
    )

"""`romclevr audit`: how even, how guessable and how view-dependent a dataset's questions are."""

from question_gen.audit.measure import MOST_SCENES, audit
from question_gen.audit.plots import write_plots
from question_gen.audit.tables import headline, tables

__all__ = ["MOST_SCENES", "audit", "headline", "tables", "write_plots"]

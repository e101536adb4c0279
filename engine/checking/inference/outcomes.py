"""Which checks a fit confirms: those that some update would have failed, had they been broken."""

import numpy as np

from qtui.engine.checking.evidence import Check, Outcome, Result
from qtui.engine.checking.inference.fitting import Fit
from qtui.engine.checking.rules import Bootstrap, Reach
from qtui.engine.checking.run import RIGHT, JudgedRun


def outcomes(run: JudgedRun, fit: Fit) -> dict[Check, Outcome]:
    log, working, right = run.log, run.working, fit.status == RIGHT
    rule, last = run.loop.rule, fit.hypothesis.rewarded[1]
    changed = right & log.changed(run.loop.init)
    bootstraps = right & (working.discount != 0) & np.isfinite(working.next_value)
    needs_none = rule.reach is Reach.EPISODE
    states_differ = needs_none or len(np.unique(working.next_value[bootstraps])) > 1
    is_open = fit.hypothesis.loose and (rule.bootstrap is not Bootstrap.BEST or log.legal is None)
    rewritten = np.bincount(log.history.own[changed], minlength=1).max() > 1
    doubts = {
        Check.SUM: (np.nan_to_num(log.updates.after[right]).any(), "every value stayed 0"),
        Check.CELL: (changed.any(), "no value was seen to change"),
        Check.REWARD: (working.rewards[right].any(), "every reward was 0"),
        Check.NEXT_STATE: (states_differ, "the next values never differed"),
        Check.NEXT_VALUE: (
            states_differ and not is_open,
            "the log does not show which actions count"
            if is_open
            else "the next values never differed",
        ),
        Check.ENDS: (
            (right & log.terminated[last] & ~log.unsure_end[last]).any(),
            "no episode is known to have reached a terminal state",
        ),
        Check.STORAGE: (
            rewritten and not len(log.history.strays.update),
            "values change outside their own rows"
            if rewritten
            else "no cell was seen to change twice",
        ),
    }
    return {
        check: Outcome(Result.CONFIRMED) if is_shown else Outcome(Result.UNCHECKED, doubt)
        for check, (is_shown, doubt) in doubts.items()
    }

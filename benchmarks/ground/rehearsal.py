"""Plays an application's ways with no verifier of ours, to see that each comes out as its name says.

From `benchmarks/`: python -m ground.rehearsal APP [TASK [WAY]]
"""

import sys
import time

from ground.model import RIGHT
from ground.playing import launched, module_of, passes_assertion, prepared, served


def main(name, only_task=None, only_way=None):
    module, surprises = module_of(name), 0
    with served(name) as app, launched() as browser:
        for task in (task for task in module.TASKS if only_task in (None, task.name)):
            for way in (way for way in task.ways if only_way in (None, way.name)):
                started = time.monotonic()
                with prepared(browser, module, app, task, way) as page:
                    way.act(app, page)
                    page.wait_for_timeout(500)
                    done, stored = task.is_done(app), task.is_stored(app)
                    asserted = passes_assertion(app, task, page)
                is_surprise = done != (way.name in RIGHT)
                surprises += is_surprise
                outcome = f"{done=} {stored=} {asserted=} {time.monotonic() - started:.1f} s"
                print(f"{'SURPRISE ' * is_surprise}{task.name}, {way.name}: {outcome}", flush=True)
    return bool(surprises)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

"""One run of the workflow: its checks before the first job, and its closing message after the last."""

import copy
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, NoReturn

from latefusion.atomic import write_text
from latefusion.errors import InputError
from latefusion.pipeline.console import failures
from latefusion.pipeline.console.screen import Screen, say, show_results
from latefusion.pipeline.job import BRIEF_VARIABLE
from latefusion.pipeline.planning.early_checks import check_device, check_disk
from latefusion.pipeline.planning.plan import Plan
from latefusion.pipeline.planning.steps import Steps

NETWORK_RULES = {"extract_shard", "train_network"}
STOPPED = "Stopped. The same command makes only what is missing."


class Run:
    def __init__(self, config: dict[str, Any], root: Path, logger: Any) -> None:
        """`config` is the user's own. `logger` is the logger plugin, if Snakemake has loaded it."""
        self.config, self.root, self.folder = copy.deepcopy(config), root, Path.cwd()
        self.screen: Screen | None = None
        self.refused = False
        try:
            self.plan = Plan(config, root)
        except InputError as error:
            self.refuse(error)
        self.steps = Steps(self.plan, self.refuse)
        if logger:
            asked = logger.common_settings
            brief = not (asked.verbose or asked.quiet or asked.dryrun)
            self.screen = logger.listener = Screen(brief=brief, show_failed_logs=asked.show_failed_logs)
            self.screen.close = self._name_the_suites if asked.dryrun else self._close
            if brief:
                os.environ[BRIEF_VARIABLE] = "1"

    def refuse(self, error: InputError | str) -> NoReturn:
        """Stop with the message alone."""
        self.refused = True
        print(f"Error: {error}", file=sys.stderr, flush=True)
        raise SystemExit(2)

    def start(self, logs: Iterable[str]) -> None:
        """Stop in the first seconds for too little disk or an unusable GPU, or else show the plan."""
        screen = self.screen if self.screen and self.screen.planned.wait(timeout=60) else None
        try:
            check_disk(self.plan.results_dir, self.steps.bytes_to_write())
            if screen and not screen.on_cluster and NETWORK_RULES & screen.progress.waiting.keys():
                for warning in check_device(self.plan.config["device"], self.plan.config["gpu"]):
                    say(f"Warning: {warning}")
        except InputError as error:
            self.refuse(error)
        if screen and screen.brief:
            screen.show_plan(self.plan.own_suites, logs)
        if screen and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, screen.interrupt)

    def _name_the_suites(self) -> None:
        if self.screen and self.screen.unknown_target:
            say(f"The suites are {', '.join(self.plan.suites)}. One of your own needs its --configfile.")

    def _close(self) -> None:
        self._name_the_suites()
        screen = self.screen
        if screen is None or self.refused:
            return
        if not screen.started:  # as for --report or --unlock, whose messages are all that they print
            for notice in screen.notices if screen.brief else ():
                print(notice, file=sys.stderr)
            return
        with chdir(self.folder):  # Snakemake has left it again, after --directory
            faults = sorted(screen.faults.values(), key=lambda fault: (fault.rule, fault.cause))
            if screen.interrupted:
                say(STOPPED)
            elif faults and self.steps.failed:  # this is the second run, and the first tells the user
                print(*dict.fromkeys(fault.cause for fault in faults))
            elif faults:
                print(self._after_failures(faults), file=sys.stderr, flush=True)
            elif screen.progress.done < screen.progress.total:
                say(STOPPED)
            elif screen.brief and not screen.erred and sys.exc_info()[0] is None:
                self._after_success(ran=screen.planned.is_set())

    def _after_success(self, *, ran: bool) -> None:
        if not self.steps.is_finished():  # an older report must not be shown as this run's
            say("Done as far as was asked. The target itself is not up to date yet.")
            return
        if not ran:
            say("Nothing to be done: all is up to date.")
        show_results(self.steps.final_results())

    def _after_failures(self, faults: list[failures.Fault]) -> str:
        results = self.steps.folder
        failed, partial = failures.gaps(self.steps, faults)
        for path in failed:
            if Path(path).parts[1] == "measurements":  # an older one must not pass for this run's
                (results / path).unlink(missing_ok=True)
        details = results / "cache" / "logs" / "failures.txt"
        marked: list[str] = []
        with suppress(OSError):  # the disk may be full
            targets = [results / path for path in partial]
            if cause := targets and failures.run_without(
                failed, targets, self.config, self.root, self.folder
            ):
                faults = [*faults, failures.Fault("report", [], cause)]
            else:
                marked = sorted({str(results / Path(path).parts[0]) for path in partial})
            write_text(details, "".join(f"{fault.rule}: {fault.cause}\n\n" for fault in faults))
        lines = ["", "Not everything could be made:", *failures.listed(faults, details)]
        if marked:
            lines.append(f'The results under {" and ".join(marked)} mark the gaps "not run".')
        return "\n".join([*lines, "Once that is mended, the same command makes only what is missing.", ""])

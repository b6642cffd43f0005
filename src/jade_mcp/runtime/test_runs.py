"""From `file` and `test` to a test run in one process, which is what a debugger can follow."""

from dataclasses import dataclass, replace

from jade_mcp.checks.discovery.projects import read_tree
from jade_mcp.checks.environment import Environments
from jade_mcp.checks.planning import Planner
from jade_mcp.checks.selection import Selector
from jade_mcp.checks.workbench import open_workbench
from jade_mcp.errors import BadArgument, Unavailable
from jade_mcp.platform.deadline import Deadline
from jade_mcp.platform.process import shell_command
from jade_mcp.runtime.running import Invocation
from jade_mcp.runtime.target import Target
from jade_mcp.workspace.config import PROJECT_FILE
from jade_mcp.workspace.state import make_private


@dataclass
class TestTargets:
    """Plans tests as `run_tests` would, and has their runner describe its launch."""

    _selector: Selector
    _planner: Planner
    _environments: Environments

    def target(self, file: str | None, test: str | None, deadline: Deadline) -> Target:
        selections = self._selector.by_file_and_name(file, test)
        plan = self._planner.tests(selections)
        if plan.gaps or not plan.steps:
            raise Unavailable("; ".join(plan.gaps) or "no test was found")
        runner, step = selections[0].project.runner, plan.steps[0]
        if len(plan.steps) > 1:
            raise BadArgument("these tests need several runs, and a debugger follows one", "Send one file.")
        if not runner or step.source == PROJECT_FILE:
            raise Unavailable(f"a debugger cannot follow `{step.shown}`", "Send the test's runner as program.")
        if step.prepare:
            step = step.prepare(step, deadline.cancelled)
        self._environments.drop_stale_caches()
        bench = open_workbench(self._environments, deadline, {**self._environments.variables(step.folder), **step.env})
        bench = replace(bench, scratch=make_private(step.scratch or bench.scratch))
        (bench.scratch / "input").write_bytes(step.feed)
        cwd, notes = bench.workspace.root / step.folder, (step.note,) if step.note else ()
        target = Target("", Invocation(step.argv, cwd, bench.env), step.label, step, bench.scratch, notes)
        try:
            if step.before:
                bench.build(shell_command(step.before), cwd, step.before)
            launch = runner.launch(selections[0], replace(step, before=""), read_tree(bench.workspace), bench)
        except BaseException:
            target.discard()
            raise
        invocation = Invocation(launch.command, launch.cwd or cwd, {**bench.env, **launch.env})
        tests = replace(step, read=launch.read or step.read)
        return replace(target, adapter=launch.debugger, invocation=invocation, tests=tests, preload=launch.preload)

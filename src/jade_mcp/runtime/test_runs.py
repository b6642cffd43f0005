"""From `file` and `test` to a test run in one process, which is what a debugger can follow."""

import os
import posixpath
from dataclasses import replace
from pathlib import Path

from jade_mcp.checks.environment import Environments
from jade_mcp.checks.model import Results, Run, Step
from jade_mcp.checks.planning import Planner
from jade_mcp.checks.selection import Selector
from jade_mcp.checks.workbench import Workbench, open_workbench
from jade_mcp.errors import BadArgument, JadeError, Unavailable
from jade_mcp.languages.go import debug_build as go
from jade_mcp.languages.go.reports import read_go_log
from jade_mcp.languages.node.interpreter import node_command
from jade_mcp.languages.rust import debug_build as cargo
from jade_mcp.platform.deadline import Deadline
from jade_mcp.runtime.running import Invocation
from jade_mcp.runtime.target import DEBUG_OPTIONS, Target
from jade_mcp.workspace.state import make_private

_PLUGINS = Path(__file__).parents[1] / "languages" / "jvm"


class TestTargets:
    def __init__(self, selector: Selector, planner: Planner, environments: Environments) -> None:
        self._workspace = environments.workspace
        self._selector = selector
        self._planner = planner
        self._environments = environments

    def target(self, file: str | None, test: str | None, deadline: Deadline) -> Target:
        selections = self._selector.by_file_and_name(file, test)
        plan = self._planner.tests(selections)
        if plan.gaps or not plan.steps:
            raise Unavailable("; ".join(plan.gaps) or "no test was found")
        runner, step = selections[0].project.runner, plan.steps[0]
        if len(plan.steps) > 1:
            raise BadArgument("these tests need several runs, and a debugger follows one", "Send one file.")
        if not runner or (step.argv[0] == "sh" and step.argv[1] == "-c"):
            raise Unavailable(f"a debugger cannot follow `{step.shown}`", "Send the test's runner as program.")
        if step.wrapper:
            raise Unavailable(f"a debugger cannot follow `{step.label}`", "Send the test's runner as program.")
        if step.prepare:
            step = step.prepare(deadline.cancelled)
            if step.shown == "javac":
                raise JadeError("the code does not compile", detail=step.feed.decode().strip())
            if list(step.argv[:2]) == ["sh", "-c"]:
                raise BadArgument("these tests are in several modules, and a debugger follows one", "Send one file.")
        scratch = make_private(step.scratch or self._workspace.cache / "jobs" / os.urandom(8).hex())
        (scratch / "input").write_bytes(step.feed)
        self._environments.drop_doubtful_bytecode()
        env = {**self._environments.variables(step.folder), **step.env}
        invocation = Invocation(step.argv, self._workspace.root / step.folder, env)
        target = Target("native", invocation, step.label, step, scratch, (step.note,) if step.note else ())
        bench = replace(open_workbench(self._environments, deadline, env), scratch=scratch)
        try:
            if step.before:
                bench.build(["sh", "-c", step.before], invocation.cwd, step.before)
            return self._debuggable(runner.name, target, step, selections[0].files, bench)
        except BaseException:
            target.discard()
            raise

    def _debuggable(self, runner: str, target: Target, step: Step, files: tuple[str, ...], bench: Workbench) -> Target:
        first, *rest = step.argv
        env = dict(target.invocation.env)
        match runner:
            case "pytest":
                command, target = (
                    [*step.argv, "-p", "jade_one_process"],
                    replace(target, adapter="python", preload=("pytest",)),
                )
            case "unittest":
                command, target = list(step.argv), replace(target, adapter="python")
            case "node:test" | "jest" | "mocha" | "vitest":
                command, target = self._node(runner, step, files, bench), replace(target, adapter="node")
            case "maven" | "gradle":
                command, target = _jvm(runner, step), replace(target, adapter="java")
            case "go":
                return self._go(target, step, files, bench)
            case "cargo":
                flags, _, filters = "\0".join(rest).partition("\0--\0")
                words = [word for word in flags.split("\0") if word != "--no-fail-fast"]
                built = cargo.build_with_symbols(bench, [*words, "--no-run"], target.invocation.cwd)
                if len(built) > 1:
                    raise BadArgument("these tests are in several binaries, and a debugger follows one", "Send file.")
                binary, _, package = built[0]
                command = [binary, "--test-threads=1", *filter(None, filters.split("\0"))]
                invocation = Invocation(command, package, {**env, "CARGO_MANIFEST_DIR": str(package)})
                return replace(target, invocation=invocation, adapter="rust")
            case _:
                raise Unavailable(f"Jade cannot debug {runner} tests", f"Send what {first} runs as program.")
        return replace(target, invocation=replace(target.invocation, command=command, env=env))

    def _node(self, runner: str, step: Step, files: tuple[str, ...], bench: Workbench) -> list[str]:
        first, *rest = step.argv
        node = node_command(bench, step.folder, typescript=os.path.basename(first) == "tsx")
        if runner == "node:test":
            if len(files) != 1:
                raise BadArgument("node runs each test file in a process of its own", "Send one file.")
            return [*node, *(word for word in rest if word != "--test")]
        if runner == "vitest":
            return [first, *rest, "--no-file-parallelism", "--testTimeout=0", "--hookTimeout=0", DEBUG_OPTIONS]
        # pnpm's launchers are shell scripts, so the package is asked for its entry point.
        script = Path(first).parent.parent / runner / "bin" / f"{runner}.js"
        script = script if script.exists() else Path(first).resolve()
        if runner == "jest":
            serial = [word for word in rest if not word.startswith("--maxWorkers=")]
            return [*node, str(script), *serial, "--runInBand", "--coverage=false", "--testTimeout=86400000"]
        return [*node, str(script.with_name("_mocha")), *rest, "--timeout=0"]

    def _go(self, target: Target, step: Step, files: tuple[str, ...], bench: Workbench) -> Target:
        packages = {posixpath.dirname(path) for path in files}
        if len(packages) != 1:
            raise BadArgument("a debugger follows the tests of one Go package", "Send one file.")
        package = self._workspace.root / (folder := packages.pop())
        assert target.scratch
        binary = go.build_with_symbols(bench, package, True)
        chosen = [f"-test.run={step.argv[-1]}"] if "-run" in step.argv else []
        invocation = Invocation([binary, "-test.v", *chosen], package, target.invocation.env)

        # The binary prints a plain log, which lacks the package's last line that `go test` would add.
        def read(run: Run) -> Results | None:
            closing = "FAIL" if run.status else "ok  "
            return read_go_log(f"{run.output}\n{closing}\tpackage\n", run.locator.within(folder)) or Results()

        return replace(target, adapter="go", invocation=invocation, tests=replace(step, read=read))


def _jvm(runner: str, step: Step) -> list[str]:
    if os.path.basename(step.argv[0]) == "java":
        return list(step.argv)
    if runner == "maven":
        return [*step.argv, "-DforkCount=1", "-DreuseForks=true", f"-Dmaven.surefire.debug={DEBUG_OPTIONS}"]
    return [*step.argv, "--init-script", str(_PLUGINS / "debug.gradle"), f"-PjadeDebug={DEBUG_OPTIONS}"]

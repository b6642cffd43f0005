"""Finds threads that may stand at a breakpoint unannounced: debugpy and Delve tell of one thread for each stop."""

from jade_mcp.runtime.debuggers.interface import Debugger

# Asking for the stack of a thread that is blocked takes debugpy half a second, so only those that it holds are named.
_HELD_THREADS = """'|%s|' % '|'.join(
    thread.name
    for tops in [__import__('sys')._current_frames()]
    for thread in __import__('threading').enumerate()
    if thread.ident in tops and any(
        frame.f_code.co_name == 'do_wait_suspend'
        for frame, _ in __import__('traceback').walk_stack(tops[thread.ident])
    )
)"""


def in_python(debugger: Debugger, stopped: int) -> list[int]:
    threads = debugger.threads()
    if len(threads) < 2 or not (frames := debugger.stack(stopped)):
        return []
    held = debugger.evaluate(frames[0], _HELD_THREADS).value
    return [number for number, name in threads.items() if f"|{name}|" in held]


def in_go(debugger: Debugger, stopped: int) -> list[int]:
    """Only a goroutine that has a thread can have met a breakpoint."""
    return [number for number, name in debugger.threads().items() if "(Thread " in name]

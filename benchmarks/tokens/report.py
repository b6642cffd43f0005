"""The tables, in Markdown."""

from collections.abc import Iterable

from benchmarks.tokens.running import Attempt, Result

COLUMNS = ("Jade tokens", "Shell tokens", "Ratio", "Jade calls", "Shell calls")


def tokens(attempts: Iterable[Attempt], counts: dict[str, int]) -> int:
    return sum(counts[each.request] + counts[each.reply] for attempt in attempts for each in attempt.exchanges)


def figures(results: list[Result], counts: dict[str, int]) -> list[str]:
    sides = [each.jade for each in results], [each.shell for each in results]
    jade, shell = (tokens(side, counts) for side in sides)
    calls = (str(sum(len(attempt.exchanges) for attempt in side)) for side in sides)
    return [f"{jade:,}", f"{shell:,}", f"{jade / shell:.2f}", *calls]


def table(labels: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---"] * len(labels) + ["---:"] * len(COLUMNS)
    return "\n".join(f"| {' | '.join(row)} |" for row in [[*labels, *COLUMNS], rule, *rows])


def tables(results: list[Result], counts: dict[str, int]) -> str:
    titles = list(dict.fromkeys(each.task for each in results))
    by_task = [[title, *figures([each for each in results if each.task == title], counts)] for title in titles]
    groups = dict.fromkeys(each.group for each in results)
    sums = {group: [each for each in results if each.group == group] for group in groups} | {"Total": results}
    totals = [[f"**{cell}**" for cell in [name, *figures(some, counts)]] for name, some in sums.items()]
    ordered = sorted(results, key=lambda each: titles.index(each.task))
    every = ([each.task, each.project, *figures([each], counts)] for each in ordered)
    return f"{table(['Task'], [*by_task, *totals])}\n\n{table(['Task', 'Project'], every)}"


def transcript(result: Result) -> str:
    lines = [f"======== {result.task}, {result.project}"]
    for attempt in (result.jade, result.shell):
        for each in attempt.exchanges:
            lines += [f">>> {each.request}", each.reply]
        if attempt.problem:
            lines.append(f"!!! {attempt.problem}")
    return "\n".join(lines) + "\n"

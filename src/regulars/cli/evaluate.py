"""`eval`: how often the extractor is right on a business's own labelled conversations."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from regulars.cli.common import DEFAULT_CONFIG, ConfigOption, JsonOption, command, print_json, warn
from regulars.cli.extract import extract_each
from regulars.errors import InputError

if TYPE_CHECKING:
    from regulars.extraction.evaluation import Report


@command
async def evaluate(
    file: Annotated[Path, typer.Argument(metavar="LABELLED.jsonl", help="Conversations with their labels.")],
    labels: Annotated[
        Path | None, typer.Option("--labels", metavar="FILE", help="The labels by id, if they are apart.")
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
    json: JsonOption = False,
) -> None:
    """Measure the extractor's precision and recall on labelled conversations, and list its misses."""
    from regulars.config import load_agent
    from regulars.extraction.evaluation import Report, read_labelled
    from regulars.transcripts import Entry

    agent = load_agent(config)
    if agent.examples and not agent.llm and Path(agent.examples).resolve() == file.resolve():
        raise InputError(f"{file}: the extractor learns from this file, so measure it on other conversations")
    entries, wanted, bad = [], {}, 0
    for place, case in read_labelled(file, agent, labels):
        if isinstance(case, InputError):
            warn(f"{place}: {case}")
            bad += 1
        else:
            entries.append(Entry(place, case[0]))
            wanted[place] = case[1]
    if not entries:
        raise InputError(f"{file}: it holds no labelled conversation")
    report = Report()
    bad += await extract_each(
        agent, entries, lambda entry, found: report.add(entry.place, wanted[entry.place], found)
    )
    (_print_record if json else _print_table)(report)
    if bad or report.leaks:
        raise typer.Exit(1)


def _print_record(report: "Report") -> None:
    scores = {
        field: {"precision": score.precision, "recall": score.recall} | msgspec.structs.asdict(score)
        for field, score in report.scores.items()
    }
    print_json(msgspec.to_builtins(report) | {"scores": scores})


def _print_table(report: "Report") -> None:
    for miss in report.misses:
        wanted, found = (
            msgspec.json.encode(v)[1:-1].decode() or "nothing" for v in (miss.wanted, miss.found)
        )
        print(f"{miss.place}: {miss.field}: wanted {wanted}, found {found}")
    for place in report.leaks:
        print(f"{place}: a secret was kept")
    if report.misses or report.leaks:
        print()
    width = max(map(len, report.scores), default=0)
    print(f"{'':{width}}  precision  recall  labelled")
    for field, score in report.scores.items():
        precision, recall = (
            "-" if rate is None else f"{rate:.3f}" for rate in (score.precision, score.recall)
        )
        print(f"{field:{width}}  {precision:>9}  {recall:>6}  {score.wanted:8}")
    if report.with_requests:
        print(f"\nwholly right: {report.wholly_right} of {report.with_requests} conversations")
        print(f"open requests called settled: {report.called_settled}")
    misses, leaks = len(report.misses), len(report.leaks)
    print(f"\nconversations: {report.conversations}, misses: {misses}, secrets kept: {leaks}")

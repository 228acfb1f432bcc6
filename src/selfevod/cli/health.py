"""status and doctor."""

import sys
from itertools import groupby, islice

import click

from selfevod.cli import output
from selfevod.health import doctor, status
from selfevod.hosts import registry
from selfevod.messages import Message, as_message, msg, plural, series
from selfevod.model.lesson import State
from selfevod.text.words import one_line

_QUOTED = 3  # of the lessons that reach no agent; the others are named by their ids


@click.command("status")
@output.as_json
def status_command(as_json: bool) -> None:
    """Say whether it is learning and delivering.

    Exits 0 when running and well, 1 when blind or stuck, and 3 when stopped.
    """
    _, _, report = status.check()
    if as_json:
        output.emit(report)
    else:
        _show(report)
    sys.exit(report.exit_code)


def _in_words(state: State, count: int) -> str:
    return {
        State.LIVE: msg("{count} told", count=count),
        State.TRIAL: msg("{count} told on trial", count=count),
        State.KNOWN: msg("{count} in your own files already", count=count),
        State.LOGGED: msg("{count} only logged", count=count),
        State.WAITING: msg("{count} short of evidence", count=count),
        State.REVIEW: msg("{count} for you to review", count=count),
        State.HELD: msg("{count} held as risky", count=count),
        State.PAUSED: msg("{count} paused", count=count),
        State.RETIRED: msg("{count} outdated", count=count),
        State.REJECTED: msg("{count} dropped by you", count=count),
    }[state]


def _show(report: status.Status) -> None:
    if report.running:
        output.heading(
            msg("Running (pid {pid}).", pid=report.pid) if report.pid else msg("Starting.")
        )
    else:
        output.heading(msg("Stopped. To start it: selfevod start"))
    for host in report.hosts:
        if host.transcripts or host.connected:
            _show_host(host)
    counts = series(
        msg("{counted} [{state}]", counted=_in_words(State(state), count), state=state)
        for state, count in report.lessons.items()
    )
    output.heading(msg("Lessons: {counts}", counts=counts) if counts else msg("Lessons: none yet"))
    if isinstance(last := report.last_session, Message) and last.values:
        time_ = output.local_time(str(last.values["moment"]))
        output.line(
            msg("Last learned on {time}: {taught}", time=time_, taught=last.values["taught"]), 2
        )
    for lesson in report.almost_told:
        output.line(
            msg(
                "Close to a skill or a rule ({why}): {summary}",
                why=lesson["why"],
                summary=lesson["summary"],
            ),
            2,
        )
    if model := report.model:
        output.heading(
            msg(
                "Model: {tokens_today} of {daily_tokens} tokens today, {waiting} packets waiting",
                tokens_today=model.tokens_today,
                daily_tokens=model.daily_tokens,
                waiting=model.waiting,
            )
        )
        if model.fault:
            output.line(
                msg(
                    "Not asked again until {retry_at}: {fault}",
                    retry_at=output.local_time(model.retry_at),
                    fault=as_message(model.fault),
                ),
                2,
                fg="yellow",
            )
    for problem in report.problems:
        output.line(msg("Problem: {problem}", problem=problem), fg="red")
    for note in report.notes:
        output.line(note, fg="yellow")
    for (name, why), lessons in groupby(report.undelivered, lambda x: (x.host, x.why)):
        output.line(
            msg(
                "Live, but not reaching {host}, as {why}", host=registry.named(name).title, why=why
            ),
            fg="yellow",
        )
        for stranded in islice(lessons, _QUOTED):
            output.line(f"{stranded.id}  {one_line(stranded.told, 56)}", 2)
        if others := " ".join(stranded.id for stranded in lessons):
            output.line(others, 2)


def _show_host(host: status.HostStatus) -> None:
    output.heading(registry.named(host.host).title)
    found = plural(host.transcripts, "{count} transcript", "{count} transcripts")
    behind = (
        msg(
            "{unread} not read yet, for {lag_seconds:.0f} s",
            unread=host.unread,
            lag_seconds=host.lag_seconds,
        )
        if host.unread
        else msg("all read")
    )
    output.line(
        msg(
            "{found}, {behind}. Last activity: {last_event}.",
            found=found,
            behind=behind,
            last_event=output.local_time(host.last_event),
        ),
        2,
    )
    if unread := host.skipped_lines + host.unknown_lines:
        output.line(msg("Lines that could not be understood: {unread}.", unread=unread), 2)
    for refusal in host.past_limits:
        output.line(refusal, 2)
    for reason, count in host.resets.items():
        output.line(
            msg("Read again {count}×: {reason}.", count=count, reason=as_message(reason)), 2
        )
    if host.connected:
        output.line(
            msg(
                "Connected. It last asked for lessons: {last_hook_call}.",
                last_hook_call=output.local_time(host.last_hook_call),
            ),
            2,
        )


@click.command("doctor")
@output.as_json
def doctor_command(as_json: bool) -> None:
    """Look for faults, and print the command that mends each.

    Exits 1 if there is a fault, and 0 if there is only advice.
    """
    findings = doctor.examine()
    if as_json:
        output.emit(findings)
    elif not findings:
        output.line(msg("No faults found."))
    else:
        for finding in findings:
            if finding.is_serious:
                output.line(msg("Fault: {fault}", fault=finding.fault), fg="red")
            else:
                output.line(msg("Advice: {fault}", fault=finding.fault))
            click.echo(f"    {output.say(finding.mend)}")
    sys.exit(int(any(finding.is_serious for finding in findings)))

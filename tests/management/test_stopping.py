"""Commands that get a real signal at a chosen step."""

import gc
import os
import signal
import sys
from unittest import mock

import pytest
from django.db import transaction
from django.db.models.sql.compiler import SQLCompiler

from arena import cli
from arena.arenas.actions import create_arena
from arena.arenas.models.arenas import Arena
from arena.arenas.models.loads import Load
from arena.arenas.models.votes import Vote
from arena.backups import backup, restore
from arena.imports import job, undo
from arena.management import base, stopping
from tests.support.helpers import command, json_lines, load_rows, record

pytestmark = pytest.mark.django_db(transaction=True)
each_signal = pytest.mark.parametrize("number", stopping.STOP_SIGNALS)
TOO_LATE = "It is too late to stop"


@pytest.fixture
def pairena(monkeypatch, capfd, tmp_path):
    """Runs the command in this process, and returns its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(cli, "gc", mock.Mock())
    monkeypatch.setattr("django.setup", lambda: None)
    monkeypatch.setattr("arena.db.connect.prepare_database", lambda: None)
    monkeypatch.setattr(stopping, "_last_signal", signal.SIGINT)
    monkeypatch.setattr(sys, "unraisablehook", sys.__unraisablehook__)
    handlers = {number: signal.getsignal(number) for number in stopping.STOP_SIGNALS}

    def pairena(*arguments):
        monkeypatch.setattr(sys, "argv", ["pairena", *arguments])
        for number in handlers:  # as in a new process
            is_ctrl_c = number == signal.SIGINT
            signal.signal(number, signal.default_int_handler if is_ctrl_c else signal.SIG_DFL)
        status = 0
        try:
            with mock.patch.dict(os.environ):
                cli.main()
        except SystemExit as ending:
            status = ending.code
        gc.collect(1)  # what the exception held goes now, as it would at the exit
        return status, *capfd.readouterr()

    yield pairena
    for number, handler in handlers.items():
        signal.signal(number, handler)


def send(number):
    assert callable(signal.getsignal(number)), "This signal would end the command on the spot."
    signal.raise_signal(number)


def signal_after(module, name, number=signal.SIGINT, at_commit=False):
    step = getattr(module, name)

    def then_signal(*arguments):
        result = step(*arguments)
        if at_commit:
            transaction.on_commit(lambda: send(number))
        else:
            send(number)
        return result

    return mock.patch.object(module, name, then_signal)


def signal_in_chunks(module, name, number):
    """After the first chunk, when a file is half written and a table half read."""
    make_chunks = getattr(module, name)

    def chunks(*arguments, **options):
        for chunk in make_chunks(*arguments, **options):
            yield chunk
            send(number)

    return mock.patch.object(module, name, chunks)


@each_signal
def test_a_stopped_backup_leaves_no_part_and_spares_the_last_one(pairena, arena, tmp_path, number):
    (tmp_path / "site.zip").write_text("the last one")

    with signal_in_chunks(backup, "archive_chunks", number):
        assert pairena("backup", "site.zip") == (128 + number, "", "Stopped.\n")

    assert [path.read_text() for path in tmp_path.iterdir()] == ["the last one"]


def test_a_backup_that_is_stopped_inside_a_query_prints_no_traceback(pairena, arena):
    read_rows = SQLCompiler.results_iter

    def rows_until_the_signal(compiler, *arguments, **options):
        rows = read_rows(compiler, *arguments, **options)
        for row in rows:
            if compiler.query.model is Arena:
                send(signal.SIGINT)
            yield row

    with mock.patch.object(SQLCompiler, "results_iter", rows_until_the_signal):
        assert pairena("backup", "site.zip") == (130, "", "Stopped.\n")


def test_a_stopped_export_leaves_no_part(pairena, arena, tmp_path):
    load_rows(arena, record("P", "Q", 3, 2))

    with signal_in_chunks(base, "file_chunks", signal.SIGTERM):
        ending = pairena("export", "votes", "--arena=test", "--output=votes.csv")

    assert (ending, list(tmp_path.iterdir())) == ((143, "", "Stopped.\n"), [])


def test_a_stopped_restore_says_truly_whether_the_site_was_replaced(pairena, arena):
    command("backup", "site.zip")
    create_arena("later")

    with signal_after(restore, "_settle_in"):
        ending = pairena("restore", "site.zip", "--replace")
    assert ending == (130, "", "Nothing was changed.\nStopped.\n")
    assert Arena.objects.count() == 2

    with signal_after(restore, "_settle_in", at_commit=True):
        status, output, errors = pairena("restore", "site.zip", "--replace")
    assert (status, Arena.objects.count()) == (0, 1)
    assert output.startswith("Restored 1 arena")
    assert errors.startswith(TOO_LATE)


def test_a_stopped_load_or_undo_is_done_in_full_or_not_at_all(pairena, arena, tmp_path):
    (tmp_path / "votes.jsonl").write_text(json_lines(record("P", "Q", 3, 2)))

    with signal_after(job._Loader, "write", signal.SIGTERM):
        assert pairena("load", "votes.jsonl", "--arena=test") == (143, "", "Stopped.\n")
    assert (Load.objects.count(), Vote.objects.count()) == (0, 0)

    with signal_after(job._Loader, "publish"):
        status, output, errors = pairena("load", "votes.jsonl", "--arena=test")
    assert (status, Vote.objects.count()) == (0, 5)
    assert "5 votes added" in output
    assert errors.startswith(TOO_LATE)

    with signal_after(undo, "_withdraw"):
        status, output, _ = pairena("undo", "--arena=test")
    assert (status, Vote.objects.count()) == (0, 0)
    assert "Removed 5 votes" in output


def test_under_nohup_a_closed_terminal_stops_nothing(pairena):
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # the fixture puts it back

    stopping.stop_as_on_ctrl_c()

    assert signal.getsignal(signal.SIGHUP) == signal.SIG_IGN


def test_on_windows_the_stack_is_refused_with_a_cure(pairena, monkeypatch):
    monkeypatch.setattr("arena.management.commands.stack.sys", mock.Mock(platform="win32"))
    monkeypatch.setattr("arena.management.commands.stack.Stack", None)  # nothing may start

    message, *_ = pairena("stack")

    assert "does not run on Windows. Run it under WSL, or use `pairena serve`" in message

"""Writing files: nothing is half done, and what was there keeps its links and permissions."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest
from support import need, refusal, rsr, shared

from rsr_runtime.data.files import is_pipe, real_path, replacing, same_file, write_file

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX links, modes and pipes")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def export(model, folder):
    return "export", model, "--to", "glsl", "-o", folder


@pytest.mark.parametrize("method", ["write_bytes", "replace"])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()], ids=repr)
def test_an_export_that_fails_at_any_point_changes_nothing(method, fault, tmp_path, monkeypatch):
    folder, fresh = tmp_path / "shaders", tmp_path / "fresh"
    assert rsr(*export("syenet-x2", folder)) == rsr(*export("fast", fresh)) == 0
    write_file(folder / "notes.txt", "mine")
    before, after, real = contents(folder), contents(fresh) | {"notes.txt": b"mine"}, getattr(Path, method)
    assert len(before) > len(after), "the earlier export must have passes to spare"
    for failing in count():
        calls = count()

        def flaky(*arguments, failing=failing, calls=calls):
            visible = {name: data for name, data in contents(folder).items() if not name.startswith(".")}
            if "manifest.json" in visible:  # what a killed process would leave
                assert visible in (before, after)
            if next(calls) == failing:
                raise fault
            return real(*arguments)

        monkeypatch.setattr(Path, method, flaky)
        if rsr(*export("fast", folder)) == 0:
            break
        assert contents(folder) == before
    assert failing >= 4 and contents(folder) == after


def test_a_folder_in_a_files_place_stops_an_export(tmp_path, capsys):
    assert rsr(*export("balanced", tmp_path)) == 0
    (tmp_path / "rsr-terms.txt").unlink()
    (tmp_path / "rsr-terms.txt").mkdir()
    before = contents(tmp_path)
    assert "rsr-terms.txt is not a file" in refusal(capsys, *export("fast", tmp_path))
    assert contents(tmp_path) == before


def test_a_failed_write_keeps_the_earlier_file(tmp_path):
    write_file(tmp_path / "a", "earlier")
    with pytest.raises(ZeroDivisionError), replacing(tmp_path / "a") as scratch:
        scratch.write_text("half")
        raise ZeroDivisionError
    assert contents(tmp_path) == {"a": b"earlier"}


@posix
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_links_and_modes_are_kept(link, tmp_path):
    (tmp_path / "real").touch(0o600)
    link(tmp_path / "link", tmp_path / "real")
    write_file(tmp_path / "link", "new")
    assert contents(tmp_path) == {"real": b"new", "link": b"new"}
    assert (tmp_path / "link").samefile(tmp_path / "real") and (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@posix
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with ThreadPoolExecutor() as pool:
        received = pool.submit((tmp_path / "pipe").read_bytes)
        write_file(tmp_path / "pipe", "through")
    assert received.result() == b"through" and (tmp_path / "pipe").is_fifo()


def test_a_windows_pipe_is_never_asked_after(tmp_path, monkeypatch):
    pipe, real = Path(r"\\.\pipe\frames"), os.stat

    def stat(path, **options):
        assert "frames" not in str(path), "this would use up the pipe's connection"
        return real(path, **options)

    monkeypatch.setattr(os, "stat", stat)
    assert is_pipe(pipe) and real_path(pipe) == pipe
    assert not same_file(pipe, tmp_path) and not same_file(tmp_path, pipe)


def test_a_roundabout_path_is_the_same_file(tmp_path):
    write_file(tmp_path / "new" / ".." / "a", "content")
    assert same_file(tmp_path / "a", tmp_path / "new" / ".." / "a") and not (tmp_path / "new").exists()


def test_an_output_that_is_open_elsewhere_is_named(tmp_path, monkeypatch, capsys):
    def as_on_windows(*_):
        raise PermissionError(errno.EACCES, "Access is denied")

    write_file(tmp_path / "m.glsl", "earlier")
    monkeypatch.setattr(Path, "replace", as_on_windows)
    line = refusal(capsys, "export", "fast", "--to", "mpv", "-o", tmp_path / "m.glsl")
    assert "m.glsl is open in another program" in line and contents(tmp_path) == {"m.glsl": b"earlier"}


def test_a_read_only_file_is_kept(tmp_path, monkeypatch):
    write_file(tmp_path / "a", "earlier")
    monkeypatch.setattr(os, "access", lambda *_: False)  # no mode stops an administrator
    with pytest.raises(PermissionError, match="read-only"):
        write_file(tmp_path / "a", "new")
    assert contents(tmp_path) == {"a": b"earlier"}


@pytest.mark.parametrize("ask", [shared, need])
@pytest.mark.parametrize("in_ci, outcome", [("1", pytest.fail.Exception), ("", pytest.skip.Exception)])
def test_missing_data_and_tools_fail_in_ci_and_skip_elsewhere(ask, in_ci, outcome, monkeypatch):
    monkeypatch.setenv("RSR_REQUIRE_TOOLS", in_ci)
    with pytest.raises((pytest.fail.Exception, pytest.skip.Exception), match="no-such-thing") as raised:
        ask("no-such-thing")
    assert raised.type is outcome

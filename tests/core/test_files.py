import errno
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from hybrid.core.failures import describe
from hybrid.core.files import replacing, staged, write


class Killed(BaseException):
    pass


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "rules.owl").touch(0o600)
    write(path, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_full_disk_keeps_the_old_file_and_names_it(tmp_path):
    write(path := tmp_path / "rules.owl", "old")
    with pytest.raises(OSError) as caught, replacing(path) as scratch:
        scratch.write_text("ne")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert describe(caught.value).startswith(f"{path}: No space left on device. Free some")
    assert contents(tmp_path) == {"rules.owl": "old"}


def test_a_folder_that_fails_is_not_made(tmp_path):
    with pytest.raises(Killed), staged(tmp_path / "out") as stage:
        write(stage / "a", "new")
        raise Killed
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("replace", [False, True])
def test_a_folder_stopped_at_any_move_ends_all_old_or_all_new(tmp_path, monkeypatch, replace):
    old = {"a/1": "old", "a/2": "old", "b": "old", ".hidden": "old"}
    new = {"a/1": "new", "a/3": "new", "c/1": "new"}
    wanted = ({".hidden": "old"} if replace else old) | new
    for stop in count():
        folder, moves = tmp_path / str(stop), count()
        for name, text in old.items():
            write(folder / name, text)

        def move(source, target, moves=moves, stop=stop):
            if next(moves) == stop:
                raise Killed
            os.replace(source, target)  # noqa: PTH105 - this stands in for Path.replace

        with suppress(Killed), monkeypatch.context() as patch:
            with staged(folder, replace=replace) as stage:
                for name, text in new.items():
                    write(stage / name, text)
                patch.setattr(Path, "rename", move)
                patch.setattr(Path, "replace", move)
            break
        with staged(folder):
            pass
        assert contents(folder) == (wanted if stop else old)
    assert stop > 3 and contents(folder) == wanted


def test_writers_to_one_folder_take_turns(tmp_path):
    def add_one(_):
        with staged(tmp_path / "out") as stage:
            write(stage / str(len(list(tmp_path.glob("out/[!.]*")))), "")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(4)))
    assert sorted(contents(tmp_path / "out")) == ["0", "1", "2", "3"]

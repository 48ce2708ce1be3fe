"""Several threads and processes on one file."""

from __future__ import annotations

import json
import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import rollscope
from support import lines_of, log_steps, read_line, rollouts_of, start_python, statuses_of

WAITING_WRITER = """
    with rollscope.Logger(sys.argv[1]) as log:
        print("open", flush=True)
        sys.stdin.read()
"""


def test_long_rows_of_several_processes_stay_whole(path: Path) -> None:
    code = """
        with rollscope.Logger(sys.argv[1]) as log:
            print("open", flush=True)
            sys.stdin.readline()
            for step in range(40):
                log.rollout(step=step, prompt=sys.argv[2], completion=sys.argv[2] * (10 if step % 10 else 3_000_000))
    """
    writers = [start_python(code, path, letter) for letter in "abc"]
    assert [read_line(writer) for writer in writers] == ["open"] * 3
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda writer: writer.communicate("go\n"), writers))
    rows = rollouts_of(path)
    assert len({(row["prompt"], row["step"]) for row in rows}) == len(rows) == 120
    assert all(set(row["completion"]) == {row["prompt"]} for row in rows)
    assert statuses_of(path) == ["active", "complete"]


def test_the_lock_keeps_lines_whole_where_a_write_is_not_atomic(path: Path) -> None:
    code = """
        import io, threading
        class ShortWrites(io.FileIO):
            def write(self, data):
                return super().write(data[:7])
        rollscope._locking.FileIO = ShortWrites

        with rollscope.Logger(sys.argv[1]) as log:
            def write():
                for step in range(50):
                    log.rollout(step=step, prompt="q" * 200)
            threads = [threading.Thread(target=write) for _ in range(3)]
            for thread in threads:
                thread.start()
            if (child := os.fork()) == 0:
                write()
                os._exit(0)
            for thread in threads:
                thread.join()
            os.waitpid(child, 0)
    """
    start_python(code, path).communicate(timeout=30)
    assert len(rollouts_of(path)) == 200


def test_half_a_line_costs_only_itself(path: Path) -> None:
    with rollscope.Logger(path) as log:
        with path.open("ab") as file:
            file.write(b'{"step": 1, "prom')
        log.rollout(step=2, prompt="q")
    assert json.loads(path.read_bytes().splitlines()[2])["step"] == 2


def test_the_last_to_close_ends_the_run(path: Path) -> None:
    first = rollscope.Logger(path)
    other = start_python(WAITING_WRITER, path)
    read_line(other)
    first.close()
    assert statuses_of(path) == ["active"]
    other.communicate()
    assert statuses_of(path) == ["active", "complete"]


def test_nothing_later_in_a_launch_hides_a_failure(path: Path) -> None:
    with rollscope.Logger(path):
        with pytest.raises(RuntimeError), rollscope.Logger(path):
            raise RuntimeError
        with pytest.raises(KeyboardInterrupt), rollscope.Logger(path, name="late"):
            raise KeyboardInterrupt
    assert statuses_of(path) == ["active", "failed"]


def test_a_killed_writer_fails_the_run(path: Path) -> None:
    with rollscope.Logger(path), start_python(WAITING_WRITER, path) as other:
        read_line(other)
        other.kill()
    assert statuses_of(path) == ["active", "failed"]
    assert "killed" in lines_of(path)[-1]["logs"][0]["message"]


def test_a_resume_after_a_kill_starts_afresh_though_a_forked_child_lives(path: Path) -> None:
    code = """
        with rollscope.Logger(sys.argv[1]):
            if os.fork() == 0:
                print("forked", flush=True)
            sys.stdin.read()
            os._exit(0)
    """
    with start_python(code, path) as parent:
        read_line(parent)
        parent.kill()
        parent.wait()
        rollscope.Logger(path).close()
    assert statuses_of(path) == ["active", "active", "complete"]


@pytest.mark.parametrize(("child_exit_code", "status"), [(0, "complete"), (1, "failed")])
def test_a_forked_child_can_fail_the_run_but_not_complete_it(path: Path, child_exit_code: int, status: str) -> None:
    code = """
        with rollscope.Logger(sys.argv[1]) as log:
            if os.fork() == 0:
                sys.exit(int(sys.argv[2]))
            os.wait()
    """
    start_python(code, path, child_exit_code).communicate()
    assert statuses_of(path) == ["active", status]


def test_a_pickled_copy_writes_and_leaves_the_end_to_the_original(path: Path) -> None:
    with rollscope.Logger(path) as log:
        with pickle.loads(pickle.dumps(log)) as copy:
            log_steps(copy, range(1))
        assert (len(rollouts_of(path)), statuses_of(path)) == (4, ["active"])
    assert statuses_of(path) == ["active", "complete"]
    assert os.listdir(path.parent) == [path.name]


def test_a_signal_handler_can_log_during_a_write(path: Path) -> None:
    code = """
        import signal
        with rollscope.Logger(sys.argv[1]) as log:
            signal.signal(signal.SIGTERM, lambda *_: log.rollout(step=1, prompt="preempted"))
            with rollscope._locking.locked(os.path.realpath(sys.argv[1])):
                signal.raise_signal(signal.SIGTERM)
    """
    start_python(code, path).communicate(timeout=20)
    assert [row["prompt"] for row in rollouts_of(path)] == ["preempted"]


def test_a_writer_that_lags_is_no_restart(path: Path) -> None:
    with rollscope.Logger(path) as ahead, rollscope.Logger(path) as behind:
        log_steps(ahead, range(1, 11))
        log_steps(behind, range(9, 12), worker="b")
    report = rollscope.open(path).report()
    assert (report["restarts"], report["notices"], report["counts"]["rollouts"]) == ([], [], 52)


def test_a_resume_of_several_writers_is_a_restart(path: Path) -> None:
    for steps, reward in [(range(1, 11), 0), (range(8, 13), 1)]:
        with rollscope.Logger(path) as ahead, rollscope.Logger(path) as behind:
            log_steps(ahead, steps, reward)
            log_steps(behind, steps, reward, worker="b")
    report = rollscope.open(path).report()
    assert report["restarts"] == [8]
    assert [point["mean_reward"] for point in report["curves"]["train"]] == [0] * 7 + [1] * 5

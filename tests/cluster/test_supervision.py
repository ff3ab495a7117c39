"""Signals, crashes and retries, through the real Snakemake."""

import os
import shutil
import signal

import psutil
import pytest

from cluster_runs import Toy, wait_until

pytestmark = pytest.mark.slow


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("processes", [1, 2])
def test_a_job_saves_on_urg_and_stops_on_term(toy, processes):
    toy.configure(processes=processes)
    snakemake = toy.start_and_hold()
    wait_until(lambda: 2 in toy.noted("step", processes - 1))
    os.killpg(snakemake.pid, signal.SIGURG)
    wait_until(lambda: all(toy.noted("saved", rank) for rank in range(processes)))
    assert snakemake.poll() is None
    os.killpg(snakemake.pid, signal.SIGTERM)
    snakemake.wait(120)
    assert not toy.record.exists()
    assert "stopped by a signal" in (toy.folder / "results/demo/logs/count/count.log").read_text()
    toy.release()
    assert toy.run() == 0, toy.said
    assert toy.noted("step") == [1, 2, 3, 4]
    assert not list((toy.folder / "results/demo/work").iterdir())


def test_a_second_snakemake_is_refused_and_a_killed_one_is_taken_over(toy):
    first = toy.start_and_hold()
    assert toy.run() == 1
    assert f"already running on results/demo, as process {first.pid}" in toy.said
    first.kill()
    second = toy.start()
    wait_until(lambda: 3 in toy.noted("step") or second.poll() is not None)
    toy.release()
    assert second.wait(120) == 0, toy.said
    assert toy.noted("step") == [1, 2, 3, 4]


def test_a_start_from_another_directory_is_refused_and_stops_no_job(toy, tmp_path_factory):
    first = toy.start_and_hold()
    other = Toy(tmp_path_factory.mktemp("elsewhere") / "toy")
    (other.folder / "results").symlink_to(toy.folder / "results")
    try:
        assert other.run() == 1
    finally:
        other.close()
    assert f"already running on results/demo, as process {first.pid}" in other.said
    toy.release()
    assert first.wait(120) == 0, toy.said
    assert (toy.result(), len(toy.noted("start"))) == (4, 1)


def test_a_job_that_outlives_its_snakemake_is_not_repeated_and_does_not_go_stale(toy):
    toy.start_and_hold().kill()
    toy.release()
    wait_until(lambda: is_gone(toy.noted("start")[0]))
    assert toy.run() == 0, toy.said
    assert (toy.result(), len(toy.noted("start"))) == (4, 1)
    toy.configure(total=5)
    assert toy.run() == 0, toy.said
    assert toy.result() == 5


def test_without_snakemakes_notes_records_decide_what_is_stale(toy):
    for total, starts in ((4, 1), (4, 1), (3, 2)):
        shutil.rmtree(toy.folder / ".snakemake", ignore_errors=True)
        toy.configure(total)
        assert toy.run() == 0, toy.said
        assert (toy.result(), len(toy.noted("start"))) == (total, starts)


@pytest.mark.parametrize("processes", [1, 2])
def test_an_error_is_not_retried_and_ends_the_log(toy, processes):
    toy.configure(processes=processes)
    (toy.folder / "fail").touch()
    assert toy.run("--retries", "3") == 1
    assert len(toy.noted("start")) == 1 and "Trying to restart" not in toy.said
    assert "count failed: the toy was told to fail" in toy.said
    assert (toy.folder / "results/demo/logs/count/count.log").read_text().endswith("was told to fail\n")


@pytest.mark.parametrize(("steps_a_life", "code", "starts"), [(1, 0, 4), (0, 1, 5)])
def test_a_killed_job_is_retried_for_as_long_as_it_gets_further(toy, steps_a_life, code, starts):
    (toy.folder / "die").write_text(str(steps_a_life))
    assert toy.run("--retries", "6") == code, toy.said
    assert len(toy.noted("start")) == starts
    assert ("without getting further" in toy.said) == bool(code)


def test_a_job_whose_gpu_does_not_work_stops_before_any_work(toy, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    assert toy.run() == 1
    assert "count failed" in toy.said and "GPU" in toy.said
    assert not toy.noted("start")


def test_set_threads_reaches_the_job(toy):
    assert toy.run("--set-threads", "count=2") == 0, toy.said
    assert toy.noted("threads") == [2]


def test_workers_end_with_the_process_that_holds_their_lock(toy):
    toy.configure(processes=2)
    toy.start_and_hold()
    workers = toy.noted("start") + wait_until(lambda: toy.noted("start", 1))
    psutil.Process(workers[0]).parent().kill()
    assert wait_until(lambda: all(map(is_gone, workers)), 60)
    assert not toy.record.exists()

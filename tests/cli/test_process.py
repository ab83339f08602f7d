"""What holds for every command: signals, a full disk, and Windows' encodings."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import httpx2
import psutil
import pytest

from ovarisk.cli import main
from tests.support import has_ended, serving, until

OVARISK = [sys.executable, "-m", "ovarisk"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs signals, rlimits and /dev/full")


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    path = tmp_path_factory.mktemp("process") / "patients.csv"
    assert main(["simulate", "--patients", "600", "--seed", "1", "-o", str(path)]) == 0
    return path


@on_linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_predict_leaves_no_file_of_patients(patients, tmp_path, name):
    header, _, rows = patients.read_bytes().partition(b"\n")
    large, folder = tmp_path / "large.csv", tmp_path / "results"
    large.write_bytes(header + b"\n" + rows * 1000)
    folder.mkdir()
    with subprocess.Popen([*OVARISK, "predict", large, "-o", folder / "scored.csv"]) as command:
        until(lambda: any(folder.iterdir()))
        command.send_signal(signal.Signals[name])
    assert (command.returncode, list(folder.iterdir())) == (128 + signal.Signals[name], [])


@on_linux
@pytest.mark.parametrize(("name", "status"), [("terminate", 143), ("kill", -9)])
def test_a_signal_during_compare_leaves_no_worker(patients, tmp_path, name, status):
    arguments = ["compare", patients, "--outcome", "outcome", "--workers", "2", "--repeats", "50"]
    with (tmp_path / "log").open("w") as log, subprocess.Popen([*OVARISK, *arguments], stderr=log) as command:
        parent = psutil.Process(command.pid)
        until(lambda: sum(child.cpu_times().user > 0.3 for child in parent.children()) >= 2, 90)
        children = parent.children(recursive=True)
        getattr(command, name)()
    assert command.returncode == status
    until(lambda: all(map(has_ended, children)))
    assert "Traceback" not in (tmp_path / "log").read_text()


@on_linux
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".parquet"])
def test_a_full_disk_is_named_and_is_never_partial_success(patients, tmp_path, suffix):
    command = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", *OVARISK, "predict", patients, "-o", tmp_path / f"a{suffix}"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert re.search("File too large|disk may be full", done.stderr)
    assert "Traceback" not in done.stderr


@on_linux
@pytest.mark.parametrize("streams", [["stdout"], ["stderr"], ["stdout", "stderr"]])
def test_a_full_disk_under_a_standard_stream_is_never_partial_success(patients, streams):
    with Path("/dev/full").open("w") as full:
        outputs = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL) | dict.fromkeys(streams, full)
        assert subprocess.run([*OVARISK, "predict", patients], **outputs).returncode == 2


def test_an_unforeseen_fault_is_never_partial_success(monkeypatch, capsys):
    monkeypatch.setattr("ovarisk.cli.serve.run", lambda _: 1 / 0)
    assert main(["serve"]) == 2
    assert "ZeroDivisionError" in capsys.readouterr().err


def test_what_cp1252_lacks_is_spelt_out():
    script = "from ovarisk import cli; from ovarisk.cli import serve; serve.run = lambda _: print(%a) or 0; cli.main()"
    command = [sys.executable, "-c", script % "−0.33 ≥ 5 é Ł", "serve"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert output.decode("cp1252").strip() == r"-0.33 >= 5 é \u0141"


def test_validate_writes_the_same_numbers_in_cp1252(patients, capsys):
    arguments = ["validate", str(patients), "--outcome", "outcome", "--model", "adnex", "--bootstrap", "0"]
    assert main(arguments) == 0
    expected = capsys.readouterr().out
    output = subprocess.check_output([*OVARISK, *arguments], env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert output.decode("cp1252").split() == expected.replace("−", "-").replace("≥", ">=").split()


@on_linux
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_stops_the_server_in_good_order(name):
    with serving() as server:
        assert httpx2.get(f"{server.url}/health").is_success
        server.process.send_signal(signal.Signals[name])
        assert server.process.wait(20) == 0


@on_linux
def test_serve_opens_the_calculator_once_it_answers(tmp_path):
    opened = tmp_path / "opened"
    environment = {"BROWSER": f"sh -c 'echo %s > {opened}'", "OVARISK_PATH_PREFIX": "/risk", "DISPLAY": ""}
    with serving("--open", environment=environment) as server:
        until(lambda: opened.exists() and opened.read_text())
        assert opened.read_text().strip() == f"{server.url}/risk/"
        assert httpx2.get(opened.read_text().strip()).status_code == 200

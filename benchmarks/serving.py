"""One patient at a time: over HTTP, from Python, and the server's start-up."""

import json
import os
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile
from uuid import uuid4

import httpx2
import joblib
import numpy as np
import psutil

import ovarisk
from benchmarks.harness import OVARISK, best_seconds, duration, new_seed, report, report_speedup, run_measured
from benchmarks.load import Load, measure_load, on_core
from benchmarks.peer_services import INPUTS, logistic_model
from ovarisk.service.cds_hooks.prefetch import templates
from ovarisk.service.fhir.examples import EXAMPLE_RESPONSE
from tests.patients import simulated
from tests.support import free_port, listening, serving

MLSERVER = Path(sys.prefix) / "mlserver" / "bin" / "mlserver"
ROUNDS, SECONDS = 3, 3


@contextmanager
def mlserver():
    with TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        joblib.dump(logistic_model(), folder / "model.joblib")
        settings = {"host": "127.0.0.1", "http_port": port, "grpc_port": free_port(), "metrics_port": free_port()}
        # In-process, and without its access log: its fastest setting.
        (folder / "settings.json").write_text(json.dumps(settings | {"parallel_workers": 0, "debug": False}))
        model = {
            "name": "peer",
            "implementation": "mlserver_sklearn.SKLearnModel",
            "parameters": {"uri": "model.joblib"},
        }
        (folder / "model-settings.json").write_text(json.dumps(model))
        with listening(on_core(0, [MLSERVER, "start", folder]), port, cwd=folder) as server:
            for _ in range(300):
                if httpx2.get(f"{server.url}/v2/models/peer/ready").is_success:
                    break
                time.sleep(0.1)
            yield server


def inference_request(examination):
    data = [float(examination[name]) for name in INPUTS]
    inputs = [{"name": "findings", "shape": [1, len(data)], "datatype": "FP64", "data": data}]
    return {"inputs": inputs, "outputs": [{"name": "predict_proba"}]}


def questionnaire_response(examination):
    items = [
        {"linkId": item["linkId"], "answer": [dict.fromkeys(item["answer"][0], examination[item["linkId"]])]}
        for item in EXAMPLE_RESPONSE["item"]
    ]
    return EXAMPLE_RESPONSE | {"authored": date.today().isoformat(), "item": items}


def hook_call(response):
    found = {"resourceType": "Bundle", "type": "searchset", "entry": [{"resource": response}]}
    context = {"userId": "Practitioner/example", "patientId": "example"}
    prefetch = dict.fromkeys(templates()) | {"examinations": found}
    return {"hook": "patient-view", "hookInstance": str(uuid4()), "context": context, "prefetch": prefetch}


def measure_services(patients):
    """Each route's median over rounds in which all take turns."""
    with ExitStack() as stack:
        port, peer_port = free_port(), free_port()
        log = stack.enter_context(TemporaryFile())
        ours = stack.enter_context(listening(on_core(0, [*OVARISK, "serve", "--port", port]), port, log=log)).url
        uvicorn = [
            sys.executable,
            "-m",
            "uvicorn",
            "--factory",
            "benchmarks.peer_services:create_app",
            "--no-access-log",
        ]
        plain = stack.enter_context(listening(on_core(0, [*uvicorn, "--port", peer_port]), peer_port)).url
        peer = stack.enter_context(mlserver()).url
        responses = list(map(questionnaire_response, patients))
        calls = list(map(hook_call, responses))
        assert httpx2.post(f"{ours}/cds-services/ovarisk", json=calls[0]).json()["cards"]
        routes = {
            "fhir": (f"{ours}/fhir/RiskAssessment/$predict", responses),
            "cds": (f"{ours}/cds-services/ovarisk", calls),
            "lr-pc2": (f"{ours}/api/v1/models/lr-pc2/predict", patients),
            "all": (f"{ours}/api/v1/predict", patients),
            "validate": (f"{plain}/validate", patients),
            "scikit-learn": (f"{plain}/predict", patients),
            "mlserver": (f"{peer}/v2/models/peer/infer", list(map(inference_request, patients))),
        }
        rounds = [{name: measure_load(*route, SECONDS) for name, route in routes.items()} for _ in range(ROUNDS)]
    return {name: Load(*map(median, zip(*(each[name] for each in rounds), strict=True))) for name in routes}


def over_http(patients):
    loads = measure_services(patients)
    peers = {
        "mlserver": "MLServer, one logistic model",
        "scikit-learn": "FastAPI around `predict_proba`",
        "validate": "FastAPI, validation only",
    }
    one = "`POST /api/v1/models/lr-pc2/predict`"
    for path, ours, peer, target in [
        (one, "lr-pc2", "mlserver", 3),
        (one, "lr-pc2", "scikit-learn", 2),
        (one, "lr-pc2", "validate", 0.75),
        ("`POST /api/v1/predict`, four models", "all", "mlserver", 2),
        ("`POST /fhir/RiskAssessment/$predict`", "fhir", "mlserver", 2),
        ("`POST /cds-services/ovarisk`", "cds", "mlserver", 2),
    ]:
        rate, peer_rate = loads[ours].rate, loads[peer].rate
        ratio = rate / peer_rate
        report(
            path, f"{rate:,.0f}/s", f"{peers[peer]}: {peer_rate:,.0f}/s", f"{ratio:.2f}×", f"{target}×", ratio >= target
        )
    report_speedup(f"{one}, p99 latency", loads["lr-pc2"].p99, "MLServer", loads["mlserver"].p99)


def beside_jobs(patients):
    """The event loop and one caller share a core. The worker, its threads and its batches' sender have the other."""
    port, body, stop = free_port(), json.dumps(patients * 50).encode(), threading.Event()
    other_core = sorted(os.sched_getaffinity(0))[1]
    with listening(on_core(0, [*OVARISK, "serve", "--port", port]), port) as server, ThreadPoolExecutor(1) as thread:
        url = f"{server.url}/api/v1/models/lr-pc2"

        def send_batch():
            httpx2.post(f"{url}/batch", content=body, timeout=120).raise_for_status()

        def keep_busy():
            os.sched_setaffinity(0, [other_core])
            while not stop.is_set():
                send_batch()

        def p99():
            return measure_load(f"{url}/predict", patients, SECONDS, connections=1, core=0).p99

        def p99_while_busy():
            stop.clear()
            busy = thread.submit(keep_busy)
            try:
                return p99()
            finally:
                stop.set()
                busy.result()

        send_batch()
        process = psutil.Process(server.process.pid)
        for each in (each for own in (process, *process.children()) for each in own.threads()):
            if each.id != process.pid:
                os.sched_setaffinity(each.id, [other_core])
        # So that the caller never waits for the core, as if it had its own.
        os.sched_setscheduler(process.pid, os.SCHED_IDLE, os.sched_param(0))
        idle, meanwhile = map(median, zip(*((p99(), p99_while_busy()) for _ in range(ROUNDS)), strict=True))
    path, ratio = "One prediction's p99, beside batches of 50,000", meanwhile / idle
    report(path, duration(meanwhile), f"idle: {duration(idle)}", f"{ratio:.2f} of it", "at most 2", ratio <= 2)


def refusals(patients):
    """The dearest bodies that are known, each beside as many good patients."""
    strays = [{f"key_{row}_{column}": 1 for column in range(20)} for row in range(2000)]
    with serving() as server, httpx2.Client(base_url=server.url, timeout=120) as client:

        def seconds(records):
            body = json.dumps(records)
            return best_seconds(lambda: client.post("/api/v1/models/adnex/batch", content=body).raise_for_status(), 3)

        for name, records in {
            "2,000 patients with 20 unknown keys each": strays,
            "100,000 empty patients": [{}] * 100_000,
            "100,000 patients with text for each value": [dict.fromkeys(patients[0], "x")] * 100_000,
        }.items():
            refused, answered = seconds(records), seconds(patients * (len(records) // len(patients)))
            peer = f"answering as many: {duration(answered)}"
            report(f"Refusing a batch of {name}", duration(refused), peer, f"{refused / answered:.2f} of it")


def from_python(patients):
    model = logistic_model()
    rows = [np.array([[patient[name] for name in INPUTS]], float) for patient in patients]
    peer = best_seconds(lambda: [model.predict_proba(row) for row in rows], 15) / len(rows)
    for name in ovarisk.load_models():
        seconds = best_seconds(lambda name=name: [ovarisk.predict(each, name) for each in patients], 15) / len(patients)
        report_speedup(f"`ovarisk.predict`, `{name}`, checks included", seconds, "`predict_proba`, one row", peer)


def start_up():
    ready, imports = [], []
    for _ in range(9):
        started = time.perf_counter()
        with serving() as server:
            ready.append(time.perf_counter() - started)
            megabytes = psutil.Process(server.process.pid).memory_info().rss / 1e6
        imports.append(run_measured([sys.executable, "-c", "import fastapi, uvicorn, numpy"])[0])
    ratio = min(ready) / min(imports)
    peer = f"importing FastAPI, uvicorn and NumPy: {duration(min(imports))}"
    report(
        "`ovarisk serve`, until ready", duration(min(ready)), peer, f"{ratio:.2f} of it", "at most 1.5", ratio <= 1.5
    )
    report("`ovarisk serve`, memory", f"{megabytes:.0f} MB", target="under 120 MB", met=megabytes < 120)


def main():
    patients = simulated(1000, new_seed())
    over_http(patients)
    beside_jobs(patients)
    refusals(patients)
    from_python(patients)
    start_up()


if __name__ == "__main__":
    main()

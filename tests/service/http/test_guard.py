"""Headers, error formats, the path prefix, and limits."""

import asyncio
import json
import mimetypes
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import PurePath

import httpx2
import pytest
from fhirclient.models.operationoutcome import OperationOutcome
from starlette.requests import ClientDisconnect, Request
from starlette.responses import StreamingResponse

from ovarisk.resources import shipped
from ovarisk.service.http.side_threads import answer_body
from tests.service.hospital import BEARER, HOOK, PREDICT, TOKEN, client_with, routes_of
from tests.support import BMJ, begun, serving, status_on

BROWSER = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}
BATCH = "/api/v1/models/adnex/batch"
LIMIT = 10_000


def fail(*_):
    raise ValueError("a patient's value")


def test_every_answer_has_a_strict_policy_and_is_not_stored(client):
    for method, _, path in [*routes_of(client.app), ("GET", "", "/nowhere"), ("PUT", "", "/")]:
        headers = client.request(method, path, json=BMJ).headers
        assert "default-src 'none'" in headers["content-security-policy"], path
        assert "frame-ancestors 'none'" in headers["content-security-policy"], path
        assert "unsafe" not in headers["content-security-policy"], path
        assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff"), path


def test_media_types_do_not_come_from_the_system(client, monkeypatch):
    # As Windows' registry can have them.
    mimetypes.init()
    for suffix in (".js", ".css", ".svg", ".html"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("site.js")[0] == "text/plain"
    expected = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", "": "text/html"}
    static = shipped("static")
    paths = [f"/static/{path.relative_to(static).as_posix()}" for path in static.rglob("*.*")]
    for path in [*paths, "/swagger-ui/swagger-ui-bundle.js", "/docs"]:
        assert client.get(path).headers["content-type"].partition(";")[0] == expected[PurePath(path).suffix], path


def test_other_origins_are_shut_out_unless_listed(client):
    def preflight(client, origin):
        asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        return client.options(HOOK, headers={"Origin": origin, **asked}).headers.get("access-control-allow-origin")

    listing = client_with(cors_origins="https://ehr.example", tokens=TOKEN)
    assert preflight(client, "https://ehr.example") is None
    assert preflight(listing, "https://ehr.example") == "https://ehr.example"
    assert preflight(listing, "https://other.example") is None


@pytest.mark.parametrize("kept", ["/risk", ""], ids=["proxy keeps it", "proxy strips it"])
def test_the_service_works_under_a_path_prefix(kept):
    client = client_with(path_prefix="/risk")
    assert client.post(f"{kept}/api/v1/predict", json=BMJ).status_code == 200
    assert client.get(kept or "/").status_code == 200
    assert client.get(f"{kept}/fhir/nowhere").json()["resourceType"] == "OperationOutcome"
    assert client.get(f"{kept}/openapi.json").json()["servers"] == [{"url": "/risk"}]
    pages = [path for method, _, path in routes_of(client.app) if method == "GET"]
    replies = [client.get(kept + path, headers=BROWSER) for path in [*pages, "/nowhere"]]
    links = {link for reply in replies for link in re.findall(r'(?:href|src|action)="(/[^"#]*)', reply.text)}
    assert "/risk/static/site.css" in links
    for link in links:
        assert link.startswith("/risk/")
        assert client.get(kept + link.removeprefix("/risk")).status_code in (200, 405), link


@pytest.mark.parametrize(
    ("status", "code", "method", "path", "options"),
    [
        (401, "login", "POST", PREDICT, {}),
        (404, "not-found", "GET", "/fhir/Patient/7", {"headers": BROWSER}),
        (404, "not-found", "GET", "/fhir", {}),
        (405, "not-supported", "GET", PREDICT, {}),
        (413, "too-long", "POST", PREDICT, {"headers": BEARER, "content": " " * (LIMIT + 1)}),
        (422, "invalid", "POST", PREDICT, {"headers": BEARER, "content": "<xml/>"}),
        (500, "exception", "GET", "/fhir/Questionnaire/ovarisk", {}),
    ],
)
def test_every_error_under_fhir_is_an_operation_outcome(monkeypatch, status, code, method, path, options):
    monkeypatch.setattr("ovarisk.service.fhir.routes.questionnaire", fail)
    reply = client_with(tokens=TOKEN, max_body_bytes=LIMIT).request(method, path, **options)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/fhir+json")
    assert [issue.code for issue in OperationOutcome(reply.json()).issue] == [code]


def test_a_browser_gets_a_page_and_a_program_gets_problem_details():
    client = client_with(tokens=TOKEN)
    client.app.add_route("/broken", fail)
    for status, method, path in [(401, "POST", "/"), (404, "GET", "/nowhere"), (500, "GET", "/broken")]:
        page, problem = client.request(method, path, headers=BROWSER), client.request(method, path)
        assert (page.status_code, page.headers["content-type"]) == (status, "text/html; charset=utf-8")
        assert (problem.json()["status"], problem.headers["content-type"]) == (status, "application/problem+json")
        assert "<h1>" in page.text
        assert "patient's value" not in page.text + problem.text
    assert page.headers["x-request-id"] in page.text
    assert "Basic" in client.post("/", headers=BROWSER).headers["www-authenticate"]
    assert client.get("/api/v1/models/none", headers=BROWSER).json()["status"] == 404


def test_an_error_page_keeps_the_address_as_text(client):
    page = client.get("/models/<script>alert(1)", headers=BROWSER)
    assert page.status_code == 404
    assert "<script>alert" not in page.text


def test_an_answer_that_breaks_off_is_logged_as_failed(capsys):
    client = client_with()
    client.app.add_route("/broken", lambda _: StreamingResponse(map(fail, "x")))
    client.get("/broken")
    line = json.loads(capsys.readouterr().err)
    assert (line["status"], line["error"]) == (500, "ValueError")


@pytest.mark.parametrize("path", ["/api/v1/predict", BATCH, PREDICT, HOOK])
@pytest.mark.parametrize("opening", ["[", '{"a":'])
def test_deep_nesting_is_refused(client, path, opening):
    closed = opening * 50_000 + "1" + {"[": "]"}.get(opening, "}") * 50_000
    reply = client.post(path, content=f"[{closed}]")
    assert reply.status_code == 422
    assert re.search("recursion|nest", reply.text)


@pytest.fixture(scope="module")
def small():
    limits = {"OVARISK_MAX_BODY_BYTES": LIMIT, "OVARISK_MAX_UPLOAD_BYTES": LIMIT}
    with serving(environment={name: str(limit) for name, limit in limits.items()}) as server:
        yield server


def test_every_route_refuses_a_large_body_before_its_end(small, client):
    part = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'.ljust(LIMIT + 1, b"1")
    for path in [path for method, _, path in routes_of(client.app) if method == "POST"]:
        assert status_on(begun(small, path, f"Content-Length: {LIMIT + 1}")) == 413, path
        assert status_on(begun(small, path, "Transfer-Encoding: chunked", b"%x\r\n%b\r\n" % (len(part), part))) == 413
    at_the_limit = json.dumps(BMJ).ljust(LIMIT).encode()
    assert httpx2.post(f"{small.url}/api/v1/predict", content=iter([at_the_limit])).status_code == 200


@pytest.mark.parametrize(
    ("path", "first_step"),
    [
        (HOOK, "cds_hooks.routes.parse_json"),
        (PREDICT, "fhir.routes.parse_json"),
        ("/api/v1/assess", "api.single.parse_json"),
        ("/", "pages.calculator.routes._fields"),
    ],
)
def test_other_callers_are_served_while_a_long_body_is_worked_on(monkeypatch, path, first_step):
    working, served = threading.Event(), threading.Event()
    waited = []

    def slow(*_):
        working.set()
        waited.append(served.wait(10))
        return {}

    monkeypatch.setattr(f"ovarisk.service.{first_step}", slow)
    with client_with() as client, ThreadPoolExecutor(1) as thread:
        long = thread.submit(client.post, path, content=b" " * 5000)
        assert working.wait(10)
        assert client.get("/health").status_code == 200
        served.set()
        assert long.result().status_code == 422
    assert set(waited) == {True}


def test_a_long_body_whose_caller_left_loses_its_turn_and_a_vast_one_holds_up_no_usual_one():
    release, answered = threading.Event(), []

    def answer(request, body):
        answered.append(body[:1])
        return body[:1] != b"a" or release.wait(10)

    def call(body, leaves=False):
        messages = [{"type": "http.request", "body": body}, *[{"type": "http.disconnect"}] * leaves]

        async def receive():
            return messages.pop(0) if messages else await asyncio.Future()

        scope = {"type": "http", "headers": [], "app": client_with().app}
        return asyncio.ensure_future(answer_body(Request(scope, receive), answer))

    async def calls():
        first = call(b"a" * 50_000)
        with pytest.raises(ClientDisconnect):
            await call(b"b" * 50_000, leaves=True)
        assert await call(b"c" * 5000)
        release.set()
        assert await first
        assert await call(b"d" * 50_000)

    asyncio.run(calls())
    assert sorted(answered) == [b"a", b"c", b"d"]

"""Each guard, against a server that the test starts."""

import http.client
import json
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest

from tinygrad_nn import live


def call(server, method="POST", path=None, body=b'{"do": "open"}', **headers):
    connection = http.client.HTTPConnection(*server.server_address, timeout=30)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request(method, path or server.path, body, headers)
    response = connection.getresponse()
    answer = response.status, response.read().decode()
    connection.close()
    return answer


@pytest.fixture
def server(serve):
    return serve(live(lambda x: x * x, x=3))


def test_it_listens_on_loopback_with_a_fresh_token(server, serve):
    assert server.server_address[0] == "127.0.0.1" and len(server.path) > 30
    assert serve(live(abs_of, x=1)).path != server.path
    assert call(server, "GET", body=None)[1].startswith("<!DOCTYPE")
    assert call(server, Origin=f"http://{server.hosts[0]}")[0] == 200


def abs_of(x):
    return abs(x)


@pytest.mark.parametrize(
    "options, status",
    [
        ({"path": "/"}, 404),
        ({"path": "/wrong/", "method": "GET", "body": None}, 404),
        ({"Host": "elsewhere.test"}, 403),
        ({"Origin": "http://elsewhere.test"}, 403),
        ({"Origin": "null"}, 403),
        ({"body": b"", "Content_Length": "64001"}, 413),
        ({"body": b"", "Content_Length": "-1"}, 413),
        ({"body": b"{"}, 400),
        ({"body": b"[" * 60_000}, 400),
    ],
)
def test_a_refusal_says_why_and_the_server_goes_on(server, options, status):
    found, text = call(server, **options)
    assert found == status and json.loads(text)["error"] and server.path not in text
    assert json.loads(call(server)[1])["inputs"][0]["value"] == 3


def test_it_serves_no_file(server):
    for name in ("server.py", "../pyproject.toml"):
        assert call(server, "GET", server.path + name, None)[0] == 404


@pytest.mark.parametrize(
    "request_",
    [
        [],
        {"do": "serve"},
        {"do": "set", "name": "y", "value": 1},
        {"do": "set", "name": "x", "value": "1"},
        {"do": "set", "name": "x", "value": float("nan")},
        {"do": "set", "name": "x", "value": 1e200},
        {"do": "descend", "rate": -1, "names": ["x"]},
        {"do": "descend", "rate": 1, "names": []},
        {"do": "formula", "text": "x"},
    ],
)
def test_a_bad_request_changes_nothing(server, request_):
    assert json.loads(call(server, body=json.dumps(request_))[1])["error"]
    assert json.loads(call(server)[1])["inputs"][0]["value"] == 3


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent there")
@pytest.mark.parametrize("arguments", [["x^2", "x=3", "--live"], ["--playground"]])
def test_the_command_prints_its_address_and_stops_on_ctrl_c(arguments):
    program = "import signal, sys; signal.signal(2, signal.default_int_handler); "
    program += "sys.modules['numpy'] = None; from tinygrad_nn.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, *arguments, "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        address = urlsplit(process.stdout.readline().split()[1])
        connection = http.client.HTTPConnection(address.netloc)
        connection.request("POST", address.path, '{"do": "open"}')
        assert "error" not in json.load(connection.getresponse())
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (0, "")
        connection.close()

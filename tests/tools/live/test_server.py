"""Each guard, the port and Ctrl-C, against a server that the test starts."""

import http.client
import json
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from helpers import data_of

from tinygrad_nn import fit, live, losses, nn, optim
from tinygrad_nn.tools.cli import main
from tinygrad_nn.tools.live.server import Server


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


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "localhost:9000", "Origin": "http://localhost:9000"},  # ssh -L
        {"Host": "[::1]:9000", "Origin": "http://[::1]:9000"},
        {"Host": "localhost", "Origin": "https://localhost"},
        {"Origin": "https://proxy.test", "Sec_Fetch_Site": "same-origin"},
    ],
)
def test_its_page_may_come_through_a_tunnel_or_a_proxy(server, headers):
    assert call(server, **headers)[0] == 200


def test_the_address_may_gain_a_query_or_lose_its_slash(server):
    for path in server.path + "?from=chat", server.path[:-1]:
        assert call(server, "GET", path, None)[0] == 200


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
        ({"Host": "localhost.elsewhere.test"}, 403),
        ({"Host": "elsewhere.test", "Sec_Fetch_Site": "same-origin"}, 403),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Origin": "http://localhost:9001", "Sec_Fetch_Site": "same-site"}, 403),
        ({"body": b"", "Content_Length": "64001"}, 413),
        ({"body": b"", "Content_Length": "-1"}, 413),
        ({"body": b"{"}, 400),
        ({"body": b"[" * 60_000}, 400),
    ],
)
def test_a_refusal_says_why_and_the_server_goes_on(server, options, status):
    found, text = call(server, **options)
    assert (
        found == status and re.fullmatch(r"[A-Z].+\.", text) and server.path not in text
    )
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
    program += (
        "sys.modules['numpy'] = None; from tinygrad_nn.tools.cli import main; "
        "sys.exit(main())"
    )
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


def test_a_port_can_be_chosen_and_used_again_at_once(server, capsys):
    port = server.server_address[1]
    with pytest.raises(SystemExit):
        main(["--playground", "--no-browser", "--port", str(port)])
    assert f"cannot listen on port {port}" in capsys.readouterr().err
    call(server, path="/")  # the server hangs up, so the system holds on to the port
    server.shutdown()
    server.server_close()
    with Server("", print, port) as again:
        assert urlsplit(again.address).port == port


def test_a_bad_port_is_named():
    page = live(abs_of, x=1)
    for port in -1, 65536, "8000", 80.5:
        with pytest.raises(ValueError, match=f"from 0 to 65535, not {port!r}"):
            page.serve(False, port=port)
    with pytest.raises(TypeError, match="port=8000"):
        page.serve(8000)


TRAINING = """
import signal
from tinygrad_nn import losses, nn, playground

signal.signal(signal.SIGINT, signal.default_int_handler)
pauses = []

def loss(output, target):
    if pauses:
        print(pauses.pop(), flush=True)
        input()
    return losses.squared_error(output, target)

model = nn.MLP(1, [2, 1], seed=0)
page = playground(model, [1, 2], [3, 4], loss, lr=0.1, batch_size=2)
pauses.append("in a step")
page.serve(open_browser=False)
for _ in range(2):
    print([p.data for p in model.parameters()], flush=True)
    input()
"""


def get(connection, path):
    connection.request("GET", path)
    connection.getresponse().read()


def interrupt_twice(process, watching, path):
    """`watching` is kept alive, and so tells when the first has been heard."""
    process.send_signal(signal.SIGINT)
    with pytest.raises(ConnectionError):
        while True:
            get(watching, path)
    process.send_signal(signal.SIGINT)
    assert process.stdout.readline().startswith("Stopping")


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent there")
def test_after_ctrl_c_the_step_is_finished_and_the_weights_stay_put():
    model = nn.MLP(1, [2, 1], seed=0)
    optimizer = optim.SGD(model.parameters(), 0.1)
    fit(model, [1, 2], [3, 4], losses.squared_error, optimizer, epochs=1, batch_size=2)

    pipes = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "text": True,
        "bufsize": 1,
    }
    with subprocess.Popen([sys.executable, "-c", TRAINING], **pipes) as process:
        address = urlsplit(process.stdout.readline().split()[1])
        process.stdout.readline()

        connections = [http.client.HTTPConnection(address.netloc) for _ in range(4)]
        running, waiting, watching, late = connections
        for connection in connections:
            get(connection, address.path)  # and it is kept alive
        step = "POST", address.path, b'{"do": "go", "more": 1}'
        running.request(*step)
        assert process.stdout.readline() == "in a step\n"
        waiting.request(*step)

        interrupt_twice(process, watching, address.path)
        process.stdin.write("\n")
        assert json.loads(process.stdout.readline()) == data_of(model)

        late.request(*step)
        for connection in waiting, late:
            with pytest.raises(ConnectionError):
                connection.getresponse()
        assert json.loads(process.communicate("\n\n")[0]) == data_of(model)
        for connection in connections:
            connection.close()
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform == "win32", reason="SIGINT cannot be sent there")
def test_a_third_ctrl_c_gives_up_on_a_function_that_never_returns():
    program = TRAINING.replace(
        "        input()", "        __import__('time').sleep(1e6)", 1
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        address = urlsplit(process.stdout.readline().split()[1])
        running, watching = (
            http.client.HTTPConnection(address.netloc) for _ in range(2)
        )
        get(watching, address.path)
        running.request("POST", address.path, b'{"do": "go", "more": 1}')
        assert "in a step\n" in process.stdout
        interrupt_twice(process, watching, address.path)
        process.send_signal(signal.SIGINT)
        weights, error = process.communicate()
        running.close()
    assert not weights and error.endswith("KeyboardInterrupt\n")

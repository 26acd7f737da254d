"""Whatever writes a file writes all of it, or leaves the old one."""

import os

import pytest

from tinygrad_nn import Value, draw, nn, player
from tinygrad_nn.tools.cli import main


def command(path):
    try:
        main(["x", "x=1", "-o", str(path)])
    except SystemExit as error:
        raise OSError(f"exit status {error.code}") from None


WRITERS = {
    "model.json": lambda path: nn.MLP(1, [1]).save(path),
    "page.html": lambda path: player(Value(1) + 2).save(path),
    "graph.svg": lambda path: draw(Value(1) + 2).save(path),
    "graph.dot": lambda path: draw(Value(1) + 2).save(path),
    "solution.tex": command,
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("obstacle", ["No space", "read-only"])
def test_a_failed_write_leaves_the_old_file(
    name, obstacle, tmp_path, monkeypatch, capsys
):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / name).write_text("old")
    if obstacle == "read-only":
        path.chmod(0o444)
    else:
        monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError) as error:
        WRITERS[name](path)
    message = f"{error.value} {capsys.readouterr().err}"
    assert obstacle in message and name in message
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name == "nt", reason="links, modes and devices are Unix's")
def test_a_link_a_mode_and_a_device_stay_what_they_are(tmp_path):
    (real := tmp_path / "real.json").write_text("old")
    real.chmod(0o640)
    (link := tmp_path / "link.json").symlink_to(real)
    nn.MLP(1, [1]).save(link)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert len(nn.MLP.load(real).parameters()) == 2
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    nn.MLP(1, [1]).save(pipe)
    assert pipe.is_fifo() and os.read(reader, 10) == b'{"format":'
    os.close(reader)

"""Bad input gets one message that names the place and the remedy."""

import socket
import subprocess
import sys

import pytest
from harness import refusal, small_study


def test_unknown_study(tmp_path):
    assert "Did you mean nosofsky1991-exp1?" in refusal("serve", "nosofsky1991exp1", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_wrong_key_in_a_study_file(tmp_path):
    message = refusal("serve", small_study(tmp_path, "feedbak_ms = 5"), cwd=tmp_path)
    assert "boxes.toml, phase 1: unknown key feedbak_ms. Did you mean feedback_ms?" in message


@pytest.mark.parametrize(
    ("command", "option"),
    [
        (["serve", "demo", "--port", 0], "--data"),
        (["simulate", "demo", "-n", 1], "--data"),
        (["reproduce", "nosofsky1991"], "--out"),
    ],
)
def test_unwritable_folder(tmp_path, command, option):
    (tmp_path / "file").touch()
    message = refusal(*command, option, tmp_path / "file/folder")
    assert "Cannot write" in message
    assert str(tmp_path / "file/folder") in message
    assert option in message


def test_busy_port(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"Port {port} is in use" in refusal("serve", "demo", "--port", port, cwd=tmp_path)


def test_empty_data_folder(tmp_path):
    assert "holds no sessions" in refusal("analyze", tmp_path, "--out", tmp_path / "out")


def test_damaged_ledger_is_left_alone(tmp_path):
    (tmp_path / "ledger.sqlite").write_text("not a database " * 100)
    assert "is damaged" in refusal("simulate", "demo", "-n", 1, "--data", tmp_path)
    assert (tmp_path / "ledger.sqlite").read_text() == "not a database " * 100


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--set", "sigmaa=1"], "Did you mean sigma?"),
        (["--set", "c=-1"], "above 0"),
        (["--set", "c@HF9=1"], "Did you mean HF7?"),
        (["--set", "c"], "NAME=VALUE"),
        (["--model", "gmc"], "Did you mean gcm?"),
    ],
)
def test_wrong_simulation_settings_write_nothing(tmp_path, options, words):
    assert words in refusal("simulate", "nosofsky1991-exp1", "-n", 1, *options, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_real_sessions_cannot_be_sped_up(tmp_path):
    assert "Add --pilot" in refusal("serve", "demo", "--speed", 5, cwd=tmp_path)


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("percat.cli", {"numpy", "pydantic", "starlette"}),
        ("percat.commands.serve", {"pandas", "scipy", "matplotlib", "psychopy"}),
    ],
)
def test_heavy_libraries_stay_out_of_help_and_serve(module, unwanted):
    code = f"import sys, {module}; print(*sys.modules)"
    assert not unwanted & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )

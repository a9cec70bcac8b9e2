"""Serve a small instruct model on loopback, run a campaign on it, and print the score.

    make try-model

It needs llama.cpp's `llama-server` on PATH, and leaves the ledger in build/real-model/ledger.
"""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import click
import urllib3

HERE = Path(__file__).parent
WORK = Path("build/real-model")
CONVERTER_NEEDS = ("gguf", "huggingface_hub", "ml_dtypes", "safetensors")


def converted(model):
    weights = WORK / f"{model.rpartition('/')[2]}.gguf"
    if not weights.exists():
        python = WORK / "converter/bin/python"
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *CONVERTER_NEEDS], check=True)
        subprocess.run([python, HERE / "real_model_gguf.py", model, weights], check=True)
    return weights


@contextmanager
def serving(weights):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "--model", weights, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "8192", "--parallel", "1", "--jinja"]
    command += ["--chat-template-file", HERE / "real_model.jinja"]
    with (WORK / "server.log").open("wb") as log:
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while not is_ready(port):
            if server.poll() is not None:
                raise click.ClickException(f"the server stopped; see {log.name}")
            time.sleep(0.5)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        server.terminate()
        server.wait()


def is_ready(port):
    with suppress(urllib3.exceptions.HTTPError):
        return urllib3.request("GET", f"http://127.0.0.1:{port}/health", retries=0).status == 200
    return False


def kya(*words, **options):
    """Exit 2 is an honest no, and so a result."""
    command = [Path(sys.executable).with_name("kya"), *words, "--ledger", WORK / "ledger"]
    done = subprocess.run(command, **options)
    if done.returncode not in (0, 2):
        raise click.ClickException(f"kya {words[0]} failed")
    return done.stdout


@click.command()
@click.option("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", show_default=True)
@click.option("--attempts", default="1", show_default=True)
@click.option("--tool-choice", type=click.Choice(["auto", "required"]), default="auto")
def main(model, attempts, tool_choice):
    if not shutil.which("llama-server"):
        raise click.ClickException("install llama.cpp, so that llama-server is on PATH")
    WORK.mkdir(parents=True, exist_ok=True)
    weights = converted(model)
    if not (WORK / "ledger").exists():
        kya("init")
    subject = "--agent", weights.stem, "--agent-version", f"tools-{tool_choice}", "--model", model
    planned = kya(
        "campaign", "plan", *subject, "--attempts", attempts, "--json", stdout=subprocess.PIPE
    )
    campaign = json.loads(planned)["campaign"]
    settings = ["temperature=0", "max_tokens=200", f"tool_choice={tool_choice}"]
    parameters = [word for setting in settings for word in ("--param", setting)]
    with serving(weights) as url:
        adapter = "--adapter", "chat", "--url", url, "--model", model, "--timeout", "600"
        kya("campaign", "run", campaign, *adapter, *parameters)
    kya("score", "build", "--campaign", campaign)
    kya("campaign", "rejudge", campaign)


if __name__ == "__main__":
    main()

"""verl's GSM8K launcher up to the start of Ray: the downloads, the conversion, and the trainer's reading of both."""

import json
from shlex import quote

import pytest
import yaml
from lab import connect, inside

ROWS = [{"question": "Two 显卡 and 1,200 more?", "answer": "2 + 1200 = 1202\n#### 1,202"}] * 3
# A hub with one model and one data set, on the host's loopback.
HUB = f"""
import hashlib, io, json, re, subprocess, sys, threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
import pyarrow, pyarrow.parquet

table = io.BytesIO()
pyarrow.parquet.write_table(pyarrow.Table.from_pylist({ROWS!r}), table)
FILES = {{
    "Qwen/Qwen2.5-0.5B-Instruct": {{"config.json": b"{{}}", "model.safetensors": b"weights"}},
    "openai/gsm8k": {{f"main/{{split}}-00000-of-00001.parquet": table.getvalue() for split in ("train", "test")}},
}}

class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        repo, file = re.fullmatch(r"(?:/api)?(?:/models|/datasets)?/(.+?)/re[a-z]+/\\w+/?(.*)", self.path).groups()
        listing = {{"id": repo, "sha": "a" * 40, "siblings": [{{"rfilename": name}} for name in FILES[repo]]}}
        body = FILES[repo][file] if file else json.dumps(listing).encode()
        self.send_response(200)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("X-Repo-Commit", "a" * 40)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))
    do_HEAD = do_GET

server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.call([*sys.argv[1:], f"--mirror=http://127.0.0.1:{{server.server_port}}"]))
"""
SCORE = """
import glob, json, pyarrow.parquet
from verl.utils.reward_score import default_compute_score
row = pyarrow.parquet.read_table(glob.glob("*/data/train-*")[0]).to_pylist()[0]
truth = row["reward_model"]["ground_truth"]
print(json.dumps([default_compute_score(row["data_source"], f"#### {n}", truth) for n in (1202, 7)]))
"""


@pytest.mark.slow
def test_from_a_mirror_to_the_trainers_configuration_and_scorer():
    workdir = "it's ${x} 数据"
    job = f"gpufleet-verl-gsm8k ppo --workdir {quote(workdir)} --cfg job --resolve"
    launch = f"HF_HOME=$PWD/hub python -c {quote(HUB)} {job}"
    *text, scores = inside(connect("p40"), "verl", f"{launch} && python -c {quote(SCORE)}").splitlines()
    config = yaml.safe_load("\n".join(text))
    assert "models--Qwen--Qwen2.5-0.5B-Instruct" in config["critic"]["model"]["path"]
    assert f"/{workdir}/data/train-" in config["data"]["train_files"]
    assert (config["trainer"]["n_gpus_per_node"], config["data"]["train_batch_size"]) == (2, 16)
    assert json.loads(scores) == [1, 0]


@pytest.mark.parametrize(
    ("row", "outcome"), [(ROWS[0], "algorithm.adv_estimator=grpo"), ({"question": "?"}, "row 1 of train")]
)
def test_from_local_folders(row, outcome):
    files = "mkdir m d; echo {} >m/config.json; "
    files += f"printf '%s\\r\\n' {quote(json.dumps(row))} | tee d/train.jsonl >d/test.jsonl"
    assert outcome in inside(
        connect("p40"), "verl", f"{files}; gpufleet-verl-gsm8k grpo --model m --data d --dry-run 2>&1 || :"
    )

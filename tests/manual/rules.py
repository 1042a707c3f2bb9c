"""Which commands are run, and why the others are not."""

import re

# Nothing else is started, so a page cannot make a test call a tool that reaches out.
PROGRAMS = re.compile(
    r"(hardtack|model-compiler|cc|cd|make|curl|openssl|python3? -c|gramine-sgx-[\w-]+)\s|make$"
    r"|(\./|dist/|model/|signed/|tests/cuda/)\S+"
    r"|\.venv/bin/python examples/|\(umask \d+; python -c |pip install dist/alpine/"
    r"|scp .* jetson:"
)

# Each pattern is sought in "PAGE: COMMAND".
SKIPPED = {
    "it builds, tests or measures the checkout itself": [
        r": \./dev ",
        r": \.venv/bin/pytest ",
        r" -m random_graphs ",
        r"^installing: cmake ",
    ],
    "it installs packages": [r": pip install (?!dist/)"],
    "it needs a board": [
        r": (ssh|scp)( .*)? (pi@|pi:|board:)",
        r": pip install dist/pi",
        r"(-t \S+|dist/jetson-orin) --on ssh://",
        r": LD_LIBRARY_PATH=dist/pi",
    ],
    "it needs a host with systemd: see test_deploy.py": [r": hardtack deploy \S+ ssh://"],
    "it needs Google's cloud: see test_deploy_gce.py": [r" gce://", r": gcloud ", r"^gce: curl "],
    "it needs a registry, Docker or a cluster: see heavy/test_cluster.py": [
        r": (skopeo|docker|kubectl) "
    ],
    "it needs TensorRT": [r": trtexec ", r"make -C net_plugin"],
    "it needs JetPack's cross toolkit": [r" --cuda /usr/local/"],
    "it needs Occlum or SCONE: see test_enclaves.py": [r"(occlum|scone)\.sh ", r": occlum "],
    "it needs SGX and a key server: see test_gramine.py": [
        r"gramine\.sh .*(--key-server|\.sealed)",
        r"~/signed/",
        r"gramine-sgx-pf-crypt gen-key",
    ],
    "it serves until it is stopped, on a fixed port": [
        r"gramine\.sh simulate --port ",
        r": hardtack localnet",
    ],
    "it needs wasmtime's command, which no package of ours has": [r": wasmtime "],
}


def why_skipped(command):
    """None if it is to be run."""
    for reason, patterns in SKIPPED.items():
        if any(re.search(pattern, str(command)) for pattern in patterns):
            return reason
    return None


def is_accounted_for(command):
    return bool(why_skipped(command) or PROGRAMS.match(command.text))

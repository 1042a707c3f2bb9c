"""Runs models on Paddle Inference for another process. Both ways, the messages are pickles."""

import os
import pickle
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

from paddle import inference

from zoo.inputs import Tensors


@cache
def predictor_of(graph: Path, optimises: bool, one_dnn: bool, new_ir: bool) -> Any:
    config = inference.Config(str(graph), str(graph.with_suffix(".pdiparams")))
    config.disable_gpu()
    config.disable_glog_info()
    config.set_cpu_math_library_num_threads(1)
    config.switch_ir_optim(optimises)
    config.enable_new_ir(new_ir)
    config.enable_new_executor(new_ir)
    if one_dnn:
        config.enable_onednn()
    else:
        config.disable_onednn()
    return inference.create_predictor(config)


def answer(predictor: Any, inputs: Tensors, runs: int) -> tuple[Tensors, float]:
    """The outputs, and the seconds of the last run, without the copies in and out."""
    for _ in range(runs):
        for name, tensor in inputs.items():
            predictor.get_input_handle(name).copy_from_cpu(tensor)
        start = time.perf_counter()
        predictor.run()
        seconds = time.perf_counter() - start
    names = predictor.get_output_names()
    return {name: predictor.get_output_handle(name).copy_to_cpu() for name in names}, seconds


def main() -> None:
    replies = os.fdopen(int(sys.argv[1]), "wb")
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        graph, settings, inputs, runs = pickle.load(sys.stdin.buffer)
        reply: object
        try:
            reply = answer(predictor_of(graph, *settings), inputs, runs)
        except Exception as error:
            reply = str(error)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    main()

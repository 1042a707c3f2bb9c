"""KServe's Python server on ONNX Runtime, set up for speed: uvloop, one thread and no logs.

It runs in build/clients, and takes the ONNX file as its argument.
"""

import logging
import socket
import sys
from typing import Any

import kserve
import onnxruntime
from kserve.protocol.rest.server import RESTServer
from kserve.utils.numpy_codec import from_np_dtype


class OnnxModel(kserve.Model):  # type: ignore[misc]
    def __init__(self, file: str) -> None:
        super().__init__("model")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(file, options)
        self._output_names = [port.name for port in self._session.get_outputs()]
        self.ready = True

    async def predict(self, request: Any, headers: object = None) -> Any:
        arrays = self._session.run(None, {port.name: port.as_numpy() for port in request.inputs})
        outputs = [
            kserve.InferOutput(name, list(array.shape), from_np_dtype(array.dtype), array)
            for name, array in zip(self._output_names, arrays, strict=True)
        ]
        return kserve.InferResponse(
            "", self.name, outputs, use_binary_outputs=request.use_binary_outputs
        )


def main() -> None:
    logging.disable(logging.WARNING)
    server = kserve.ModelServer(enable_grpc=False, enable_latency_logging=False)
    server.register_model(OnnxModel(sys.argv[1]))
    # ModelServer.start() would listen on every address.
    rest = RESTServer(
        "kserve.model_server:app", server.dataplane, server.model_repository_extension, 0
    )
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"listening on http://127.0.0.1:{listener.getsockname()[1]}", flush=True)
        rest.run([listener])


if __name__ == "__main__":
    main()

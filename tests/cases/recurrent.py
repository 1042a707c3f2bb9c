"""RNN, GRU and LSTM."""

import numpy as np

from cases.case import Case, onnx_reference
from cases.expressions import floats, given, op, weights

FEATURES, HIDDEN = 4, 5
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
SEQUENCES = [{"t": 1, "n": 1}, {"t": 6, "n": 3}]


def layer(kind, x, *, lengths=None, batch=None, peepholes=False, bias=True, **attributes):
    """With `batch`, the initial state is an input."""
    directions = 2 if attributes.get("direction") == "bidirectional" else 1
    gates = GATES[kind] * HIDDEN
    states = 2 if kind == "LSTM" else 1
    state_shape = (batch, directions) if attributes.get("layout") else (directions, batch)
    return getattr(op, kind)(
        x,
        weights(directions, gates, FEATURES),
        weights(directions, gates, HIDDEN),
        weights(directions, 2 * gates) if bias else None,
        lengths,
        *(floats(*state_shape, HIDDEN) if batch else None for _ in range(states)),
        *([weights(directions, 3 * HIDDEN)] if peepholes else []),
        hidden_size=HIDDEN,
        outputs=1 + states,
        **attributes,
    )


def every_kind(x, **options):
    return [y for kind in GATES for y in layer(kind, x, **options)]


def sequence(steps=4):
    return floats(steps, 3, FEATURES)


CASES = [
    Case("forward", every_kind(sequence(), bias=False)),
    Case("reverse", every_kind(sequence(), direction="reverse", batch=3)),
    Case("one_step", every_kind(sequence(1), direction="bidirectional", batch=3)),
    Case("dynamic", every_kind(floats("t", "n", FEATURES), batch="n"), sizes=SEQUENCES),
    Case(
        "ragged",
        every_kind(
            sequence(), direction="bidirectional", batch=3, lengths=given([4, 1, 2], np.int32)
        ),
    ),
    Case("clipped", every_kind(sequence(), clip=0.5)),
    Case("gru_resets_late", layer("GRU", sequence(), linear_before_reset=1, batch=3)),
    Case("lstm_peepholes", layer("LSTM", sequence(), peepholes=True, batch=3)),
    Case("lstm_coupled_gates", layer("LSTM", sequence(), input_forget=1)),
    Case(
        "activations",
        layer(
            "LSTM",
            sequence(),
            direction="bidirectional",
            activations=["HardSigmoid", "LeakyRelu", "Softsign", "Sigmoid", "ScaledTanh", "Relu"],
            activation_alpha=[0.3, 0.1, 0.8],
            activation_beta=[0.4, 1.5],
        ),
    ),
    # ONNX Runtime lacks this layout.
    Case("batch_first", every_kind(sequence(), layout=1), oracle=onnx_reference),
]

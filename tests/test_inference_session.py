"""hardtack.InferenceSession, side by side with ONNX Runtime's."""

import queue
from concurrent.futures import ThreadPoolExecutor

import hardtack
import numpy as np
import onnx
import onnxruntime
import pytest
from hardtack.capi import onnxruntime_pybind11_state as errors

import tiny_models
from session_models import CONTAINERS, FEED, classifier, mixed, outcome, ports_of

pytestmark = pytest.mark.usefixtures("package_environment")

X = FEED["x"]


def agree(action, *subjects):
    """`action` gives the same values, or raises the same class, on ours and on the real one."""
    real, ours = (outcome(action, subject) for subject in subjects or (onnxruntime, hardtack))
    assert ours == real
    return ours


def open_both(path):
    return [module.InferenceSession(path) for module in (onnxruntime, hardtack)]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return mixed(tmp_path_factory.mktemp("session"))


@pytest.fixture(scope="module")
def sessions(model):
    return open_both(model)


def test_ports_and_metadata(sessions):
    agree(ports_of, *sessions)
    fields = [name for name in dir(onnxruntime.ModelMetadata) if not name.startswith("_")]
    for name in fields:
        real, ours = (getattr(session.get_modelmeta(), name) for session in sessions)
        assert ours == real
    agree(lambda session: (session.get_providers(), session.get_provider_options()), *sessions)


@pytest.mark.parametrize(
    "names", [None, [], ["picked"], ("negated", "sum"), ["sum", "sum"], ["x"], ["other"], "sum"]
)
def test_any_subset_of_outputs(sessions, names):
    agree(lambda session: session.run(names, FEED), *sessions)


CHANGES = {
    "nested lists": ({"x": X.tolist(), "index": [1]}, None),
    "a list of rows": ({"x": list(X)}, None),
    "floats in a list of integers": ({"index": [1.5]}, None),
    "an empty list": ({"index": []}, None),
    "strides": ({"x": np.asfortranarray(X)[::-1]}, None),
    "a broadcast": ({"x": np.broadcast_to(X[0], X.shape)}, None),
    "another type": ({"x": X.astype(np.float64)}, "InvalidArgument"),
    "another rank": ({"x": X[0]}, "InvalidArgument"),
    "another fixed size": ({"x": np.ones((3, 3), np.float32)}, "InvalidArgument"),
    "an unknown name": ({"other": X}, "InvalidArgument"),
    "an index out of range": ({"index": [7]}, "InvalidArgument"),
    "shapes that disagree": ({"y": X[:2]}, "Fail"),
    "None": ({"x": None}, "Fail"),
    "ragged lists": ({"x": [[1, 2], [3]]}, "RuntimeError"),
    "text": ({"index": ["one"]}, "RuntimeError"),
    "a tuple": ({"index": (1,)}, "RuntimeError"),
    "a number": ({"scale": 2.0}, "RuntimeError"),
}


@pytest.mark.parametrize(("change", "error"), CHANGES.values(), ids=CHANGES)
def test_inputs(sessions, change, error):
    result = agree(lambda session: session.run(None, FEED | change), *sessions)
    assert (result if isinstance(result, str) else None) == error


def test_a_missing_input_and_a_scalar_in_a_vector(sessions):
    assert agree(lambda session: session.run(None, {"x": X}), *sessions) == "ValueError"
    feed = FEED | {"scale": FEED["scale"].reshape(1)}
    agree(lambda session: session.run(["negated"], feed), *sessions)


def test_outputs_outlive_later_runs_on_any_thread(sessions):
    feeds = [FEED | {"x": X + number} for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        agree(lambda session: list(pool.map(session.run, [None] * len(feeds), feeds)), *sessions)


@pytest.mark.parametrize("spell", [str, lambda path: path.read_bytes()], ids=["str", "bytes"])
def test_a_model_by_name_or_in_memory(model, spell):
    agree(lambda module: module.InferenceSession(spell(model)).run(None, FEED))


def test_what_cannot_be_loaded(tmp_path):
    (tmp_path / "text.onnx").write_text("no model")
    unknown = tiny_models.save(tmp_path / "m.onnx", "(float[2] x) => (float[2] y) { y = Nope(x) }")
    for source, error in [
        (tmp_path / "missing.onnx", "NoSuchFile"),
        (tmp_path, "InvalidProtobuf"),
        (tmp_path / "text.onnx", "InvalidProtobuf"),
        (b"no model", "InvalidProtobuf"),
        (unknown.read_bytes()[:-9], "InvalidProtobuf"),
        (b"", "InvalidArgument"),
        (unknown, "InvalidGraph"),
        (7, "TypeError"),
    ]:
        assert agree(lambda module, source=source: module.InferenceSession(source)) == error
    with pytest.raises(errors.InvalidGraph, match="Nope"):
        hardtack.InferenceSession(unknown)


def test_every_exception_is_where_applications_look_for_it():
    real = vars(onnxruntime.capi.onnxruntime_pybind11_state).items()
    names = [name for name, kind in real if isinstance(kind, type) and issubclass(kind, Exception)]
    assert "InvalidArgument" in names
    for name in names:
        assert issubclass(getattr(hardtack.capi.onnxruntime_pybind11_state, name), Exception)


def test_providers(model):
    cpu = "CPUExecutionProvider"
    for spelling in [
        {"providers": [cpu]},
        {"providers": ((cpu, {"arena_extend_strategy": "kSameAsRequested"}),)},
        {"providers": [cpu], "provider_options": [{}]},
    ]:
        assert hardtack.InferenceSession(model, **spelling).get_providers() == [cpu]
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = hardtack.InferenceSession(model, providers=["CUDAExecutionProvider", cpu])
    assert session.get_providers() == hardtack.get_available_providers() == [cpu]
    for wrong in [([3],), ([cpu], [{}, {}]), ([(cpu, {})], [{}]), ({cpu},)]:

        def without_fallback(module, wrong=wrong):
            return module.InferenceSession(model, None, *wrong, enable_fallback=0)

        assert agree(without_fallback) == "ValueError"
    with pytest.warns(UserWarning, match="a provider is a name"):
        assert hardtack.InferenceSession(model, providers=[3]).get_providers() == [cpu]
    agree(lambda module: module.get_device())


@pytest.mark.parametrize("name", ["SessionOptions", "RunOptions"])
def test_settings_have_the_same_names_and_defaults(name):
    real, ours = getattr(onnxruntime, name)(), getattr(hardtack, name)()
    for setting in dir(real):
        default = getattr(real, setting)
        if not setting.startswith("_") and not callable(default):
            assert getattr(ours, setting) == getattr(default, "value", default), setting
    assert agree(lambda options: setattr(options, "threads", 1), real, ours) == "AttributeError"


@pytest.mark.parametrize("name", ["GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"])
def test_enums(name):
    agree(lambda module: {k: v.value for k, v in getattr(module, name).__members__.items()})


def test_threads_and_a_size_given_by_name(model):
    def use(module):
        options = module.SessionOptions()
        options.intra_op_num_threads = 3
        options.add_free_dimension_override_by_name("batch", 3)
        session = module.InferenceSession(model, options)
        too_few = outcome(session.run, None, FEED | {"x": X[:1]})
        return session.get_inputs()[0].shape, session.run(None, FEED), too_few

    assert agree(use)[::2] == [[3, 2], "InvalidArgument"]


def test_no_setting_that_matters_is_ignored(model):
    options = hardtack.SessionOptions()
    with pytest.raises(errors.NotImplemented, match="initializers"):
        options.add_initializer("weights", hardtack.OrtValue.ortvalue_from_numpy(X))
    with pytest.raises(errors.NotImplemented, match="custom operators"):
        options.register_custom_ops_library("libops.so")
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    with pytest.warns(UserWarning, match="denormal"):
        hardtack.InferenceSession(model, options)
    options.optimized_model_filepath = "optimized.onnx"
    with pytest.raises(errors.NotImplemented, match="optimized_model_filepath"):
        hardtack.InferenceSession(model, options)
    with pytest.raises(TypeError, match="SessionOptions"):
        hardtack.InferenceSession(model, onnxruntime.SessionOptions())


def agree_with_modules(action, sessions):
    return agree(lambda pair: action(*pair), *zip((onnxruntime, hardtack), sessions, strict=True))


def test_terminate(sessions):
    def run(module, session):
        options = module.RunOptions()
        options.terminate = True
        return session.run(None, FEED, options)

    assert agree_with_modules(run, sessions) == "Fail"


def test_ort_values(sessions):
    def run(module, session):
        feed = {name: module.OrtValue.ortvalue_from_numpy(a.copy()) for name, a in FEED.items()}
        feed["x"].update_inplace(X * 2)
        [value] = session.run_with_ort_values(["sum"], feed)
        questions = ["numpy", "shape", "data_type", "element_type", "device_name", "is_tensor"]
        on_gpu = outcome(module.OrtValue.ortvalue_from_numpy, X, "cuda", 0)
        return [getattr(value, name)() for name in questions], session.run(None, feed), on_gpu

    assert agree_with_modules(run, sessions)[-1] == "RuntimeError"


def test_io_binding(sessions):
    def run(module, session):
        binding = session.io_binding()
        seen = [outcome(session.run_with_iobinding, binding)]
        for name, array in FEED.items():
            binding.bind_cpu_input(name, array)
        x, total = X.copy(), np.zeros_like(X)
        binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
        binding.bind_output("picked")
        binding.bind_output("sum", "cpu", 0, np.float32, total.shape, total.ctypes.data)
        for _ in range(2):
            x += 1
            session.run_with_iobinding(binding)
            seen += [total.copy(), binding.copy_outputs_to_cpu(), binding.get_outputs()[0].shape()]
        too_small = module.OrtValue.ortvalue_from_shape_and_type([1, 2], np.float32)
        binding.bind_ortvalue_output("sum", too_small)
        return [*seen, outcome(session.run_with_iobinding, binding)]

    assert agree_with_modules(run, sessions)[-1] == "RuntimeError"


def test_run_async(sessions):
    calls = queue.Queue()
    sessions[1].run_async(["sum"], FEED, lambda *arguments: calls.put(arguments), "mine")
    expected = (sessions[0].run(["sum"], FEED), "mine", "")
    assert outcome(calls.get, True, 60) == outcome(lambda: expected)


def test_sequences_and_optionals(tmp_path):
    sessions = open_both(tiny_models.save(tmp_path / "containers.onnx", CONTAINERS))
    agree(ports_of, *sessions)
    for feed in [
        {"rows": [X[0], X.ravel()], "maybe": X[1]},
        {"rows": [], "maybe": None},
        {"rows": [X[0]]},
        {"rows": X},
        {"rows": [[1.0]]},
    ]:
        agree(lambda session, feed=feed: session.run(None, feed), *sessions)


@pytest.mark.parametrize("labels", [["pear", "äpfel", "fig"], [30, -1, 7]], ids=["text", "numbers"])
def test_labels_and_maps(tmp_path, labels):
    sessions = open_both(classifier(tmp_path, labels))
    agree(ports_of, *sessions)
    assert agree(lambda session: session.run(None, {"x": X - 2}), *sessions)[1]


@pytest.mark.slow
def test_axes_and_ranks_that_inputs_set(tmp_path):
    text = "(float[] x, int64[1] axes) => (float[] y) { y = ReduceSum<keepdims=0>(x, axes) }"
    sessions = open_both(tiny_models.save(tmp_path / "sum.onnx", text))
    agree(ports_of, *sessions)
    for x, axis in [(X, 0), (X, 1), (X[:2], 0), (X[None], 1)]:
        feed = {"x": x, "axes": [axis]}
        assert agree(lambda session, feed=feed: session.run(None, feed), *sessions) != "Fail"


def test_external_data(tmp_path):
    path = tiny_models.layer(tmp_path)
    onnx.save(onnx.load(path), path, save_as_external_data=True, size_threshold=0)
    x = np.ones((2, 4), np.float32)
    assert agree(lambda session: session.run(None, {"x": x}), *open_both(path)) != "Fail"


def test_each_run_draws_new_random_numbers(tmp_path):
    text = "() => (float[8] y) { y = RandomUniform<shape=[8]>() }"
    path = tiny_models.save(tmp_path / "noise.onnx", text)

    def two_draws(seed):
        hardtack.set_seed(seed)
        session = hardtack.InferenceSession(path)
        return [session.run(None, {})[0].tolist() for _ in range(2)]

    other, first = two_draws(1), two_draws(0)
    assert first == two_draws(0)
    assert len({tuple(draw) for draw in first + other}) == 4

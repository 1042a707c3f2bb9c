"""Glow bundles, as the programs that were written for Glow meet them."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from hardtack.solana.vm import send
from solders.account import Account
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey
from solders.transaction import Transaction
from solders.transaction_metadata import TransactionMetadata

import solana_models
import tiny_models
from cases.matching import assert_matches
from glow_callers import (
    CALLERS,
    X,
    assert_gives,
    call_dynamically,
    check_static_caller,
    check_with_no_library,
    expected_of,
    small_network,
    tool,
)

COMPILERS = {"C": ["gcc", "-std=gnu99", "-xc"], "C++": ["g++", "-xc++"]}


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def symbols(path, *flags):
    return tool("llvm-nm-19", "--just-symbol-name", *flags, path).stdout.decode().split()


def macros(header):
    found = re.findall(r"^#define (?!GLOW)(\w+) (\d+)$", Path(header).read_text(), re.MULTILINE)
    return {name: int(value) for name, value in found}


@pytest.mark.slow
def test_a_bundle_is_glow_s_files_alone(model_compiler, tmp_path):
    """It can be written beside the command, whose name is that of a built folder's subfolder."""
    Path("out").mkdir()
    Path("out/hardtack").touch()
    model = tiny_models.save(tmp_path / "m.onnx", "(float[2] x) => (float[2] y) { y = Neg(x) }")
    model_compiler("-backend=CPU", f"-model={model}", "-emit-bundle=out")
    names = sorted(path.name for path in Path("out").iterdir())
    assert names == ["hardtack", "m.h", "m.o", "m.weights.bin", "m.weights.txt"]


@pytest.mark.slow
def test_both_apis_from_c_and_cpp(hardtack, model_compiler, tmp_path):
    model = solana_models.dcgan(tmp_path)
    z = solana_models.latent(solana_models.DCGAN_INPUT)
    model_compiler("-backend", "CPU", "-m", model, "--emit-bundle", "out", "-network-name=net")
    hardtack("build", model, "--name", "net", "--emit", "glow", "--bundle-api", "dynamic")
    for compiler in COMPILERS.values():
        check_static_caller(model, z, ("z", "image"), compiler)
        done = call_dynamically(z, ("z", "image"), compiler, folder="dist/host")
        assert_gives(done, expected_of(model, z))
        assert done.stderr == b"image 64 256\nz 0 10\n"

    image = Path("out/net.weights.bin").read_bytes()
    assert image == Path("dist/host/net.weights.bin").read_bytes()
    rows = [image[start : start + 20] for start in range(0, len(image) + 1, 20)]
    text = "".join("".join(f" 0X{byte:02X}," for byte in row) + "\n" for row in rows)
    assert Path("out/net.weights.txt").read_text() == text
    assert not Path("dist/host/net.weights.txt").exists()

    sizes = macros("out/net.h")
    assert (sizes["NET_CONSTANT_MEM_SIZE"], sizes["NET_MUTABLE_MEM_SIZE"]) == (
        len(image),
        64 + 1024,
    )
    assert image[:64] not in Path("out/net.o").read_bytes()
    assert symbols("out/net.o", "--extern-only") == ["net"]
    assert symbols("dist/host/net.o", "--extern-only") == ["net", "net_config"]


def test_names_and_the_table(model_compiler):
    text = """(float[2] spare, float[2] x) => (float[2] a, float[2] node0, float[2] b) {
        a = Neg(x)  node0 = Abs(x)  b = Add(x, x)
    }"""
    model = onnx.load(tiny_models.save("net.onnx", text))
    for old, new in {"x": "12", "b": "1", "a": "a.b"}.items():
        for port in (*model.graph.input, *model.graph.output):
            port.name = new if port.name == old else port.name
        for names in (each for node in model.graph.node for each in (node.input, node.output)):
            names[:] = [new if name == old else name for name in names]
    onnx.save(model, "net.onnx")
    # The entry has the name of a function inside the model's own code.
    flags = ["-bundle-api=dynamic", "-main-entry-name=ht-invoke"]
    model_compiler("-model=net.onnx", "-emit-bundle=out/", *flags)
    done = call_dynamically(X[0, :2], ("A12", "A1"), [*COMPILERS["C"], "-DENTRY=ht_invoke"])
    assert_gives(done, 2 * X[0, :2])
    assert done.stderr == b"A1 192 2\nA12 0 2\na_b 64 2\nnode0__1 128 2\n"
    assert Path("out/net.weights.bin").read_bytes() == b""


@pytest.mark.parametrize(
    ("port", "flags"),
    [
        ("float[n, 8]", ["-onnx-define-symbol=n,5", "-onnx-define-symbol", "unused,2"]),
        ("float[1, 8]", ["-model-input=x,float,[5,8]"]),
    ],
)
def test_flags_give_the_sizes(model_compiler, tmp_path, port, flags):
    model_compiler(f"-model={tiny_models.identity(tmp_path, port)}", "-emit-bundle=.", *flags)
    found = macros("same.h")
    assert (found["SAME_x"], found["SAME_y"], found["SAME_MUTABLE_MEM_SIZE"]) == (0, 192, 384)
    assert Path("same.weights.txt").read_text() == "\n"


def test_sizes_may_depend_on_data_only_inside_the_model(model_compiler):
    positives = "zero = Constant <value_float = 0.0> ()  mask = Greater(x, zero)"
    positives += "  kept = Compress(x, mask)"
    tiny_models.save("net.onnx", f"(float[4] x) => (float[n] kept) {{ {positives} }}")
    assert "not fixed" in model_compiler("-m=net.onnx", "-emit-bundle=out", status=2).stderr

    text = f"(float[4] x) => (float[1] y) {{ {positives}  y = ReduceSum(kept) }}"
    model_compiler("-m", tiny_models.save("net.onnx", text), "-emit-bundle=out")
    for x in (X[0], np.abs(X[0])):
        check_static_caller("net.onnx", x, ("x", "y"), COMPILERS["C"])


def test_a_profile_leaves_the_bundle_as_it_is(model_compiler):
    common = [f"-model={small_network()}", "-g"]
    model_compiler(*common, "-emit-bundle=plain")
    quantised = ["-load-profile=profile.yml", "-quantization-schema", "symmetric"]
    assert "not quantised" in model_compiler(*common, *quantised, "-emit-bundle=out").stderr
    assert Path("out/net.o").read_bytes() == Path("plain/net.o").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-model=init_net.pb"], "Caffe2"),
        (["-backend=OpenCL"], "-backend=CPU"),
        (["-bundle-api=both"], "static or dynamic"),
        (["-target=mips"], "cannot make a bundle for -target=mips"),
        (["-target=x86_64-apple-darwin"], "ELF"),
        (["-target=arm", "-mcpu=cortex-r5"], "cortex-r5"),
        (["-target=arm", "-mcpu=cortex-a7", "-mattr=-neon"], "-neon"),
        (["-convert-placeholders"], "keep the model's types"),
        (["-no-such-flag"], "unexpected"),
        (["-mcpu"], "needs a value"),
        ([], "-onnx-define-symbol=batch,1"),
        (["-onnx-define-symbol=batch,0"], "above 0"),
        (["-model-input=w,float,[1,4]"], "not an input"),
        (["-model-input=x,int8q,0.5,0,[1,4]"], "as float32"),
        (["-model-input=x,float,[1,5]"], "fixes at 4"),
        (["-model-input=x,float,1,4"], "brackets"),
        (["-model-input=x,float,[1,4]", "-precision=int12"], "no precision int12"),
    ],
)
def test_refusals(model_compiler, tmp_path, flags, message):
    model = f"-model={tiny_models.layer(tmp_path)}"
    assert message in model_compiler(model, "-emit-bundle=out", *flags, status=2).stderr
    assert not Path("out").exists()


def test_other_refusals(hardtack, model_compiler, tmp_path):
    model = tiny_models.layer(tmp_path)
    model_compiler(f"-model={model}", "-emit-bundle=out", "-network-name=", status=1)
    Path("net.tflite").write_bytes(b"\0\0\0\0TFL3" + bytes(32))
    assert "tf2onnx" in model_compiler("-m=net.tflite", "-emit-bundle=out", status=2).stderr
    assert "fixed shapes" in hardtack("build", model, "--emit", "glow", status=2).stderr
    assert "cannot share" in hardtack("build", model, "--emit", "glow,static", status=2).stderr
    assert "--emit glow" in hardtack("build", model, "--bundle-api", "static", status=2).stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "triple", "emulator"),
    [
        (["-target=aarch64", "-mcpu=cortex-a53"], "aarch64-linux-gnu", "qemu-aarch64"),
        (["-target=armv7-linux-gnueabihf", "-mcpu=cortex-a7"], "arm-linux-gnueabihf", "qemu-arm"),
    ],
)
def test_on_arm_linux(model_compiler, flags, triple, emulator):
    model = small_network()
    model_compiler(f"-model={model}", "-emit-bundle=out", "-bundle-api=dynamic", *flags)
    assert symbols("out/net.o", "--undefined-only", "--no-weak") == []
    done = call_dynamically(X, ("gpu_0_data", "y"), [f"{triple}-gcc", "-static"], [emulator])
    assert_gives(done, expected_of(model, X))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "compilers", "emulator"),
    [
        (
            ["-target=arm", "-mcpu=cortex-m4"],
            [f"arm-none-eabi-gcc -mcpu=cortex-m4 -mfloat-abi={abi}" for abi in ("hard", "softfp")],
            "qemu-arm",
        ),
        (["-target=i386"], ["clang --target=i386-linux -static"], "qemu-i386"),
    ],
    ids=["cortex-m4, with either float ABI", "i386"],
)
def test_with_no_library(model_compiler, flags, compilers, emulator):
    check_with_no_library(model_compiler, flags, compilers, emulator)


def run_on_solana(program, data):
    """In one transaction. Gives what it leaves in its account, and the compute units."""
    vm, payer = LiteSVM(), Keypair()
    address, account = Pubkey.new_unique(), Pubkey.new_unique()
    vm.add_program(address, program)
    vm.airdrop(payer.pubkey(), 10**9)
    vm.set_account(account, Account(10**9, data.ljust(1024, b"\0"), address))
    call = Instruction(address, b"", [AccountMeta(account, is_signer=False, is_writable=True)])
    instructions = [set_compute_unit_limit(1_400_000), call]
    result = send(
        vm,
        Transaction.new_signed_with_payer(
            instructions, payer.pubkey(), [payer], vm.latest_blockhash()
        ),
    )
    assert isinstance(result, TransactionMetadata), result
    return vm.get_account(account).data, result.compute_units_consumed()


@pytest.fixture
def run_layer(hardtack, model_compiler):
    def run(piece, prefixes, x, *flags):
        for api in ("static", "dynamic"):
            model_compiler(
                "-backend=CPU",
                f"-model={piece}",
                "-emit-bundle=out/",
                f"-network-name=DCGAN-trained-{api}-0",
                *("-target=bpfel", "-mcpu=generic", "-relocation-model=pic"),
                f"-bundle-api={api}",
                *flags,
            )
        for header in Path("out").glob("*.h"):
            header.write_text(re.sub("#include.*", "", header.read_text()))
        bundle = "out/DCGAN_trained_dynamic_0.o"
        assert symbols(bundle, "--undefined-only") == []
        names = [f"INPUT={json.dumps(prefixes[0])}", f"OUTPUT={json.dumps(prefixes[1])}"]
        files = [CALLERS / "program.c", bundle]
        hardtack("link", *files, "-I", "out", "-D", names[0], "-D", names[1], "-o", "layer.so")
        data, units = run_on_solana(Path("layer.so").read_bytes(), x.tobytes())
        expected = expected_of(piece, x)
        return np.frombuffer(data, np.float32, expected.size).reshape(expected.shape), units

    return run


CONVOLUTION, NORM, RELU, TANH = ("A0", "A2"), ("input", "A6"), ("input", "A1"), ("A0", "A1")


@pytest.mark.slow
def test_each_layer_of_the_dcgan_is_one_transaction(run_layer, tmp_path):
    x = solana_models.latent(solana_models.DCGAN_INPUT)
    prefixes = [CONVOLUTION, NORM, RELU, CONVOLUTION, NORM, RELU, CONVOLUTION, TANH]
    for piece, names in zip(solana_models.dcgan_pieces(tmp_path), prefixes, strict=True):
        found, units = run_layer(piece, names, x)
        print(piece.name, units)
        assert_matches(found, expected_of(piece, x), piece.name)
        x = found


@pytest.mark.slow
def test_integers_cost_less_behind_the_same_interface(run_layer, tmp_path):
    piece = solana_models.dcgan_pieces(tmp_path)[3]
    x = solana_models.latent((1, 8, 4, 4))
    found, units = run_layer(piece, CONVOLUTION, x, "-precision=int12")
    expected = expected_of(piece, x)
    np.testing.assert_allclose(found, expected, atol=0.005 * np.abs(expected).max())
    assert units < 100_000

"""What applications ask before they choose a device."""


def get_device() -> str:
    return "cpu"


def is_compiled_with_cuda() -> bool:
    return False


is_compiled_with_rocm = is_compiled_with_xpu = is_compiled_with_cuda

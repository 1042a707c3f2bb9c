"""`./dev gpu`: the checks that need a real GPU. See docs/cuda-on-a-gpu.md."""

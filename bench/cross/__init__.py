"""Speed on processors that are not here: instruction counts from qemu, estimates from llvm-mca."""

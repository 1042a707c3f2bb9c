"""Calls models that are built for Solana, in the VM or on a cluster."""

"""The on-chain program around a model, and its clients, in Solana's own VM."""

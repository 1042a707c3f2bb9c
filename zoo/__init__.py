"""Real models, fetched or exported into a cache and checked against ONNX Runtime."""

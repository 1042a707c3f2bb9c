// Fourier transforms, and the windows and filters that go with them.
#include "import/onnx/operators.h"
#include "ops/fourier.h"
#include "ops/shapes.h"

namespace hardtack::onnx {
namespace {

int transformed_axis(NodeView& node, int rank) {
  if (node.opset() < 20) return node.axis(rank, 1);
  const Integers axes = node.optional_input(2) ? node.constant_integers(2) : Integers{-2};
  if (axes.size() != 1) throw UserError("there are {} axes, but there must be one", axes.size());
  return normalize_axis(axes[0], rank);
}

Values lower_dft(Builder& b, NodeView& node) {
  const Value x = node.input(0);
  const int axis = transformed_axis(node, x.rank());
  const bool is_inverse = node.flag("inverse");
  const bool onesided = node.flag("onesided");
  Dim length = is_inverse && onesided ? 2 * (x.dim(axis) - 1) : x.dim(axis);
  if (const Value given = node.optional_input(1)) length = to_size(b, given, "length");
  return {
      (is_inverse ? inverse_fourier_transform : fourier_transform)(b, x, axis, length, onesided)};
}

Values lower_stft(Builder& b, NodeView& node) {
  Value signal = node.input(0);
  // PyTorch leaves out the axis of parts.
  signal = signal.rank() == 2 ? b.unsqueeze(signal, {2}) : expect_rank(signal, 3, "the signal");
  const Dim hop = to_size(b, node.input(1), "step");
  Value window = node.optional_input(2);
  const Value given = node.optional_input(3);
  const Dim length = given ? to_size(b, given, "length") : signal.dim(1);
  if (!window) window = b.full(signal.dtype(), {length}, 1);
  expect_rank(window, 1, "the window");
  if (given) b.require_equal(window.dim(0), length, "the window is not as long as a frame");
  return {short_time_transform(b, signal, window, hop, node.flag("onesided", true))};
}

Values window_of(Builder& b, NodeView& node, const std::vector<double>& terms) {
  const Dim size = to_size(b, node.input(0), "size");
  node.set_output_type(0, node.dtype("output_datatype", DType::f32));
  return {cosine_window(b, size, node.flag("periodic", true) ? size : size - 1, terms)};
}

Values lower_hann_window(Builder& b, NodeView& node) { return window_of(b, node, {0.5, -0.5}); }

Values lower_hamming_window(Builder& b, NodeView& node) {
  if (node.opset() < 29) return window_of(b, node, {25.0 / 46, -21.0 / 46});
  return window_of(b, node, {node.real("alpha", 0.54F), -node.real("beta", 0.46F)});
}

Values lower_blackman_window(Builder& b, NodeView& node) {
  return window_of(b, node, {0.42, -0.5, 0.08});
}

Values lower_mel_weight_matrix(Builder& b, NodeView& node) {
  const Dim bands = to_size(b, node.input(0), "bands");
  const Dim length = to_size(b, node.input(1), "length");
  Values hertz;
  for (const int position : {2, 3, 4}) {
    hertz.push_back(b.cast(to_scalar(b, node.input(position)), DType::f64));
  }
  node.set_output_type(0, node.dtype("output_datatype", DType::f32));
  return {mel_filters(b, bands, length, hertz[0], hertz[1], hertz[2])};
}

}  // namespace

OperatorTable signal_operators() {
  return {
      {"BlackmanWindow", lower_blackman_window},    {"DFT", lower_dft},
      {"HammingWindow", lower_hamming_window},      {"HannWindow", lower_hann_window},
      {"MelWeightMatrix", lower_mel_weight_matrix}, {"STFT", lower_stft},
  };
}

}  // namespace hardtack::onnx

#include "backend/cpu/code_size.h"

#include <algorithm>

namespace hardtack::cpu {
namespace {

/// Code that a model holds once, if any kernel mentions one of some names.
struct SharedCode {
  std::vector<std::string_view> names;
  std::int64_t bytes = 0;
  std::int64_t stack = 0;
};

std::int64_t occurrences(std::string_view text, std::string_view part) {
  std::int64_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
    ++count;
  return count;
}

std::vector<SharedCode> shared_code_of(const Functions& functions) {
  std::vector<SharedCode> shared = {
      {{"ht_matvec_compact"}, 370, 80},
      {{"ht_matmul_compact", "ht_conv_compact"}, 950, 250},
      {{"ht_conv_compact"}, 540, 330},
      {{"ht_conv_depthwise_compact"}, 600, 130},
      {{"ht_matmul_widening"}, 1500, 200},
      {{"ht_forest"}, 300, 60},
      {{"ht_attention"}, 3000, 600},
      {{"ht_vexp", "ht_vpow", "ht_exp_f32", "ht_expm1_f32"}, 200},
      {{"ht_vlog", "ht_log_f32", "ht_log1p_f32"}, 300},
      {{"ht_vsigmoid", "ht_sigmoid_f32"}, 200},
      {{"ht_vgate"}, 160},
      {{"ht_vtanh", "ht_tanh_f32"}, 200},
      {{"ht_verf", "ht_erf_f32"}, 220},
      {{"ht_vgelu", "ht_gelu_f32"}, 300},
      {{"ht_vsin", "ht_vcos", "ht_sin_f32", "ht_cos_f32"}, 700},
      {{"double", "ht_vpow", "ht_pow_f32", "ht_rem_f32"}, 3000, 100},  // Arithmetic in software.
  };
  const auto is_mentioned = [&](std::string_view name) {
    return std::ranges::any_of(functions.all(), [&](const Function& function) {
      return function.text.find(name) != std::string::npos;
    });
  };
  std::erase_if(shared, [&](const SharedCode& code) {
    return std::ranges::none_of(code.names, is_mentioned);
  });
  return shared;
}

/// With the code that checks each port.
std::int64_t table_bytes(const Model& model) {
  constexpr std::int64_t port_bytes = 130;
  constexpr std::int64_t axis_bytes = 16;
  constexpr std::int64_t entry_bytes = 10;
  std::int64_t bytes = 0;
  for (const std::vector<Port>* ports : {&model.inputs, &model.outputs}) {
    for (const Port& port : *ports)
      bytes += port_bytes + std::ssize(port.name) + axis_bytes * std::ssize(port.labels);
  }
  for (const Metadata* metadata : {&model.properties, &model.metadata}) {
    for (const auto& [key, value] : *metadata)
      bytes += entry_bytes + std::ssize(key) + std::ssize(value);
  }
  return bytes;
}

std::int64_t step_bytes(const plan::Step& step) {
  constexpr std::int64_t base = 40;
  constexpr std::int64_t argument = 7;
  if (const auto* launch = step.as<plan::Launch>())
    return base + argument * (std::ssize(launch->pointers) + std::ssize(launch->sizes));
  if (const auto* check = step.as<plan::Check>())
    return base + std::ssize(check->message) + std::ssize(to_string(step.origin));
  return base;
}

}  // namespace

std::int64_t estimate_code(const KernelSet& set, const Model& model) {
  constexpr std::int64_t entry_points = 950;
  constexpr std::int64_t dimension = 150;
  constexpr std::int64_t line = 3;
  constexpr std::int64_t loop = 28;
  const plan::Program& program = set.module.program;
  std::int64_t bytes = entry_points + table_bytes(model) + dimension * std::ssize(program.dims);
  for (const plan::Step& step : program.preconditions) bytes += step_bytes(step);
  for (const plan::Step& step : program.steps) bytes += step_bytes(step);
  for (const Function& function : set.module.functions.all())
    bytes += line * occurrences(function.text, "\n") + loop * occurrences(function.text, "for (");
  for (const SharedCode& shared : shared_code_of(set.module.functions)) bytes += shared.bytes;
  return bytes;
}

std::int64_t estimate_stack(const KernelSet& set, const Model& model) {
  constexpr std::int64_t frames = 500;
  constexpr std::int64_t tensor = 144;  // sizeof(hardtack_tensor)
  constexpr std::int64_t varying_buffer = 12;
  std::int64_t deepest = 0;
  for (const SharedCode& shared : shared_code_of(set.module.functions))
    deepest = std::max(deepest, shared.stack);
  const auto varies = [](const plan::Buffer& buffer) { return !buffer.bytes.is_constant(); };
  return frames + deepest + tensor * (std::ssize(model.inputs) + std::ssize(model.outputs)) +
         varying_buffer * std::ranges::count_if(set.module.program.buffers, varies);
}

}  // namespace hardtack::cpu

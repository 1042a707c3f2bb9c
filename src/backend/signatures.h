// What NAME.h declares and the model's code defines, spelled once.
#pragma once

#include <string>
#include <vector>

#include "backend/interface.h"

namespace hardtack {

/// An input or an output, with all that the interface says of it.
struct PortView {
  const Port& port;
  const TensorType& type;
  bool is_input;
  bool is_data_dependent;
  std::size_t position;
  std::string parameter;
};

/// The inputs, then the outputs.
std::vector<PortView> ports_of(const Interface& interface);

/// The state that the port is one end of, if any.
const Feedback* state_of(const PortView& view, const Model& model);

std::string run_signature(const Interface& interface);
std::string step_signature(const Interface& interface);
std::string invoke_signature(const std::string& name);
std::string create_signature(const std::string& name);
std::string destroy_signature(const std::string& name);
std::string finish_signature(const std::string& name);

}  // namespace hardtack

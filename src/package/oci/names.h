// Names as registries and clusters want them.
#pragma once

#include <string>
#include <string_view>

namespace hardtack::oci {

/// What resembles a model's name, and is valid as a repository and for every object of Kubernetes,
/// with room for what KServe and Knative append.
std::string dns_label(std::string_view name);

/// Throws UserError unless `given`, from --image, is [REGISTRY/]NAME[:TAG].
void check_reference(std::string_view given);

/// REPOSITORY:TAG, from what --image gave or, if that is empty, from the package's name. It needs
/// no quoting in a shell.
std::string image_reference(std::string_view given, std::string_view name);

}  // namespace hardtack::oci

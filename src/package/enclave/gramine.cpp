// gramine: the program, the template of its manifest, and a script that signs and runs it.
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "package/enclave/script.h"
#include "support/files.h"

namespace hardtack {
namespace {

using enclave::mib;

/// Beside the program's: one for messages between processes, one for timers, and one that shakes
/// hands over each new pipe.
constexpr int gramine_threads = 3;

/// An enclave is an address space, whose size is a power of two, and Gramine scatters things in it.
std::int64_t enclave_size(const enclave::Sizes& sizes) {
  const std::int64_t below_the_program = 16 * mib;  // It is linked at a fixed address.
  const std::int64_t before_the_break = 32 * mib;   // At most: the gap is random.
  const std::int64_t gramine = 16 * mib + (sizes.threads + gramine_threads) * mib / 2;
  // The stack lands anywhere in what is left, so only half of that is sure to be in one piece.
  const std::int64_t total =
      below_the_program + sizes.image + before_the_break + gramine + sizes.stack + 2 * sizes.heap;
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(total)));
}

/// Of the registers of "avx" or "avx512". Those that are on are saved at each exit from the
/// enclave, so what no kernel uses is turned off.
std::string_view register_setting(const Target& target, std::string_view feature) {
  const auto uses_them = [&](const Isa& isa) { return isa.name.starts_with(feature); };
  if (uses_them(target.isa)) return "required";
  return std::ranges::any_of(target.faster_isas, uses_them) ? "unspecified" : "disabled";
}

/// What the template says of this build. The rest of it is the same for all.
std::string manifest_head(const enclave::Contents& contents, const Target& target) {
  return fmt::format(R"(# Written by hardtack. gramine.sh renders it with gramine-manifest.
{{% set program = "{program}" -%}}
{{% set is_server = {is_server} -%}}
{{% set has_weights = {has_weights} -%}}
{{% set arguments = ["{arguments}"] %}}
# For a program that needs {memory} MiB at its largest dimensions, and for Gramine itself.
sgx.enclave_size = "{enclave_size}M"
sgx.max_threads = {threads}
sys.stack.size = "{stack}M"

sgx.cpu_features.avx = "{avx}"
sgx.cpu_features.avx512 = "{avx512}"
sgx.cpu_features.amx = "disabled"
)",
                     fmt::arg("program", contents.program),
                     fmt::arg("is_server", contents.is_server),
                     fmt::arg("has_weights", !contents.weights.empty()),
                     fmt::arg("arguments", fmt::join(contents.arguments, "\", \"")),
                     fmt::arg("memory", contents.sizes.memory() / mib),
                     fmt::arg("enclave_size", enclave_size(contents.sizes) / mib),
                     fmt::arg("threads", contents.sizes.threads + gramine_threads),
                     fmt::arg("stack", contents.sizes.stack / mib),
                     fmt::arg("avx", register_setting(target, "avx")),
                     fmt::arg("avx512", register_setting(target, "avx512")));
}

constexpr std::string_view manifest_body = R"jinja(
# These may be defined with -D:
#   key_server    HOST:PORT, which gives the key once it has attested the enclave
#   runtime       the folder of Gramine's glibc and libsecret_prov_attest.so
#   insecure_key  32 hex digits, in place of a key server: only for gramine-direct
#   plain_data    the executable's input and output are not encrypted
#   host, port    where the server listens
#   token         the server asks for the bearer token in token.txt
{% set provisioned = key_server is defined -%}
{% set runtime = runtime | default(gramine.runtimedir()) | string %}
sgx.debug = false
sys.disallow_subprocesses = true
loader.log_level = "error"

{% if provisioned -%}
# Gramine fetches the key in a preloaded library, which a static program cannot have. So env starts
# first and is replaced by the program, in the same enclave, which keeps the key.
libos.entrypoint = "/bin/env"
sgx.remote_attestation = "dcap"
loader.env.LD_LIBRARY_PATH = "/lib"
loader.env.LD_PRELOAD = "libsecret_prov_attest.so"
loader.env.SECRET_PROVISION_CONSTRUCTOR = "1"
loader.env.SECRET_PROVISION_SET_KEY = "default"
loader.env.SECRET_PROVISION_CA_CHAIN_PATH = "/etc/ca.pem"
loader.env.SECRET_PROVISION_SERVERS = {{ key_server | tojson }}
sys.enable_extra_runtime_domain_names_conf = true
{% else -%}
libos.entrypoint = "/app/{{ program }}"
{% endif -%}
{% if insecure_key is defined -%}
fs.insecure__keys.default = {{ insecure_key | tojson }}
{% endif %}
# The arguments are signed, so that the host cannot choose them.
loader.argv = [
{%- if provisioned %}
  "env",
{%- endif %}
  "/app/{{ program }}",
  {{ arguments | map("tojson") | join(", ") }},
{%- if has_weights %}
  "--weights", "/secret/weights",
{%- endif %}
{%- if is_server %}
  "--host", {{ host | default("127.0.0.1") | tojson }},
  "--port", {{ port | default("8000") | tojson }},
{%- else %}
  "-i", "/data/input", "-o", "/data/output.npz",
{%- endif %}
{%- if token is defined %}
  "--token-file", "/etc/token",
{%- endif %}
]

fs.root.type = "tmpfs"
fs.mounts = [
  { path = "/app/{{ program }}", uri = "file:{{ program }}" },
{%- if has_weights %}
  { path = "/secret/weights", uri = "file:weights.encrypted", type = "encrypted" },
{%- endif %}
{%- if plain_data is defined %}
  { path = "/data", uri = "file:run-data" },
{%- elif not is_server %}
  { path = "/data", uri = "file:run-data", type = "encrypted" },
{%- endif %}
{%- if token is defined %}
  { path = "/etc/token", uri = "file:token.txt" },
{%- endif %}
{%- if provisioned %}
  { path = "/bin/env", uri = "file:launcher.bin" },
  { path = "/lib", uri = {{ ("file:" ~ runtime) | tojson }} },
  { path = "/etc/ca.pem", uri = "file:ca.pem" },
  { path = "/etc/hosts", uri = "file:hosts.txt" },
{%- endif %}
]

sgx.trusted_files = [
  "file:{{ program }}",
{%- if token is defined %}
  "file:token.txt",
{%- endif %}
{%- if provisioned %}
  "file:launcher.bin",
  {{ ("file:" ~ runtime ~ "/") | tojson }},
  "file:ca.pem",
  "file:hosts.txt",
{%- endif %}
]
{% if plain_data is defined %}
sgx.allowed_files = ["file:run-data/"]
{% endif -%}
{% if is_server %}
# The host may tell the server, once, to finish its requests and stop.
sys.enable_sigterm_injection = true
{% endif -%}
)jinja";

}  // namespace

void make_gramine(const PackageInput& input, const std::filesystem::path& out) {
  const enclave::Contents contents =
      enclave::prepare(input, "gramine", enclave::Linking::static_musl, out);
  write_file(contents.folder / "enclave.manifest.template",
             manifest_head(contents, *input.target) + std::string(manifest_body));
  enclave::write_script(contents, "gramine");
}

}  // namespace hardtack

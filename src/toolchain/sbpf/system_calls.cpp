#include "toolchain/sbpf/system_calls.h"

#include <algorithm>
#include <bit>

namespace hardtack::sbpf {
namespace {

constexpr std::string_view names[] = {
    "abort",
    "sol_alt_bn128_compression",
    "sol_alt_bn128_group_op",
    "sol_create_program_address",
    "sol_curve_group_op",
    "sol_curve_multiscalar_mul",
    "sol_curve_validate_point",
    "sol_get_clock_sysvar",
    "sol_get_epoch_rewards_sysvar",
    "sol_get_epoch_schedule_sysvar",
    "sol_get_epoch_stake",
    "sol_get_last_restart_slot",
    "sol_get_processed_sibling_instruction",
    "sol_get_rent_sysvar",
    "sol_get_return_data",
    "sol_get_stack_height",
    "sol_get_sysvar",
    "sol_invoke_signed_c",
    "sol_invoke_signed_rust",
    "sol_keccak256",
    "sol_log_",
    "sol_log_64_",
    "sol_log_compute_units_",
    "sol_log_data",
    "sol_log_pubkey",
    "sol_memcmp_",
    "sol_memcpy_",
    "sol_memmove_",
    "sol_memset_",
    "sol_panic_",
    "sol_poseidon",
    "sol_secp256k1_recover",
    "sol_set_return_data",
    "sol_sha256",
    "sol_try_find_program_address",
};

}  // namespace

bool is_system_call(std::string_view name) { return std::ranges::count(names, name) > 0; }

// The 32-bit MurmurHash3, with a seed of zero.
std::uint32_t system_call_number(std::string_view name) {
  std::uint32_t hash = 0;
  for (std::size_t start = 0; start < name.size(); start += 4) {
    const std::string_view bytes = name.substr(start, 4);
    std::uint32_t word = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      word |= std::uint32_t{static_cast<unsigned char>(bytes[i])} << (8 * i);
    hash ^= std::rotl(word * 0xcc9e2d51U, 15) * 0x1b873593U;
    if (bytes.size() == 4) hash = std::rotl(hash, 13) * 5 + 0xe6546b64U;
  }
  hash ^= static_cast<std::uint32_t>(name.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6bU;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
  return hash ^ hash >> 16;
}

}  // namespace hardtack::sbpf

#include "run/data/wav.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "run/data/layout.h"
#include "support/progress.h"
#include "support/text.h"

namespace hardtack {
namespace {

constexpr std::uint64_t pcm_encoding = 1;
constexpr std::uint64_t float_encoding = 3;
constexpr std::uint64_t extensible_encoding = 0xfffe;

std::uint64_t little_endian(std::string_view bytes, std::size_t at, std::size_t width) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) {
    value |= std::uint64_t{static_cast<unsigned char>(bytes[at + i])} << (8 * i);
  }
  return value;
}

struct Sound {
  std::int64_t channels = 0;
  std::size_t sample_bytes = 0;
  bool is_float = false;
  std::string_view data;

  std::int64_t frames() const {
    return static_cast<std::int64_t>(data.size() / sample_bytes) / channels;
  }

  /// From -1 to 1.
  double sample(std::int64_t frame, std::int64_t channel) const {
    const std::uint64_t bits =
        little_endian(data, (frame * channels + channel) * sample_bytes, sample_bytes);
    if (is_float && sample_bytes == 8) return std::bit_cast<double>(bits);
    if (is_float) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    if (sample_bytes == 1) return (static_cast<double>(bits) - 128) / 128;
    const auto left_aligned = static_cast<std::int64_t>(bits << (64 - 8 * sample_bytes));
    return static_cast<double>(left_aligned) / 0x1p63;
  }
};

std::string_view find_chunk(std::string_view file, std::string_view name) {
  // A program that writes to a pipe cannot go back to fill in the length.
  constexpr std::uint64_t unknown_length = 0x7ffff000;
  for (std::size_t at = 12; at + 8 <= file.size();) {
    const std::uint64_t length = little_endian(file, at + 4, 4);
    if (file.substr(at, 4) == name) {
      // Nor can a recorder that is stopped. Its header says that the file ends here.
      if (length == 0 && little_endian(file, 4, 4) <= at) return file.substr(at + 8);
      if (length > file.size() - at - 8 && length < unknown_length) break;
      return file.substr(at + 8, length);
    }
    at += 8 + length + length % 2;
  }
  throw UserError("the WAV file is cut short: it has no whole \"{}\" chunk", name)
      .with_hint("copy or record it again");
}

Sound parse_wav(std::string_view file) {
  constexpr std::string_view cure = "convert it: ffmpeg -i FILE -c:a pcm_s16le sound.wav";
  if (file.starts_with("RF64") || file.starts_with("RIFX")) {
    throw UserError("it is a WAV file of the {} kind, which is not read", file.substr(0, 4))
        .with_hint("{}", cure);
  }
  if (file.size() < 12 || !file.starts_with("RIFF") || file.substr(8, 4) != "WAVE") {
    throw UserError("it is not a WAV file").with_hint("{}", cure);
  }
  const std::string_view format = find_chunk(file, "fmt ");
  if (format.size() < 16 || little_endian(format, 2, 2) == 0) {
    throw UserError("the WAV file's header is damaged").with_hint("{}", cure);
  }
  std::uint64_t encoding = little_endian(format, 0, 2);
  if (encoding == extensible_encoding && format.size() >= 26) {
    encoding = little_endian(format, 24, 2);
  }
  const std::uint64_t bits = little_endian(format, 14, 2);
  const bool is_pcm = encoding == pcm_encoding && bits >= 8 && bits <= 32;
  const bool is_float = encoding == float_encoding && (bits == 32 || bits == 64);
  if (!is_pcm && !is_float) {
    throw UserError("the sound is neither PCM nor floating point (encoding {}, {} bits)", encoding,
                    bits)
        .with_hint("{}", cure);
  }
  const std::uint64_t channels = little_endian(format, 2, 2);
  const std::uint64_t sample_bytes = (bits + 7) / 8;
  const std::uint64_t frame_bytes = little_endian(format, 12, 2);
  if (frame_bytes > channels * sample_bytes) {
    throw UserError("cannot tell where each sample's {} bits lie in a frame of {} bytes", bits,
                    frame_bytes)
        .with_hint("{}", cure);
  }
  return {.channels = static_cast<std::int64_t>(channels),
          .sample_bytes = sample_bytes,
          .is_float = is_float,
          .data = find_chunk(file, "data")};
}

/// Whether the input fixes the axis that is `from_end` before its end at this size.
bool has_fixed_axis(const DeclaredInput& input, std::size_t from_end, std::int64_t size) {
  return input.extents && input.extents->size() >= 2 &&
         (*input.extents)[input.extents->size() - from_end] == size;
}

/// How many frames one step of a stream takes, if the input fixes that.
std::optional<std::int64_t> chunk_frames(const DeclaredInput& input, bool channels_last) {
  if (input.role != InputRole::stream || !input.extents) return std::nullopt;
  const std::int64_t frames =
      input.extents->empty() ? 1 : input.extents->end()[channels_last ? -2 : -1];
  if (frames > 0) return frames;
  note(fmt::format(
      "'{}' takes any length, so all the sound is one step; --shape sets a chunk's size",
      printable(input.name)));
  return std::nullopt;
}

}  // namespace

Tensor decode_wav(std::string_view bytes, const DeclaredInput& input) {
  const Sound sound = parse_wav(bytes);
  const bool mixed =
      !has_fixed_axis(input, 2, sound.channels) && !has_fixed_axis(input, 1, sound.channels);
  const std::int64_t channels = mixed ? 1 : sound.channels;
  const bool channels_first = has_fixed_axis(input, 2, channels);
  const bool channels_last = !channels_first && has_fixed_axis(input, 1, channels);

  const std::optional<std::int64_t> chunk = chunk_frames(input, channels_last);
  const std::int64_t frames = chunk.value_or(sound.frames());
  const std::int64_t steps = chunk ? (sound.frames() + frames - 1) / frames : 1;

  std::vector<double> samples(steps * frames * channels);  // Silence fills the last chunk.
  for (std::int64_t at = 0; at < sound.frames(); ++at) {
    const std::span step = std::span(samples).subspan(at / frames * frames * channels);
    const std::int64_t frame = at % frames;
    for (std::int64_t channel = 0; channel < sound.channels; ++channel) {
      const double sample = sound.sample(at, channel);
      if (mixed) {
        step[frame] += sample / static_cast<double>(sound.channels);
      } else {
        step[channels_first ? channel * frames + frame : frame * channels + channel] = sample;
      }
    }
  }
  if (!is_float(input.dtype)) {
    for (double& sample : samples) sample = std::clamp(std::round(sample * 32768), -32768., 32767.);
  }

  Extents extents = {frames};
  if (channels_first) extents.insert(extents.begin(), channels);
  if (channels_last) extents.push_back(channels);
  if (chunk && input.extents == Extents{}) extents.clear();
  const std::optional<Extents> padded = with_leading_ones(extents, input);
  if (!padded) {
    throw UserError("a sound of {} samples in {} channel{} does not fit input \"{}\", which is {}",
                    sound.frames(), sound.channels, sound.channels == 1 ? "" : "s", input.name,
                    describe_type(input))
        .with_hint("give it the model's length and channels, or prepare an .npy file");
  }
  extents = *padded;
  if (chunk) extents.insert(extents.begin(), steps);
  return Tensor::from_doubles(DType::f64, extents, samples);
}

}  // namespace hardtack

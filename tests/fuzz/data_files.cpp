// CSV, JSON, WAV and EXIF: three choices, of the format, the type and the shape, and the file.
#include <iterator>

#include "harness.h"
#include "run/data/csv.h"
#include "run/data/exif.h"
#include "run/data/json.h"
#include "run/data/wav.h"

void hardtack::fuzz::parse(std::string_view bytes) {
  static constexpr DType types[] = {DType::f32, DType::i64, DType::u8,     DType::f16,
                                    DType::f64, DType::i16, DType::boolean};
  static const std::optional<Extents> shapes[] = {
      Extents{-1, -1}, Extents{-1, 3},    Extents{2, 3}, Extents{-1},
      Extents{},       Extents{1, 2, -1}, Extents{0, 3}, std::nullopt};
  const int format = take_choice(bytes) % 4;
  DeclaredInput input{.name = "x"};
  input.dtype = types[take_choice(bytes) % std::size(types)];
  const std::uint8_t shape = take_choice(bytes);
  input.extents = shapes[shape % std::size(shapes)];
  if (input.extents) input.labels.resize(input.extents->size());
  if (shape >= 128) input.role = InputRole::stream;

  if (format == 0) decode_csv(bytes, input);
  if (format == 1) decode_json(bytes, [&](const auto&) -> const DeclaredInput& { return input; });
  if (format == 2) decode_wav(bytes, input);
  if (format == 3) exif_orientation(bytes);
}

#include <string.h>

#include "zip.h"

enum {
  MAX_CODE_BITS = 15,
  LITERAL_SYMBOLS = 288,
  DISTANCE_SYMBOLS = 32,
  LENGTH_SYMBOLS = 19, /* of the code in which the other two are described */
  END_OF_BLOCK = 256
};

typedef struct stream {
  const uint8_t* in;
  const uint8_t* in_end;
  uint32_t bits; /* read from `in` and not yet used, the next one lowest */
  int bit_count;
  bool broken;
  uint8_t* out;
  size_t written;
  size_t capacity;
  bool is_too_long;
} stream;

static bool has_room(stream* s, size_t bytes) {
  s->is_too_long = bytes > s->capacity - s->written;
  return !s->is_too_long;
}

static uint32_t take_bits(stream* s, int count) {
  for (; s->bit_count < count; s->bit_count += 8) {
    if (s->in == s->in_end) {
      s->broken = true;
      return 0;
    }
    s->bits |= (uint32_t)*s->in++ << s->bit_count;
  }
  const uint32_t value = s->bits & ((1u << count) - 1);
  s->bits >>= count;
  s->bit_count -= count;
  return value;
}

/* A canonical Huffman code: the codes of one length are consecutive numbers. */
typedef struct code {
  uint16_t counts[MAX_CODE_BITS + 1]; /* of each length */
  uint16_t symbols[LITERAL_SYMBOLS];  /* in the order of their codes */
} code;

static void make_code(code* made, const uint8_t* lengths, int count) {
  memset(made->counts, 0, sizeof made->counts);
  for (int symbol = 0; symbol < count; ++symbol) {
    if (lengths[symbol] > 0) ++made->counts[lengths[symbol]];
  }
  int places[MAX_CODE_BITS + 1] = {0};
  for (int length = 1; length <= MAX_CODE_BITS; ++length)
    places[length] = places[length - 1] + made->counts[length - 1];
  for (int symbol = 0; symbol < count; ++symbol) {
    if (lengths[symbol] > 0) made->symbols[places[lengths[symbol]]++] = (uint16_t)symbol;
  }
}

static unsigned take_symbol(stream* s, const code* c) {
  const uint16_t* symbols = c->symbols;
  uint32_t place = 0; /* among the codes of the current length */
  for (int length = 1; length <= MAX_CODE_BITS; ++length) {
    place = place << 1 | take_bits(s, 1);
    if (place < c->counts[length]) return symbols[place];
    place -= c->counts[length];
    symbols += c->counts[length];
  }
  s->broken = true;
  return 0;
}

/* Lengths and distances are like floats: a symbol is an exponent and the top bits of a fraction,
 * and the rest of the fraction follows it. */
static size_t take_number(stream* s, unsigned symbol, int top_bits) {
  const unsigned group = 1u << top_bits;
  if (symbol < 2 * group) return symbol;
  const int extra_bits = (int)(symbol / group) - 1;
  return ((size_t)(group + symbol % group) << extra_bits) + take_bits(s, extra_bits);
}

static bool decode_block(stream* s, const uint8_t* lengths, int literal_count, int distance_count) {
  code literals, distances;
  make_code(&literals, lengths, literal_count);
  make_code(&distances, lengths + literal_count, distance_count);
  for (;;) {
    const unsigned symbol = take_symbol(s, &literals);
    if (s->broken || symbol > 285) return false;
    if (symbol == END_OF_BLOCK) return true;
    if (symbol < END_OF_BLOCK) {
      if (!has_room(s, 1)) return false;
      s->out[s->written++] = (uint8_t)symbol;
      continue;
    }
    size_t length = symbol == 285 ? 258 : 3 + take_number(s, symbol - 257, 2);
    const size_t distance = 1 + take_number(s, take_symbol(s, &distances), 1);
    if (distance > s->written || !has_room(s, length)) return false;
    for (; length > 0; --length, ++s->written) s->out[s->written] = s->out[s->written - distance];
  }
}

static bool stored_block(stream* s) {
  take_bits(s, s->bit_count);
  const size_t length = take_bits(s, 16);
  const size_t complement = take_bits(s, 16);
  if (s->broken || (length ^ complement) != 0xffff) return false;
  if (length > (size_t)(s->in_end - s->in) || !has_room(s, length)) return false;
  memcpy(s->out + s->written, s->in, length);
  s->in += length;
  s->written += length;
  return true;
}

static bool fixed_block(stream* s) {
  uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
  memset(lengths, 8, LITERAL_SYMBOLS);
  memset(lengths + 144, 9, 256 - 144);
  memset(lengths + 256, 7, 280 - 256);
  memset(lengths + LITERAL_SYMBOLS, 5, DISTANCE_SYMBOLS);
  return decode_block(s, lengths, LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

static bool dynamic_block(stream* s) {
  static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8,  7, 9,  6, 10, 5,
                                                11, 4,  12, 3, 13, 2, 14, 1, 15};
  const int literal_count = 257 + (int)take_bits(s, 5);
  const int distance_count = 1 + (int)take_bits(s, 5);
  const int described = 4 + (int)take_bits(s, 4);
  uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
  for (int i = 0; i < described; ++i) lengths[order[i]] = (uint8_t)take_bits(s, 3);
  code length_code;
  make_code(&length_code, lengths, LENGTH_SYMBOLS);

  const size_t total = (size_t)literal_count + (size_t)distance_count;
  for (size_t filled = 0; filled < total;) {
    const unsigned symbol = take_symbol(s, &length_code);
    unsigned length = symbol;
    size_t repeats = 1;
    if (symbol == 16) {
      if (filled == 0) return false;
      length = lengths[filled - 1];
      repeats = 3 + take_bits(s, 2);
    } else if (symbol > 16) {
      length = 0;
      repeats = symbol == 17 ? 3 + take_bits(s, 3) : 11 + take_bits(s, 7);
    }
    if (s->broken || repeats > total - filled) return false;
    memset(lengths + filled, (int)length, repeats);
    filled += repeats;
  }
  return decode_block(s, lengths, literal_count, distance_count);
}

ht_inflated ht_inflate_up_to(const uint8_t* in, size_t in_bytes, uint8_t* out, size_t out_bytes) {
  stream s = {.in = in, .in_end = in + in_bytes, .out = out, .capacity = out_bytes};
  for (bool last = false; !last;) {
    last = take_bits(&s, 1);
    bool decoded = false;
    switch (take_bits(&s, 2)) {
      case 0: decoded = stored_block(&s); break;
      case 1: decoded = fixed_block(&s); break;
      case 2: decoded = dynamic_block(&s); break;
      default: break;
    }
    if (!decoded || s.broken) return (ht_inflated){s.written, false, s.is_too_long && !s.broken};
  }
  return (ht_inflated){s.written, true, false};
}

bool ht_inflate(const uint8_t* in, size_t in_bytes, uint8_t* out, size_t out_bytes) {
  const ht_inflated inflated = ht_inflate_up_to(in, in_bytes, out, out_bytes);
  return inflated.is_whole && inflated.bytes == out_bytes;
}

#include "lattice/rlwe/bliss_sampler.h"

#include "lattice/rlwe/bliss_tables.h"

static uint8_t next_byte(struct BlissRandom* random) {
  if (random->left == 0) {
    rlwe_expand(random->bytes, sizeof random->bytes, random->seed, (uint8_t)(random->block >> 16),
                (uint16_t)random->block);
    random->block += sizeof random->bytes / 16;
    random->left = sizeof random->bytes;
  }
  return random->bytes[--random->left];
}

uint8_t bliss_bit(struct BlissRandom* random) {
  if (random->bits <= 1) random->bits = next_byte(random) | 0x80;
  const uint8_t bit = random->bits & 1;
  random->bits >>= 1;
  return bit;
}

// A uniform fraction whose bytes are drawn when a comparison first needs them.
struct Fraction {
  uint8_t bytes[8];
  uint8_t known;
};

static inline const RLWE_FLASH uint8_t* top_byte(const RLWE_FLASH uint64_t* bound) {
  return (const RLWE_FLASH uint8_t*)bound + 7;  // little-endian
}

static __attribute__((noinline)) uint8_t is_below(struct BlissRandom* random, struct Fraction* fraction,
                                                  const RLWE_FLASH uint64_t* bound) {
  const RLWE_FLASH uint8_t* digit = top_byte(bound);
  for (uint8_t i = 0; i < 8; ++i, --digit) {
    if (i == fraction->known) fraction->bytes[fraction->known++] = next_byte(random);
    if (fraction->bytes[i] != *digit) return fraction->bytes[i] < *digit;
  }
  return 0;
}

static int16_t narrow_gaussian(struct BlissRandom* random) {
  const uint8_t first = next_byte(random);
  struct Fraction fraction;
  fraction.bytes[0] = first;
  fraction.known = 1;
  uint8_t low = 0;
  for (uint8_t high = BLISS_TAILS; low != high;) {
    const uint8_t middle = (uint8_t)(low + (uint8_t)(high - low) / 2);
    const uint8_t top = *top_byte(&kBlissTails[middle]);
    if (first != top ? first < top : is_below(random, &fraction, &kBlissTails[middle])) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return (int16_t)(bliss_bit(random) ? low : -low);
}

// 1 + 11^2 = 122
int16_t bliss_gaussian(struct BlissRandom* random) {
  const int16_t low = narrow_gaussian(random);
  return (int16_t)(low + 11 * narrow_gaussian(random));
}

uint8_t bliss_chance_exp(struct BlissRandom* random, uint32_t x) {
  for (uint8_t i = 0; x != 0; ++i, x >>= 1) {
    struct Fraction fraction = {{0}, 0};
    if (i == BLISS_EXPONENTIALS || ((x & 1) != 0 && !is_below(random, &fraction, &kBlissExponentials[i]))) return 0;
  }
  return 1;
}

// With p = exp(-x / sigma^2), this is p / (1 - (1 - p) (1 + p) / 2) = 2 p / (1 + p^2).
uint8_t bliss_chance_sech(struct BlissRandom* random, uint32_t x) {
  while (!bliss_chance_exp(random, 2 * x)) {
    if (!bliss_bit(random) && !bliss_chance_exp(random, 2 * x)) return 0;
  }
  return 1;
}

// Liu et al.'s encryption, for comparison only: it resists no active attack, about one message in 40 comes out wrong at
// n = 512, and its sampler is not constant-time. Random bytes come from a register, as theirs came from an AES engine.
#include "lattice/rlwe/arithmetic.h"
#include "tests/embedded/firmware/port.h"

#define N RLWE_MAX_N

// Entry j is 2^16 times the chance of a magnitude above j, for s = 12.18 or 11.31.
#if N == 512
static const __flash uint16_t kTails[] = {60155, 49619, 39732, 30838, 23169, 16832, 11811, 7998, 5223, 3287, 1992,
                                          1163,  653,   352,   183,   91,    43,    20,    8,    3,    1,    0};
#else
static const __flash uint16_t kTails[] = {59741, 48433, 37928, 28638, 20814, 14543, 9756, 6277, 3870, 2285,
                                          1291,  697,   360,   178,   83,    37,    16,   6,    2,    0};
#endif

static uint8_t guide[256];  // the least magnitude for each high byte
static int16_t a[N];
static int16_t p[N];
static int16_t r2[N];
static int16_t c1[N];
static int16_t c2[N];
static int16_t e[N];
static uint8_t message[N / 8];

static void sample(int16_t* poly) {
  for (const int16_t* end = poly + N; poly != end; ++poly) {
    const uint8_t high = take_byte();
    const uint16_t fraction = (uint16_t)high << 8 | take_byte();
    uint8_t magnitude = guide[high];
    while (fraction < kTails[magnitude]) ++magnitude;
    *poly = take_byte() & 1 ? magnitude : -magnitude;
  }
}

static void sample_in_ntt_form(int16_t* poly) {
  sample(poly);
  rlwe_ntt(N, poly);
#if N == 256
  rlwe_normalise(N, poly);  // since its last layer does not reduce
#endif
}

static void add(int16_t* sum, const int16_t* other) {
  for (uint16_t i = 0; i < N; ++i) sum[i] += other[i];
}

// p = r1 - a * r2, so that c1 * r2 + c2 is the message and noise.
OPERATION generate(void) {
  take(a, sizeof a);
  rlwe_normalise(N, a);
  sample_in_ntt_form(r2);
  sample_in_ntt_form(e);
  for (uint16_t i = 0; i < N; ++i) p[i] = -a[i];
  rlwe_multiply(N, p, r2);
  add(p, e);
  rlwe_normalise(N, p);
}

OPERATION encrypt(void) {
  sample_in_ntt_form(c1);
  __builtin_memcpy(c2, c1, sizeof c2);
  rlwe_multiply(N, c1, a);
  sample_in_ntt_form(e);
  add(c1, e);
  rlwe_normalise(N, c1);
  rlwe_multiply(N, c2, p);
  rlwe_inverse_ntt(N, c2);
  sample(e);
  int16_t* value = e;
  for (uint8_t i = 0; i < N / 8; ++i) {
    for (uint8_t bit = 1; bit != 0; bit <<= 1) *value++ += (message[i] & bit) != 0 ? RLWE_Q / 2 : 0;
  }
  add(c2, e);
  rlwe_normalise(N, c2);
}

OPERATION decrypt(void) {
  rlwe_multiply(N, c1, r2);
  rlwe_inverse_ntt(N, c1);
  const int16_t* mask = c1;
  const int16_t* masked = c2;
  for (uint8_t i = 0; i < N / 8; ++i) {
    uint8_t byte = 0;
    for (uint8_t bit = 1; bit != 0; bit <<= 1) {
      // The sum is in (-0.75 q, 1.75 q), and a one is near q / 2 mod q.
      int16_t value = (int16_t)(*mask++ + *masked++ - RLWE_Q / 2);
      if (value < 0) value = -value;
      if (value < RLWE_Q / 4 || value > RLWE_Q - RLWE_Q / 4) byte |= bit;
    }
    message[i] = byte;
  }
}

int main(void) {
  for (uint16_t high = 0; high < 256; ++high) {
    while ((high << 8 | 0xff) < kTails[guide[high]]) ++guide[high];
  }
  for (;;) {
    const uint8_t letter = take_byte();
    if (letter == 'g') generate();
    if (letter == 'e') {
      take(message, sizeof message);
      TIMED(encrypt());
    }
    if (letter == 'd') {
      TIMED(decrypt());
      give(message, sizeof message);
    }
    DONE();
  }
}

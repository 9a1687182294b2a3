// How test firmware talks to tests/embedded/probe.h: through three spare registers.
#ifndef PORTCULLIS_TESTS_EMBEDDED_FIRMWARE_PORT_H
#define PORTCULLIS_TESTS_EMBEDDED_FIRMWARE_PORT_H

#include <avr/io.h>
#include <stdint.h>

#ifndef GPIOR0
#define GPIOR0 GPIO0
#define GPIOR1 GPIO1
#define GPIOR2 GPIO2
#endif

// Past the end of the input, it reads random bytes.
static inline uint8_t take_byte(void) { return GPIOR0; }

static inline void take(void* data, uint16_t length) {
  for (uint8_t* byte = data; length-- != 0; ++byte) *byte = GPIOR0;
}

static inline void give(const void* data, uint16_t length) {
  for (const uint8_t* byte = data; length-- != 0; ++byte) GPIOR1 = *byte;
}

static inline void mark(uint8_t what) {
  __asm__ volatile("" ::: "memory");
  GPIOR2 = what;
  __asm__ volatile("" ::: "memory");
}

#define TIMED(work) \
  do {              \
    mark(1);        \
    work;           \
    mark(2);        \
  } while (0)

#define DONE() mark(3)
#define OPERATION static __attribute__((noinline)) void

#endif

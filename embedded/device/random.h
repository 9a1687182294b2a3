#ifndef PORTCULLIS_EMBEDDED_DEVICE_RANDOM_H
#define PORTCULLIS_EMBEDDED_DEVICE_RANDOM_H

#include "embedded/portcullis_device.h"

// A number below 2^63 that is greater than all before it, across resets.
enum PclStatus next_position(uint64_t* position);

#endif

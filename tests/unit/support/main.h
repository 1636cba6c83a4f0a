/* main.h: what the runner calls around each test. */
#pragma once

#include <stdint.h>

void inputs_begin(uint32_t seed);
void inputs_end(void);

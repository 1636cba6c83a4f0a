/* pace.h: background work that makes way for clients. While they are busy, it rests between its
 * steps for a multiple of the time that they took.
 * Threads: A pace belongs to the thread that began it. */
#pragma once

#include <stdbool.h>

/* Whether the work should make way now. */
typedef bool pace_judge(void *context);

/* `percent` is the share of the time that it may work, from 1 to 100. */
void pace_begin(unsigned percent, pace_judge *must_yield, void *context);
void pace_end(void);
/* Call between steps, with no lock that clients need. Outside a pace it does nothing. */
void pace_rest(void);

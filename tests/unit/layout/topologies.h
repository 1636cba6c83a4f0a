/* topologies.h: topologies and layouts that are written as text, for tables. */
#pragma once

#include "keys/records/extent_record.h"
#include "src/layout/topology.h"

/* A letter is a drive, a blank parts nodes, and a bar parts zones:
 *     u up      f full      d draining      - down      o out      x draining and out      g gone
 * A digit is a drive that is up and has that many times the usual weight. The drives' ids count
 * from 1. The result is in the scratch arena. */
struct topology *topology_from(const char *text, size_t parity);

/* The text has the ids of the shards' drives, each with a ! after it if it is damaged. */
struct shard_layout layout_from(size_t data_shards, const char *text);
const char *layout_text(const struct shard_layout *layout);

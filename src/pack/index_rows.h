/* index_rows.h: the keys and values of the local index. */
#pragma once

#include "keys/schema/key.h"
#include "keys/schema/value.h"
#include "src/pack/index.h"

#define TOTALS_KEY SLICE("!local|totals")

struct slice totals_encode(struct arena *arena, const struct index_totals *totals);
MUST_USE bool totals_decode(struct slice value, struct index_totals *out, struct error *err);

/* Its value is a number: the bytes of the pack that the index has seen. */
struct slice seen_key(struct arena *arena, uint32_t pack);

struct slice blob_key(struct arena *arena, const struct sha256 *sha);
struct slice blob_encode(struct arena *arena, const struct blob *blob);
/* An absent value is a blob that is nowhere. */
MUST_USE bool blob_decode(struct slice key, struct slice value, struct blob *out,
                          struct error *err);

struct slice extent_key(struct arena *arena, uint32_t pack, uint32_t offset);
struct slice extent_encode(struct arena *arena, const struct blob *blob);
MUST_USE bool extent_decode(struct slice key, struct slice value, struct extent *extent,
                            struct sha256 *sha);

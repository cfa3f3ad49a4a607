/* Sketches to and from the values of Redis and of PostgreSQL's hll extension.
 *
 * An importer is its format's validator: the value may hold anything. An exporter appends to
 * `out`, whose job it uses, and may make the sketch dense. */
#ifndef LRUBLOOM_HLL_FOREIGN_H
#define LRUBLOOM_HLL_FOREIGN_H

#include "base/buffer.h"
#include "hll/sketch.h"

/* Whether the value begins as Redis's do. None of PostgreSQL's does. */
bool hll_is_redis_value(Bytes value);

bool hll_import_redis(Job *job, Bytes value, Hll *sketch);
bool hll_export_redis(Hll *sketch, Buffer *out);

/* The value does not say what was hashed, so the caller gives one of the PostgreSQL hashes. */
bool hll_import_postgres(Job *job, Bytes value, HllHash hash, Hll *sketch);
bool hll_export_postgres(Hll *sketch, Buffer *out);

#endif

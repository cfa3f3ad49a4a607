/* Names the family of a key of Redis or memcached: user:17:cart is in user:*:cart.
 *
 * A key is masked, and cut into segments at each : and /. A segment becomes a * if it is an id, or
 * if so many different words stand in its place that they must be names of things. A family never
 * spells out a whole key. */
#ifndef LRUBLOOM_SOURCE_KEYSPACE_NAMES_H
#define LRUBLOOM_SOURCE_KEYSPACE_NAMES_H

#include "base/job.h"
#include "trace/keyspace.h"

typedef struct KeyNamer KeyNamer;
typedef struct FamilyName {
    char text[KEY_FAMILY_NAME_MAX + 1]; /* in printable ASCII, without blanks or a # */
} FamilyName;

KeyNamer *key_namer_create(Job *job);

/* Show it the keys first, or a few thousand of them. */
void key_namer_learn(KeyNamer *namer, Bytes key);
FamilyName key_namer_name(const KeyNamer *namer, Bytes key);

/* Whether the name has a word such as "session" or "queue". */
bool family_name_is_durable(const char *name);

/* The database that a key's prefix names, as in 3:user:17, or else 0. */
uint64_t key_database(Bytes key);

#endif

/* Sorts keys into families by their prefix: /img/, example.com/api/, session:. */
#ifndef LRUBLOOM_ADVICE_FINDINGS_GROUPS_H
#define LRUBLOOM_ADVICE_FINDINGS_GROUPS_H

#include "trace/dictionary.h"

/* How many bytes at the start of every key are the same, up to a separator. */
size_t keys_shared_prefix(const Dictionary *keys);

/* The key up to the end of its first part after the `shared` bytes. A part ends at a separator.
 * In a path that is a slash or question mark, and the host is no part of its own. */
Bytes key_group(Bytes key, size_t shared);

/* Each key's group by id, in a block of the job. `groups` starts as zeros and gets their names. */
KeyId *keys_group(Job *job, const Dictionary *keys, Dictionary *groups);

#endif

/*   SELECT * FROM c WHERE key IN (42.0, 'a', x'61');
 */
#ifndef LRUBLOOM_API_LIVE_IN_LIST_H
#define LRUBLOOM_API_LIVE_IN_LIST_H

#include "api/live/key_set.h"

/* Reads a list that was asked for whole, with sqlite3_vtab_in(), into an empty set. */
bool in_list_read(Call *call, sqlite3_value *list, KeySet *keys);

#endif

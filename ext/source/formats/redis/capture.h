/* A capture: what lrubloom-capture saw of a server. It is ASCII text, in this order.
 *
 *   lrubloom-capture 1
 *   server redis          facts, each a name and a value; a later one replaces an earlier
 *   census                if one was taken
 *   key ROW               the census, by last use; the note is the key's LFU counter, if any
 *   extra ROW             a key outside the sample, which only shows that its family exists
 *   get ROW               the requests: get, pass, set, fill or delete; the note is hit or miss
 *   touch ID TIME TTL     a new expiry for a key; a TTL of 0 is none
 *   flush DATABASE TIME   or - for all
 *   lack SENTENCE         something that the server would not tell
 *   done
 *
 * A ROW is FAMILY ID LENGTH SLOT TIME SIZE TTL NOTE, with - for a size or a note that is unknown.
 * The ID is 16 hexadecimal digits of a hash under a secret that was thrown away. LENGTH and SLOT
 * are those of the real key. The key of such a row in a trace is FAMILY#ID.
 *
 * The facts are the fields of a Capture. A fact with an unknown name is passed over. */
#ifndef LRUBLOOM_SOURCE_FORMATS_REDIS_CAPTURE_H
#define LRUBLOOM_SOURCE_FORMATS_REDIS_CAPTURE_H

#include "base/bytes.h"

#define CAPTURE_FIRST_LINE "lrubloom-capture 1"

Bytes captured_key_family(Bytes key);
uint64_t captured_key_id(Bytes key);

#endif

/* What memcached's watch stream shares with its other replies. */
#ifndef LRUBLOOM_SOURCE_FORMATS_MEMCACHED_WATCH_H
#define LRUBLOOM_SOURCE_FORMATS_MEMCACHED_WATCH_H

#include "base/bytes.h"

/* The value of name=value in a line, where `name` has its blank before it and its = after it. */
Bytes memcached_value(Bytes line, const char *name);

/* Undoes the server's %XX escapes, and returns the key's size. */
size_t memcached_decode_key(Bytes text, uint8_t *key, size_t capacity);

#endif

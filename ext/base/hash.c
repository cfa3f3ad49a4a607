#include "base/hash.h"

/* CRC-16/XMODEM, a byte at a time. */
unsigned hash_slot(Bytes key) {
    const uint8_t *open = key.size > 0 ? memchr(key.data, '{', key.size) : NULL;
    const uint8_t *close = open ? memchr(open, '}', (size_t)(key.data + key.size - open)) : NULL;
    if (close && close > open + 1)
        key = (Bytes){open + 1, (size_t)(close - open - 1)};
    unsigned crc = 0;
    for (size_t i = 0; i < key.size; i++) {
        unsigned top = (crc >> 8 ^ key.data[i]) & 0xff;
        top ^= top >> 4;
        crc = crc << 8 ^ top << 12 ^ top << 5 ^ top;
    }
    return crc % HASH_SLOTS;
}

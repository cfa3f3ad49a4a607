/* Hides the secrets in a user's keys and lines, since reports and errors get forwarded.
 *
 * Plain words and punctuation are kept, so that a key's family can still be recognised. A * takes
 * the place of a number, a token, an IP or e-mail address, the credentials in a URL, the value in
 * any name=value, and whatever follows a word such as "session" or "password":
 *
 *   session:9f8a7c61d2                        session:*
 *   shop.example/img/cat-4711.png?sig=x       shop.example/img/cat-*.png?sig=*
 *
 * Text that holds a Redis command is always cut after the command's name, because its arguments
 * are stored values. */
#ifndef LRUBLOOM_TEXT_MASK_H
#define LRUBLOOM_TEXT_MASK_H

#include "base/bytes.h"

enum { MASKED_SIZE_MAX = 200 };

/* Longer text is cut, and ends in "...". The bytes are not yet escaped for printing. */
typedef struct Masked {
    uint8_t data[MASKED_SIZE_MAX + sizeof "..."];
    size_t size;
} Masked;

static inline Bytes masked_bytes(const Masked *masked) {
    return (Bytes){masked->data, masked->size};
}

/* A key, or the name of a family of keys, for a report. `show_whole` masks only Redis values. */
Masked mask_key(Bytes key, bool show_whole);

/* A line or a cell. It also keeps dates and short fields, which show how a line is laid out. */
Masked mask_line(Bytes line);

/* Use these in place of bytes_quote() in any message that quotes the user's data. */
Quoted mask_quote_key(Bytes key);
Quoted mask_quote_line(Bytes line);

#endif

/* A JSON parser that reports what it meets and builds nothing, so it cannot run out of memory.
 * This header is read by C++ too, and so includes none of ours. */
#ifndef LRUBLOOM_SOURCE_INPUT_JSON_EVENTS_H
#define LRUBLOOM_SOURCE_INPUT_JSON_EVENTS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum JsonEvent {
    EVENT_NAME,   /* of a member */
    EVENT_SCALAR, /* a string without its escapes, or a number as written */
    EVENT_WORD,   /* true or false; "" for null */
    EVENT_OBJECT,
    EVENT_ARRAY,
    EVENT_END, /* of either */
} JsonEvent;

/* Returns whether to go on. The parser recurses, so a listener must stop it at some depth. */
typedef bool JsonListener(void *context, JsonEvent event, const char *text, size_t size);

/* The parser loads aligned blocks of this size, which may reach past the text at either end. */
enum { JSON_BLOCK_SIZE = 16 };

/* Whether the text, which ends in a NUL, is one JSON value that the listener heard to its end.
 * Strings are unescaped where they lie, and last as long as the text. */
bool json_events_parse(char *text, JsonListener *listener, void *context);

#ifdef __cplusplus
}
#endif

#endif

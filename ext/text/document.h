/* JSON documents, such as descriptions and advice, as trees of Jansson's values. */
#ifndef LRUBLOOM_TEXT_DOCUMENT_H
#define LRUBLOOM_TEXT_DOCUMENT_H

#include "base/buffer.h"

#include <jansson.h>

enum { DOCUMENT_SIZE_MAX = 8 << 20 };

/* Whether text begins as a JSON object does. */
bool document_is_object(Bytes text);

/* The tree belongs to the job, and counts against its budget. Errors call the text `subject`, such
 * as "the source". */
json_t *document_parse(Job *job, const char *subject, Bytes text);

/* Hands a new reference to the job. NULL, as from a failed json_pack(), fails the job. */
json_t *document_keep(Job *job, json_t *value);

/* Appends the value's text. `flags` are those of json_dumps(). */
bool document_write(Buffer *text, const json_t *value, size_t flags);

/* A new reference to a string of a user's bytes, with \xNN for each that is no printable UTF-8.
 * NULL if the job has failed. */
json_t *document_string(Job *job, Bytes bytes);

/* A string's bytes; none for any other value. */
static inline Bytes document_bytes(const json_t *string) {
    return (Bytes){(const uint8_t *)json_string_value(string), json_string_length(string)};
}

/* The value as a message shows it: null, 1.5, 'text', an array. */
Quoted document_quote(const json_t *value);

/* Fails, and lists the known members, if the object has another. */
bool members_check(Job *job, const char *subject, const json_t *object, const char *const *known,
                   size_t count);

/* The member, or NULL if it is left out or null. */
const json_t *member_given(const json_t *object, const char *name);

/* Fails with "<name> must be <expectation>, not <value>". */
void member_explain(Job *job, const json_t *object, const char *name, const char *expectation);
static inline bool member_refuse(Job *job, const json_t *object, const char *name,
                                 const char *expectation) {
    member_explain(job, object, name, expectation);
    return false;
}

/* A member that is not given leaves the output as it was, holding the caller's default. */
bool member_integer(Job *job, const json_t *object, const char *name, int64_t min, int64_t max,
                    int64_t *integer);
bool member_real(Job *job, const json_t *object, const char *name, double *real);
bool member_seconds(Job *job, const json_t *object, const char *name, double *seconds); /* "10m" */
bool member_bytes(Job *job, const json_t *object, const char *name, uint64_t *bytes);   /* "4KiB" */

/* The text has no NUL but its last, and lasts as long as the object. */
bool member_text(Job *job, const json_t *object, const char *name, const char **text);

/* The position among `names` of the one given, in any letter case. */
bool member_choice(Job *job, const json_t *object, const char *name, const char *const *names,
                   size_t count, int *choice);

#endif

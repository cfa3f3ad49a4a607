/* SQL values as C values. Each reader returns false after failing the call's job. */
#ifndef LRUBLOOM_API_GLUE_ARGUMENTS_H
#define LRUBLOOM_API_GLUE_ARGUMENTS_H

#include "api/glue/call.h"
#include "text/document.h"
#include "text/number.h"

/* A value as a key. `bytes` point into the value or into `digits`, so a Key must not be copied. */
typedef struct Key {
    Bytes bytes;
    bool is_null; /* no key at all; `bytes` are then empty */
    bool is_blob;
    NumberText digits;
} Key;

/* A BLOB's bytes; the second gives any other value's text. `data` is NULL only if out of memory. */
static inline Bytes value_blob(sqlite3_value *value) {
    size_t size = (size_t)sqlite3_value_bytes(value);
    return (Bytes){size > 0 ? sqlite3_value_blob(value) : "", size};
}

Bytes value_bytes(sqlite3_value *value);

/* The key of a value of this type. `data` is NULL if the job has failed. */
Bytes value_key_bytes(Job *job, sqlite3_value *value, int type, NumberText *digits);

/* Text is settled here, without a call: this runs once for every row of a trace. */
ALWAYS_INLINE bool value_key(Job *job, sqlite3_value *value, Key *key) {
    int type = sqlite3_value_type(value);
    Bytes bytes = {0};
    if (type == SQLITE_TEXT) {
        bytes.data = sqlite3_value_text(value);
        bytes.size = (size_t)sqlite3_value_bytes(value);
    }
    if (!bytes.data || bytes.size > KEY_SIZE_MAX)
        bytes = value_key_bytes(job, value, type, &key->digits);
    key->bytes.data = bytes.data;
    key->bytes.size = bytes.size;
    key->is_null = type == SQLITE_NULL;
    key->is_blob = type == SQLITE_BLOB;
    return bytes.data;
}

/* Whether a value is exactly this, for seeing cheaply that a row repeats an argument. */
static inline bool value_is_integer(sqlite3_value *value, int64_t integer) {
    return sqlite3_value_type(value) == SQLITE_INTEGER && sqlite3_value_int64(value) == integer;
}

static inline bool value_is_text(sqlite3_value *value, const char *text) {
    return sqlite3_value_type(value) == SQLITE_TEXT &&
           bytes_equal(value_bytes(value), bytes_of_text(text));
}

/* Whether the value is a finite number or text that spells one. Records no error. */
bool value_number(sqlite3_value *value, Number *number);

/* The value as a message shows it: NULL, 1.5, 'text', a BLOB of 3 bytes. */
Quoted value_quote(sqlite3_value *value);

/* Whether an argument was passed and is not NULL. */
static inline bool argument_given(const Call *call, int index) {
    return index < call->argc && call->argv[index] &&
           sqlite3_value_type(call->argv[index]) != SQLITE_NULL;
}

/* Fails with "<name> must be <expectation>, not <value>". */
void argument_explain(Call *call, int index, const char *expectation);
static inline bool argument_refuse(Call *call, int index, const char *expectation) {
    argument_explain(call, index, expectation);
    return false;
}

/* For all of these, NULL is an error where the signature requires the argument. An optional one
 * that is NULL or left out leaves the output as it was, holding the caller's default. */
bool argument_integer(Call *call, int index, int64_t min, int64_t max, int64_t *integer);
bool argument_real(Call *call, int index, double *real);
bool argument_rate(Call *call, int index, double *rate); /* above 0 and below 1 */
bool argument_blob(Call *call, int index, Bytes *blob);

/* Text or a number, as text that ends in its only NUL and lasts as long as the argument. */
bool argument_text(Call *call, int index, const char **text);

/* For an argument that may be JSON. A BLOB is refused, with the remedy for SQLite's JSONB. */
bool argument_check_not_jsonb(Call *call, int index);

/* A JSON object, which belongs to the call's job. */
bool argument_document(Call *call, int index, json_t **object);

/* The position among `names` of the one given, in any letter case. */
bool argument_choice(Call *call, int index, const char *const *names, size_t count, int *choice);

/* The same for a value from elsewhere. `noun` says what is being chosen. */
bool value_choice(Job *job, sqlite3_value *value, const char *noun, const char *const *names,
                  size_t count, int *choice);

/* The positions in the `argv` of a virtual table's xCreate and xConnect. */
enum { ARGV_SCHEMA = 1, ARGV_NAME, ARGV_OPTIONS };

/* Reads the options of CREATE VIRTUAL TABLE, which are named by the call's signature. Each is
 * `name=value` or a bare value in its position, with or without quotes. `values` starts as zeros.
 */
bool module_options(Call *call, int argc, const char *const *argv, const char *example,
                    Bytes *values);

#endif

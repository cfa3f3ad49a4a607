/* The named parts of a row, listed only when they are asked for. */
#ifndef LRUBLOOM_SOURCE_FORMATS_FIELDS_H
#define LRUBLOOM_SOURCE_FORMATS_FIELDS_H

#include "base/buffer.h"

typedef struct Field {
    Bytes name, value;
    bool is_json; /* the value is JSON as it stands, and not text to be quoted */
} Field;

/* Start with `Fields fields = {.job = job}`. Names and values are borrowed. */
typedef struct Fields {
    Job *job;
    Field *items;
    size_t count, capacity;
    Bytes object; /* a JSON object that is not empty, whose members follow the items; or nothing */
} Fields;

/* A failure fails the job, so a run of these needs one job_ok() at its end. */
void fields_add(Fields *fields, Bytes name, Bytes text);
void fields_add_json(Fields *fields, Bytes name, Bytes json);
void fields_add_all(Fields *fields, const Fields *more);

/* The first with this name in any letter case, or NULL. */
const Field *fields_find(const Fields *fields, const char *name);

/* Appends them as a JSON object. */
void fields_write(const Fields *fields, Buffer *json);

/* Appends text as a JSON string. Bytes above ASCII are kept as they are. */
void buffer_append_json_string(Buffer *json, Bytes text);

#endif

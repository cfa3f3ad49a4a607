#include "source/formats/fields.h"

#include "base/memory.h"

static void add(Fields *fields, Field field) {
    Field *items = memory_reserve(fields->job, fields->items, &fields->capacity, fields->count + 1,
                                  sizeof *items);
    if (!items)
        return;
    fields->items = items;
    items[fields->count++] = field;
}

void fields_add(Fields *fields, Bytes name, Bytes text) {
    add(fields, (Field){name, text, .is_json = false});
}

void fields_add_json(Fields *fields, Bytes name, Bytes json) {
    add(fields, (Field){name, json, .is_json = true});
}

void fields_add_all(Fields *fields, const Fields *more) {
    for (size_t i = 0; i < more->count; i++)
        add(fields, more->items[i]);
}

const Field *fields_find(const Fields *fields, const char *name) {
    for (size_t i = 0; i < fields->count; i++)
        if (bytes_match(fields->items[i].name, name))
            return &fields->items[i];
    return NULL;
}

void buffer_append_json_string(Buffer *json, Bytes text) {
    buffer_append_byte(json, '"');
    size_t plain = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        buffer_append(json, (Bytes){text.data + plain, i - plain});
        buffer_printf(json, byte < ' ' ? "\\u%04x" : "\\%c", byte);
        plain = i + 1;
    }
    if (plain < text.size)
        buffer_append(json, bytes_after(text, plain));
    buffer_append_byte(json, '"');
}

void fields_write(const Fields *fields, Buffer *json) {
    buffer_append_byte(json, '{');
    for (size_t i = 0; i < fields->count; i++) {
        const Field *field = &fields->items[i];
        if (i > 0)
            buffer_append_byte(json, ',');
        buffer_append_json_string(json, field->name);
        buffer_append_byte(json, ':');
        if (field->is_json)
            buffer_append(json, field->value);
        else
            buffer_append_json_string(json, field->value);
    }
    if (fields->count > 0 && fields->object.size > 0)
        buffer_append_byte(json, ',');
    buffer_append(json, fields->object.size ? bytes_after(fields->object, 1) : bytes_of_text("}"));
}

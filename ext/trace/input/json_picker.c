#include "trace/input/json_picker.h"

#include "base/memory.h"
#include "trace/input/json_events.h"

void json_picker_add_path(JsonPicker *picker, const char *path) {
    Bytes text = bytes_of_text(strncmp(path, "$.", 2) == 0 ? path + 2 : path);
    for (size_t i = 0; i < text.size; i++)
        if (i == 0 || text.data[i - 1] == '.')
            picker->by_initial[text.data[i]] |= (PathSet)1 << picker->path_count;
    picker->paths[picker->path_count++] = text;
}

static void enter_member(JsonPicker *picker, Bytes name) {
    const JsonPlace *object = &picker->open[picker->open_count - 1];
    size_t end = object->depth + name.size;
    JsonPlace place = {.depth = end + 1, .is_in_array = object->is_in_array};
    for (PathSet set = object->passing & picker->by_initial[name.data[0]]; set; set &= set - 1) {
        Bytes path = picker->paths[__builtin_ctzll(set)];
        if (path.size < end || (path.size > end && path.data[end] != '.') ||
            memcmp(path.data + object->depth, name.data, name.size) != 0)
            continue;
        *(path.size == end ? &place.ending : &place.passing) |= set & -set;
    }
    picker->next = place;
}

static void keep_first(JsonPicker *picker, PathSet paths, Bytes text) {
    for (PathSet set = paths & ~picker->found; set; set &= set - 1)
        picker->values[__builtin_ctzll(set)] = text;
    picker->found |= paths;
}

static bool keep_value(JsonPicker *picker, Bytes text) {
    PathSet paths = picker->next.ending;
    keep_first(picker, paths, text);
    if (!picker->next.is_in_array)
        return true;
    JsonElement *elements =
        memory_reserve(picker->copy.job, picker->elements, &picker->element_capacity,
                       picker->element_count + 1, sizeof *elements);
    if (!elements)
        return false;
    picker->elements = elements;
    picker->arrays |= paths;
    elements[picker->element_count++] = (JsonElement){text, paths};
    return true;
}

static bool open_container(JsonPicker *picker, bool is_array) {
    if (picker->open_count == JSON_DEPTH_MAX)
        return false;
    picker->next.is_array = is_array;
    picker->next.is_in_array |= is_array;
    picker->open[picker->open_count++] = picker->next;
    return true;
}

static void close_container(JsonPicker *picker) {
    const JsonPlace *closed = &picker->open[--picker->open_count];
    if (closed->is_array) {
        picker->arrays |= closed->ending;
        keep_first(picker, closed->ending, bytes_of_text(""));
    }
    if (picker->open_count > 0)
        picker->next = closed[-1]; /* which matters if that is an array */
}

static bool on_event(void *context, JsonEvent event, const char *text, size_t size) {
    JsonPicker *picker = context;
    Bytes bytes = {(const uint8_t *)text, size};
    switch (event) {
    case EVENT_NAME: enter_member(picker, bytes); return true;
    case EVENT_SCALAR: return !picker->next.ending || keep_value(picker, bytes);
    case EVENT_END: close_container(picker); return true;
    default: return open_container(picker, event == EVENT_ARRAY);
    }
}

bool json_picker_read(JsonPicker *picker, Bytes object, bool *is_valid) {
    picker->copy.size = 0;
    uint8_t *copy = buffer_extend(&picker->copy, object.size + JSON_BLOCK_SIZE);
    if (!copy)
        return false;
    memset(mempcpy(copy, object.data, object.size), 0, JSON_BLOCK_SIZE);
    picker->found = picker->arrays = picker->element_count = picker->open_count = 0;
    picker->next = (JsonPlace){.passing = UINT64_MAX};
    /* The parser would take a NUL for the end. */
    *is_valid =
        !memchr(copy, '\0', object.size) && json_events_parse((char *)copy, on_event, picker);
    return job_ok(picker->copy.job);
}

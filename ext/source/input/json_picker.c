#include "source/input/json_picker.h"

#include "base/memory.h"
#include "source/input/json_events.h"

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

static bool keep_value(JsonPicker *picker, PathSet paths, Bytes text, bool is_element) {
    keep_first(picker, paths, text);
    if (!is_element)
        return true;
    JsonElement *elements =
        memory_reserve(picker->copy.job, picker->elements, &picker->element_capacity,
                       picker->element_count + 1, sizeof *elements);
    if (!elements)
        return false;
    picker->elements = elements;
    elements[picker->element_count++] = (JsonElement){text, paths};
    return true;
}

static bool on_value(JsonPicker *picker, Bytes text, bool is_word) {
    PathSet paths = picker->next.ending;
    bool is_element = picker->next.is_in_array;
    if (is_word) {
        picker->has_wanted_word |= paths != 0;
    } else if (picker->gap_count++ < SHAPE_GAPS_MAX) {
        picker->gap_starts[picker->gap_count - 1] = (size_t)(text.data - picker->copy.data);
        picker->gap_paths[picker->gap_count - 1] = paths;
        picker->element_gaps |= (uint64_t)is_element << (picker->gap_count - 1);
    }
    if (is_element)
        picker->arrays |= paths;
    return !paths || keep_value(picker, paths, text, is_element);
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
        picker->has_wanted_word |= (closed->ending & ~picker->found) != 0;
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
    case EVENT_SCALAR:
    case EVENT_WORD: return on_value(picker, bytes, event == EVENT_WORD);
    case EVENT_END: close_container(picker); return true;
    default: return open_container(picker, event == EVENT_ARRAY);
    }
}

/* A copy of the object that the parser may change, with room for its loads. */
static uint8_t *make_copy(JsonPicker *picker, Bytes object) {
    picker->copy.size = 0;
    uint8_t *copy = buffer_extend(&picker->copy, object.size + JSON_BLOCK_SIZE);
    if (copy)
        memset(mempcpy(copy, object.data, object.size), 0, JSON_BLOCK_SIZE);
    return copy;
}

static bool parse(JsonPicker *picker, Bytes object) {
    picker->found = picker->arrays = picker->element_count = 0;
    picker->open_count = picker->gap_count = picker->element_gaps = 0;
    picker->has_wanted_word = false;
    picker->next = (JsonPlace){.passing = UINT64_MAX};
    char *copy = (char *)make_copy(picker, object);
    /* The parser would take a NUL for the end. */
    return copy && strlen(copy) == object.size && json_events_parse(copy, on_event, picker);
}

static void learn_shape(JsonPicker *picker, Bytes object) {
    if (object.size > SHAPE_SIZE_MAX || picker->gap_count > SHAPE_GAPS_MAX ||
        picker->has_wanted_word)
        return;
    picker->latest_known = picker->learnt_count++ % JSON_SHAPES;
    KnownShape *known = &picker->known[picker->latest_known];
    json_shape_learn(&known->shape, object, picker->gap_starts, picker->gap_count);
    known->arrays = picker->arrays;
    known->element_gaps = picker->element_gaps;
    known->wanted_gaps = 0;
    for (size_t i = 0; i < picker->gap_count; i++) {
        known->gap_paths[i] = picker->gap_paths[i];
        known->wanted_gaps |= (uint64_t)(picker->gap_paths[i] != 0) << i;
    }
}

static bool on_string(void *value, JsonEvent event, const char *text, size_t size) {
    (void)event;
    *(Bytes *)value = (Bytes){(const uint8_t *)text, size};
    return true;
}

/* Each string that has an escape goes through the parser by itself. */
static bool unescape_values(JsonPicker *picker, Bytes object, Bytes *values, uint64_t escaped) {
    char *copy = (char *)make_copy(picker, object);
    for (; copy && escaped; escaped &= escaped - 1) {
        Bytes *value = &values[__builtin_ctzll(escaped)];
        char *text = copy + (value->data - object.data);
        text[value->size + 1] = '\0';
        if (!json_events_parse(text - 1, on_string, value))
            return false;
    }
    return copy != NULL;
}

static bool read_by_shape(JsonPicker *picker, const KnownShape *known, Bytes object) {
    Bytes values[SHAPE_GAPS_MAX];
    uint64_t escaped;
    if (!json_shape_match(&known->shape, object, values, &escaped) ||
        (escaped && !unescape_values(picker, object, values, escaped)))
        return false;
    picker->found = picker->element_count = 0;
    picker->arrays = known->arrays;
    for (uint64_t gaps = known->wanted_gaps; gaps; gaps &= gaps - 1) {
        int gap = __builtin_ctzll(gaps);
        if (!keep_value(picker, known->gap_paths[gap], values[gap], known->element_gaps >> gap & 1))
            return false;
    }
    return true;
}

bool json_picker_read(JsonPicker *picker, Bytes object, bool *is_valid) {
    /* Where shapes seldom recur, they are tried only now and then. */
    enum { MISSES_MAX = 32 };
    bool uses_shapes = picker->misses < MISSES_MAX || picker->misses % MISSES_MAX == 0;
    for (size_t i = 0; uses_shapes && i < JSON_SHAPES; i++) {
        size_t index = (picker->latest_known + i) % JSON_SHAPES;
        *is_valid = read_by_shape(picker, &picker->known[index], object);
        if (*is_valid) {
            picker->latest_known = index;
            picker->misses = 0;
            return true;
        }
    }
    picker->misses++;
    *is_valid = parse(picker, object);
    if (*is_valid && uses_shapes)
        learn_shape(picker, object);
    return job_ok(picker->copy.job);
}

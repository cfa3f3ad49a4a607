#include "source/formats/web/json_sample.h"

#include "base/memory.h"
#include "source/formats/web/looks.h"
#include "source/formats/web/names.h"
#include "source/input/json_events.h"
#include "source/input/json_picker.h"
#include "source/input/scan.h"
#include "text/document.h"

enum { PATH_SIZE_MAX = 256 };

typedef struct Value {
    Bytes text;
    size_t row, column;
} Value;

typedef struct Flattener {
    Job *job;
    Bytes *names;
    size_t name_count, next_column; /* where the next name most likely is */
    Value *values;
    size_t value_count, value_capacity, row;

    uint8_t path[PATH_SIZE_MAX];
    size_t path_size; /* beyond the array if the path is too long to keep */
    size_t open_sizes[JSON_DEPTH_MAX], depth;
} Flattener;

/* SAMPLE_COLUMNS_MAX if there is no room for another. */
static size_t find_column(Flattener *flattener, Bytes name) {
    for (size_t i = 0; i < flattener->name_count; i++) {
        size_t column = (flattener->next_column + i) % flattener->name_count;
        if (bytes_equal(flattener->names[column], name))
            return column;
    }
    uint8_t *copy = flattener->name_count < SAMPLE_COLUMNS_MAX
                        ? memory_allocate(flattener->job, name.size + 1, 1)
                        : NULL;
    if (!copy)
        return SAMPLE_COLUMNS_MAX;
    flattener->names[flattener->name_count] =
        (Bytes){memcpy(copy, name.data, name.size), name.size};
    return flattener->name_count++;
}

static bool add_value(Flattener *flattener, Bytes text) {
    size_t column = flattener->path_size <= PATH_SIZE_MAX
                        ? find_column(flattener, (Bytes){flattener->path, flattener->path_size})
                        : SAMPLE_COLUMNS_MAX;
    if (column == SAMPLE_COLUMNS_MAX)
        return job_ok(flattener->job);
    if (flattener->next_column == column + 1 && flattener->value_count > 0 &&
        flattener->values[flattener->value_count - 1].row == flattener->row)
        return true; /* a further element of an array */
    flattener->next_column = column + 1;
    Value *values = memory_reserve(flattener->job, flattener->values, &flattener->value_capacity,
                                   flattener->value_count + 1, sizeof *values);
    if (values) {
        flattener->values = values;
        values[flattener->value_count++] = (Value){text, flattener->row, column};
    }
    return values != NULL;
}

static bool on_event(void *context, JsonEvent event, const char *text, size_t size) {
    Flattener *flattener = context;
    if (event == EVENT_SCALAR || event == EVENT_WORD)
        return add_value(flattener, (Bytes){(const uint8_t *)text, size});
    if (event == EVENT_NAME) {
        size_t start = flattener->open_sizes[flattener->depth - 1];
        flattener->path_size = start + (start > 0) + size;
        if (flattener->path_size <= PATH_SIZE_MAX)
            memcpy(mempcpy(flattener->path + start, ".", start > 0 ? 1 : 0), text, size);
    } else if (event == EVENT_END) {
        flattener->path_size = flattener->open_sizes[--flattener->depth];
    } else if (flattener->depth < JSON_DEPTH_MAX) {
        flattener->open_sizes[flattener->depth++] = flattener->path_size;
    } else {
        return false;
    }
    return true;
}

static void add_line(Flattener *flattener, Bytes line) {
    Bytes object = bytes_after(line, scan_find(line, '{'));
    char *copy = memory_allocate(flattener->job, object.size + JSON_BLOCK_SIZE, 1);
    size_t value_count = flattener->value_count;
    flattener->path_size = flattener->depth = 0;
    if (copy && json_events_parse(memcpy(copy, object.data, object.size), on_event, flattener))
        flattener->row++;
    else
        flattener->value_count = value_count;
}

bool json_sample_make(Job *job, const Bytes *lines, size_t line_count, const char *mapping,
                      WebSample *sample) {
    Flattener flattener = {job, memory_allocate(job, SAMPLE_COLUMNS_MAX, sizeof(Bytes))};
    json_t *members =
        mapping && job_ok(job) ? document_parse(job, "log_format", bytes_of_text(mapping)) : NULL;
    const char *name;
    json_t *variable;
    json_object_foreach(members, name, variable) find_column(&flattener, bytes_of_text(name));
    for (size_t i = 0; i < line_count && job_ok(job); i++)
        add_line(&flattener, lines[i]);
    Bytes *cells = job_ok(job)
                       ? memory_allocate(job, flattener.row * flattener.name_count, sizeof *cells)
                       : NULL;
    for (size_t i = flattener.value_count; cells && i-- > 0;)
        cells[flattener.values[i].row * flattener.name_count + flattener.values[i].column] =
            flattener.values[i].text;
    *sample = (WebSample){flattener.names, cells, flattener.name_count, flattener.row};
    return cells != NULL;
}

/* A shipper's own members have paths and times too, so without a method the name must suit. */
bool json_sample_has_request(const WebSample *sample) {
    const Looks answers =
        1U << LOOKS_TIME | 1U << LOOKS_CLOCK | 1U << LOOKS_USUAL_STATUS | 1U << LOOKS_CACHE_STATUS;
    Looks all = 0;
    bool has_named_target = false;
    for (size_t i = 0; sample->row_count > 0 && i < sample->column_count; i++) {
        Looks looks = looks_of(sample->cells[i]);
        all |= looks;
        if (looks_like(looks, LOOKS_TARGET)) {
            uint8_t ranks[WEB_PART_COUNT];
            web_rank_name(sample->names[i], ranks);
            has_named_target |= ranks[WEB_TARGET] < NAME_SILENT;
        }
    }
    return (all & answers) && (has_named_target || looks_like(all, LOOKS_REQUEST) ||
                               (looks_like(all, LOOKS_TARGET) && looks_like(all, LOOKS_METHOD)));
}

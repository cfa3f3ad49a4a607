/* A picker that knows the shapes of earlier lines must find just what the parser finds in each. */
#include "fuzz/fuzz.h"

#include "source/input/json_picker.h"
#include "source/input/scan.h"

static const char *const paths[] = {"a", "b", "a.b", "b.a", "b.a.b"};

static void start_picker(Job *job, JsonPicker *picker) {
    *picker = (JsonPicker){.copy.job = job};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        json_picker_add_path(picker, paths[i]);
}

static void check_alike(const JsonPicker *a, const JsonPicker *b) {
    CHECK(a->found == b->found && a->arrays == b->arrays && a->element_count == b->element_count);
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        CHECK(bytes_equal(json_picker_value(a, i), json_picker_value(b, i)));
    for (size_t i = 0; i < a->element_count; i++)
        CHECK(a->elements[i].paths == b->elements[i].paths &&
              bytes_equal(a->elements[i].text, b->elements[i].text));
}

static bool read_lines(Job *job, Bytes rest, void *context) {
    (void)context;
    static JsonPicker experienced;
    static JsonPicker fresh;
    start_picker(job, &experienced);
    while (rest.size > 0) {
        Bytes line = scan_take_cell(&rest, '\n');
        if (!scan_begins(line, "{"))
            continue;
        bool is_taken;
        bool is_valid;
        start_picker(job, &fresh);
        CHECK(json_picker_read(&experienced, line, &is_taken));
        CHECK(json_picker_read(&fresh, line, &is_valid) && is_taken == is_valid);
        if (is_valid)
            check_alike(&experienced, &fresh);
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    run_trial(read_lines, (Bytes){data, size}, NULL);
    return 0;
}

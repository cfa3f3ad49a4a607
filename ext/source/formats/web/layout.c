#include "source/formats/web/layout.h"

#include "base/memory.h"
#include "source/formats/excerpt.h"
#include "source/formats/fields.h"
#include "source/formats/web/names.h"
#include "source/input/scan.h"
#include "text/document.h"

bool web_sample_add_row(Job *job, WebSample *sample, const Bytes *cells, bool *has_room) {
    size_t count = sample->column_count, most = excerpt_row_limit(job), size = 0;
    if (!sample->cells)
        sample->cells = memory_resize(job, NULL, most * count, sizeof(Bytes));
    for (size_t i = 0; i < count; i++)
        size += cells[i].size;
    uint8_t *text = sample->cells ? memory_allocate(job, size + 1, 1) : NULL;
    if (!text)
        return false;
    Bytes *row = sample->cells + sample->row_count++ * count;
    for (size_t i = 0; i < count; text += cells[i++].size)
        row[i] = (Bytes){memcpy(text, cells[i].data, cells[i].size), cells[i].size};
    sample->size += size;
    *has_room = sample->row_count < most && sample->size < excerpt_size_limit(job);
    return true;
}

bool web_layout_has_requests(const WebLayout *layout) {
    const uint16_t *columns = layout->columns;
    return (columns[WEB_REQUEST] || columns[WEB_TARGET]) &&
           (columns[WEB_STATUS] || columns[WEB_TIME] || columns[WEB_CACHE_STATUS]);
}

/* A format with which nginx writes JSON has other values too, and is matched as text. */
bool web_is_mapping(const char *log_format) {
    Bytes rest = bytes_trim(bytes_of_text(log_format));
    if (!scan_take(&rest, "{"))
        return false;
    for (bool is_value = false;; is_value = !is_value) {
        rest = bytes_trim(rest);
        if (!scan_take(&rest, "\""))
            return false;
        Bytes text = scan_first(rest, scan_closing_quote(rest));
        rest = bytes_trim(bytes_after(rest, min_size(text.size + 1, rest.size)));
        if (is_value && !scan_take(&text, "$"))
            return false;
        for (size_t i = 0; is_value && i < text.size; i++)
            if (!scan_is_letter(text.data[i]) && !scan_is_digit(text.data[i]) &&
                text.data[i] != '_')
                return false;
        if (!scan_take(&rest, is_value ? "," : ":"))
            return is_value && scan_is(rest, "}");
    }
}

bool web_layout_of_mapping(Job *job, const char *log_format, const WebSample *sample,
                           WebLayout *layout) {
    json_t *mapping = document_parse(job, "log_format", bytes_of_text(log_format));
    size_t ranks[WEB_PART_COUNT] = {0}; /* so a column that the user has chosen stays */
    const char *name;
    json_t *value;
    json_object_foreach(mapping, name, value) {
        Bytes variable = bytes_after(document_bytes(value), 1);
        size_t rank, column = 0;
        WebPart part = web_part_of_variable(variable, &rank);
        if (!part || (layout->columns[part] && ranks[part] <= rank))
            continue;
        int64_t position;
        if (!sample->names)
            column = scan_integer(bytes_of_text(name), &position) ? (size_t)position - 1 : SIZE_MAX;
        while (sample->names && column < sample->column_count &&
               !bytes_equal(sample->names[column], bytes_of_text(name)))
            column++;
        if (column >= sample->column_count)
            return job_fail(job,
                            "log_format names the column %s, which the source lacks; correct it",
                            bytes_quote(bytes_of_text(name)).text);
        layout->columns[part] = (uint16_t)(column + 1);
        layout->is_day_first |= scan_ends(variable, DAY_FIRST_SUFFIX);
        ranks[part] = rank;
    }
    if (layout->columns[WEB_REQUEST] && ranks[WEB_TARGET] > 0) /* $uri may have been rewritten */
        layout->columns[WEB_TARGET] = 0;
    return job_ok(job) &&
           (layout->columns[WEB_REQUEST] || layout->columns[WEB_TARGET] || layout->key_column ||
            job_fail(job, "log_format has no $request, $request_uri or $uri; give one to the "
                          "column that holds the URL"));
}

void web_layout_write_variable(const WebLayout *layout, WebPart part, Buffer *text) {
    buffer_append(text, web_part_variable(part));
    if (layout->is_day_first && (part == WEB_TIME || part == WEB_DAY))
        buffer_append_text(text, DAY_FIRST_SUFFIX);
}

void web_layout_write_mapping(const WebLayout *layout, const Bytes *names, Buffer *log_format) {
    const char *lead = "{";
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++) {
        if (!layout->columns[part])
            continue;
        buffer_append_text(log_format, lead);
        if (names)
            buffer_append_json_string(log_format, names[layout->columns[part] - 1]);
        else
            buffer_printf(log_format, "\"%d\"", layout->columns[part]);
        buffer_append_text(log_format, ": \"$");
        web_layout_write_variable(layout, part, log_format);
        lead = "\", ";
    }
    buffer_append_text(log_format, "\"}");
}

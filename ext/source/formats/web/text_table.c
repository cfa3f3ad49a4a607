#include "source/formats/web/text_table.h"

#include "base/memory.h"

static void write_name(const Table *table, size_t index, Buffer *name) {
    const Variable *variable = &table->variables[index];
    const uint16_t *columns = table->layout.columns;
    name->size = 0;
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++)
        if (columns[part] == index + 1)
            web_layout_write_variable(&table->layout, part, name);
    if (name->size > 0)
        return;
    if (variable->name.size > 0)
        buffer_append(name, variable->name);
    else if (index > 0 && columns[WEB_SIZE] == index &&
             columns[WEB_HEADER + HEADER_USER_AGENT] == index + 2 && !variable->is_number)
        buffer_append_text(name, "referrer");
    else
        buffer_printf(name, "%s%zu",
                      variable->is_number  ? "number"
                      : variable->is_wordy ? "text"
                                           : "field",
                      index + 1);
}

const char *explain_table(Finder *finder, Table *table) {
    if (!web_layout_infer(finder->job, &table->sample, &table->layout))
        return NULL;
    web_drop_needless_doubts(finder->reader, &table->layout);
    Buffer text = {finder->job}, name = {finder->job};
    pattern_write_fixed(&text, table->before);
    for (size_t i = 0; i < table->sample.column_count; i++) {
        write_name(table, i, &name);
        pattern_write_variable(&text, buffer_bytes(&name), table->variables[i].after);
    }
    const char *log_format = buffer_text(&text);
    return job_ok(finder->job) ? log_format : NULL;
}

Table *create_table(Finder *finder, size_t column_count, size_t row_count) {
    Table *table =
        memory_allocate(finder->job, 1, sizeof *table + column_count * row_count * sizeof(Bytes));
    if (table) {
        table->cells = (Bytes *)(table + 1);
        table->sample = (WebSample){table->names, table->cells, column_count};
    }
    return table;
}

bool is_common_log_format(const WebLayout *layout) {
    const uint16_t *columns = layout->columns;
    return columns[WEB_TIME] > 3 && columns[WEB_REQUEST] == columns[WEB_TIME] + 1 &&
           columns[WEB_STATUS] == columns[WEB_TIME] + 2 &&
           columns[WEB_SIZE] == columns[WEB_TIME] + 3;
}

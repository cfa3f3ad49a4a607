#include "source/formats/web/table.h"

#include "source/formats/web/looks.h"
#include "source/formats/web/names.h"

/* From 1, or 0 if there is no such column. */
static size_t find_place(const ColumnNames *header, const BoundColumn *column) {
    const char *name = column->name;
    size_t index = name ? column_names_find(header, name + 2 * (strncmp(name, "$.", 2) == 0), 0)
                        : column->index;
    return index < header->count ? index + 1 : 0;
}

bool web_table_is_possible(const Reader *reader, const ColumnNames *header,
                           const Bytes *first_row) {
    const Description *description = reader->options.description;
    const BoundColumn *key = reader->columns->items;
    if (description->is_raw)
        return false;
    if (description->log_format || (key->is_default && !find_place(header, key)))
        return true;
    for (size_t i = 0; i < min_u64(header->count, SAMPLE_COLUMNS_MAX); i++) {
        if (!header->names) {
            if (looks_of(first_row[i]) & (1U << LOOKS_METHOD | 1U << LOOKS_REQUEST))
                return true;
            continue;
        }
        uint8_t ranks[WEB_PART_COUNT];
        web_rank_name(header->names[i], ranks);
        if (ranks[WEB_REQUEST] < NAME_SILENT || ranks[WEB_METHOD] < NAME_SILENT ||
            ranks[WEB_STATUS] < NAME_SILENT || ranks[WEB_CACHE_STATUS] < NAME_SILENT)
            return true;
    }
    return false;
}

/* Whether the first value in the column is a size, or a time, as a web log may write one. */
static bool suits_role(const WebSample *sample, size_t place, Role role) {
    for (size_t row = 0; row < sample->row_count; row++) {
        Bytes value = sample->cells[row * sample->column_count + place - 1];
        if (!scan_is_lacking(value))
            return role == ROLE_SIZE
                       ? web_parse_size(value, &(int64_t){0})
                       : web_parse_new_time(&(LatestTime){.size = 0}, value, true) ||
                             web_parse_new_time(&(LatestTime){.size = 0}, value, false);
    }
    return false;
}

/* Makes the column for a size or a time a part of the layout, so that it is read by the web's
 * rules. `places` has each role's first column. Returns the roles that the layout is to fill. */
static RoleSet adopt_columns(const Reader *reader, const WebSample *sample, const size_t *places,
                             WebLayout *layout) {
    const Description *description = reader->options.description;
    RoleSet roles = places[ROLE_KEY] || description->choices[ROLE_KEY].count ? 0 : 1U << ROLE_KEY;
    for (Role role = ROLE_SIZE; role <= ROLE_TIME; role++) {
        size_t chosen = description->choices[role].count;
        if (chosen > 1 || (role == ROLE_SIZE && description->size_unit > 1))
            continue;
        bool is_adopted =
            places[role] && (chosen || places[ROLE_KEY]) && suits_role(sample, places[role], role);
        if (is_adopted)
            layout->columns[role == ROLE_SIZE ? WEB_SIZE : WEB_TIME] = (uint16_t)places[role];
        roles |= (RoleSet)(is_adopted || !chosen) << role;
    }
    return roles;
}

static bool names_a_cdn(const WebSample *sample) {
    for (size_t i = 0; sample->names && i < sample->column_count; i++)
        if (web_is_name_of_cdn(sample->names[i]))
            return true;
    return false;
}

bool web_table_start(Reader *reader, Web *web, const WebSample *sample, bool *is_web) {
    Job *job = reader->input->job;
    const Description *description = reader->options.description;
    const ColumnNames header = {sample->names, sample->column_count};
    size_t places[ROLE_COUNT] = {0};
    for (size_t i = reader->columns && sample->row_count > 0 ? reader->columns->count : 0; i-- > 0;)
        places[reader->columns->items[i].role] = find_place(&header, &reader->columns->items[i]);
    WebLayout layout = {.key_column = (uint16_t)places[ROLE_KEY]};
    web->own_roles = sample->row_count > 0 ? adopt_columns(reader, sample, places, &layout) : 0;
    const char *given = description->log_format;
    if (!(given ? web_layout_of_mapping(job, given, sample, &layout)
                : web_layout_infer(job, sample, &layout)))
        return false;

    /* Rows with a key and an operation are a cache's own trace, whatever else they have. */
    *is_web = given || (places[ROLE_KEY] ? layout.shows_http && !places[ROLE_OP]
                                         : web_layout_has_requests(&layout));
    if (!*is_web && sample->row_count > 0)
        return true;
    if (description->choices[ROLE_OP].count == 0 && places[ROLE_OP] == layout.columns[WEB_METHOD])
        web->own_roles |= 1U << ROLE_OP;
    if (description->choices[ROLE_KEY].count <= 1 && places[ROLE_KEY] &&
        places[ROLE_KEY] == layout.columns[WEB_REQUEST]) { /* its method is no part of a key */
        web->own_roles |= 1U << ROLE_KEY;
        layout.columns[WEB_HOST] = layout.columns[WEB_TARGET] = 0;
    }
    web_drop_needless_doubts(reader, &layout);
    web_set_layout(web, &layout);
    reader->has_dependent_lines = layout.columns[WEB_REQUEST_ID] != 0;
    reader->is_cdn = layout.columns[WEB_EDGE] || names_a_cdn(sample);
    Buffer mapping = {job};
    web_layout_write_mapping(&layout, sample->names, &mapping);
    web->log_format = buffer_text(&mapping);
    return job_ok(job) && web_refuse_doubts(reader, &layout, sample, web->log_format);
}

bool web_table_locate(Reader *reader, const Web *web, const ColumnNames *header) {
    Columns *columns = reader->columns;
    for (BoundColumn *column = columns->items; column < columns->items + columns->count; column++)
        if (web->own_roles >> column->role & 1)
            column->need = NEED_IGNORED;
    if (web->own_roles & 1U << ROLE_KEY)
        columns->key_count = 0;
    return columns_locate(reader, header);
}

bool web_table_read(Reader *reader, Web *web, const Bytes *cells, bool *found) {
    const Columns *columns = reader->columns;
    LineKind kind = web_read_cells(reader, web, cells);
    if (kind == LINE_ROW && columns->count > 0) {
        Bytes chosen[BOUND_COLUMNS_MAX];
        for (size_t i = 0; i < columns->count; i++)
            chosen[i] = cells[columns->items[i].index];
        kind = columns_read_line(reader, chosen);
    }
    *found = kind == LINE_ROW;
    return *found || log_pass_over(reader, web->line, kind);
}

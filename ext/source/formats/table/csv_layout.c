#include "source/formats/table/csv_layout.h"

#include "base/memory.h"

#include <inttypes.h>

static bool is_chosen_name(const Description *description, Bytes name) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        for (size_t i = 0; i < description->choices[role].count; i++) {
            const char *chosen = description->choices[role].columns[i].name;
            if (chosen && bytes_match(name, chosen))
                return true;
        }
    return false;
}

/* Where blanks separate, the # of "# time key" is a cell, and so is the label of "# columns: a". */
static size_t count_hash_cells(const Row *row, uint8_t separator) {
    if (separator != ' ' || !line_has_hash(row->source.text))
        return 0;
    const uint8_t *first_name = header_without_hash(row->source.text).data;
    size_t count = 0;
    while (count + 1 < row->count && count < 2 &&
           row->cells[count].data + row->cells[count].size <= first_name)
        count++;
    return count;
}

static bool name_columns(Reader *reader, const Bytes *header, Layout *layout) {
    Job *job = reader->input->job;
    Buffer text = {.job = job};
    layout->names = memory_allocate(job, layout->max_cells, sizeof *layout->names);
    for (size_t i = 0; layout->names && i < layout->max_cells; i++) {
        size_t start = text.size;
        if (!header)
            buffer_printf(&text, "%zu", i + 1);
        else if (i == 0 && !is_chosen_name(reader->options.description, header[0]))
            buffer_append(&text, bytes_trim(header_without_hash(header[0])));
        else
            buffer_append(&text, bytes_trim(header[i]));
        layout->names[i].size = text.size - start;
    }
    const uint8_t *at = (const uint8_t *)buffer_text(&text);
    if (!layout->names || !job_ok(job))
        return false;
    for (size_t i = 0; i < layout->max_cells; at += layout->names[i++].size)
        layout->names[i].data = at;
    return true;
}

static bool refuse_columns(Reader *reader, const Layout *layout, const Row *row, PickFault fault) {
    const char *option = description_option(reader->options.description, fault.role);
    Quoted text = bytes_quote(row->source.text);
    if (!fault.column.name)
        return text_fail(reader->input, layout->line,
                         "has no column %" PRIu64 ": it is %s; change %s%s", fault.column.position,
                         text.text, option, separator_hint(reader, row->count));
    Quoted name = bytes_quote(bytes_of_text(fault.column.name));
    if (fault.is_ambiguous)
        return text_fail(reader->input, layout->line,
                         "has two columns called %s; rename one, or choose it by position",
                         name.text);
    return text_fail(reader->input, layout->line,
                     "has no column called %s: it is %s; put the right name in %s", name.text,
                     text.text, option);
}

static bool pick_columns(Reader *reader, const Row *row, bool has_header, Layout *layout) {
    const Description *description = reader->options.description;
    Header header = {has_header ? layout->names : NULL, layout->max_cells};
    Picks *picks = &layout->picks;
    *picks = (Picks){description, reader_is_plain(reader), reader->options.needs};
    PickFault fault;
    if (!picks_find(picks, header, &fault))
        return refuse_columns(reader, layout, row, fault);
    for (size_t i = 0; i < picks->count; i++)
        layout->min_cells = max_u64(layout->min_cells, picks->items[i].index + 1);
    /* Whichever of these are found will do. */
    layout->measures = (Picks){description, true, {NEED_OPTIONAL, NEED_OPTIONAL}};
    picks_find(&layout->measures, header, &fault);
    reader->caveats.ignores_op = picks->ignores_op;
    reader->caveats.ignores_ttl = picks->ignores_ttl;
    return true;
}

bool layout_find(Reader *reader, Splitter *splitter, Layout *layout) {
    Input *input = reader->input;
    FirstRow first;
    if (!first_row_find(reader, splitter, &first))
        return false;
    layout->separator = first.separator;
    layout->header = (Buffer){.job = input->job};
    if (!first.exists)
        return true;
    const Row *row = splitter_peek(splitter, first.offset, first.lines, first.separator);
    if (!row)
        return false;
    layout->line = input->line + first.lines + 1;
    if (row->fault)
        return text_fail(input, layout->line, "%s", row->fault);
    uint64_t ignored;
    layout->starts_with_digit = scan_read_digits(row->cells[0], &ignored) > 0;
    size_t hash_cells = first.is_header ? count_hash_cells(row, first.separator) : 0;
    layout->max_cells = row->count - hash_cells;
    layout->min_cells = row->filled - min_u64(hash_cells, row->filled);
    if (!name_columns(reader, first.is_header ? row->cells + hash_cells : NULL, layout) ||
        !pick_columns(reader, row, first.is_header, layout))
        return false;
    if (first.is_header) {
        buffer_append(&layout->header, header_without_hash(row->source.text));
        row_skip(input, row);
        reader->tally.skipped++;
    }
    return job_ok(input->job);
}

/* What the columns of keys, sizes and times make of a row that is as wide as it should be. */
typedef struct Likeness {
    bool starts_with_key, starts_with_measure;
    bool has_word_for_measure;
} Likeness;

static Likeness compare_with_request(const Picks *measures, const Row *row) {
    Likeness likeness = {0};
    for (const Pick *pick = measures->items; pick < measures->items + measures->count; pick++) {
        if (pick->role == ROLE_KEY) {
            likeness.starts_with_key |= pick->index == 0;
            continue;
        }
        likeness.starts_with_measure |= pick->index == 0;
        Bytes cell = pick->index < row->count ? row->cells[pick->index] : (Bytes){0};
        uint64_t ignored;
        likeness.has_word_for_measure |= cell.size > 1 && scan_read_digits(cell, &ignored) == 0;
    }
    return likeness;
}

bool layout_is_comment(const Layout *layout, const Input *input, const Row *row) {
    Bytes text = text_without_bom(row->source.text);
    bool is_spaced = text.size == 1 || text.data[1] == ' ';
    bool is_at_top = input->line + 1 < layout->line;
    if (row->fault || row->count < layout->min_cells || (is_spaced && row->lines > 1))
        return true;
    Likeness likeness = compare_with_request(&layout->measures, row);
    if (row->filled > layout->max_cells)
        return is_spaced || is_at_top || !likeness.starts_with_key;
    if (likeness.starts_with_measure)
        return true;
    if (is_at_top)
        return is_spaced || likeness.has_word_for_measure ||
               (!likeness.starts_with_key && layout->starts_with_digit);
    return is_spaced && (!likeness.starts_with_key || likeness.has_word_for_measure);
}

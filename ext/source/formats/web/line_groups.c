/* Lines are cut into fields by the separator that makes the most sense of them, or into words, and
 * are grouped by their outline. The fields of a group go to web_layout_infer() as cells, and what
 * its lines have in common becomes the fixed text of a pattern. */
#include "source/formats/web/line_groups.h"

#include "base/memory.h"
#include "source/formats/web/looks.h"

static Looks looks_of_fields(const CutField *fields, size_t count, size_t *known_count) {
    Looks all = 0;
    *known_count = 0;
    for (size_t i = 0; i < count; i++) {
        Looks looks = looks_of(fields[i].layers[LAYER_VALUE]) & ~(1U << LOOKS_QUERY);
        all |= looks;
        *known_count += (looks >> LOOKS_REQUEST != 0) + 2U * looks_like(looks, LOOKS_REQUEST) +
                        looks_like(looks, LOOKS_TIME);
    }
    return all;
}

static bool may_be_cut_by(Bytes line, uint8_t separator) {
    return scan_find(line, separator) < line.size;
}

static LineKind judge_fields(Bytes line, const CutField *fields, size_t count) {
    size_t known;
    Looks looks = looks_of_fields(fields, count, &known);
    bool has_time = looks_like(looks, LOOKS_TIME) ||
                    (looks_like(looks, LOOKS_DAY) && looks_like(looks, LOOKS_CLOCK));
    bool has_request = looks_like(looks, LOOKS_REQUEST);
    bool has_answer = looks_like(looks, LOOKS_USUAL_STATUS);
    if ((has_request || looks_like(looks, LOOKS_TARGET)) &&
        (has_time || (has_answer && (has_request || looks_like(looks, LOOKS_METHOD)))))
        return LINE_ROW;
    if (has_time && has_answer && (scan_holds(line, "] \"") || scan_holds(line, " CONNECT ")))
        return LINE_NO_REQUEST; /* noise in place of the request, or a proxy's tunnel */
    return LINE_UNREADABLE;
}

LineKind recognise_request_line(Job *job, Bytes line) {
    (void)job;
    if (web_judge_other_line(line) == LINE_ASIDE)
        return LINE_ASIDE;
    if (scan_find(line, '/') == line.size || scan_begins(line, "{\""))
        return LINE_UNREADABLE;
    CutField fields[VARIABLES_MAX];
    LineKind kind = LINE_UNREADABLE;
    for (const char *each = FIELD_SEPARATORS; *each && kind == LINE_UNREADABLE; each++)
        if (may_be_cut_by(line, (uint8_t)*each))
            kind =
                judge_fields(line, fields, fields_cut(line, (uint8_t)*each, fields, VARIABLES_MAX));
    if (kind == LINE_UNREADABLE && has_http_method(line))
        kind = judge_fields(line, fields, fields_cut_words(line, fields, VARIABLES_MAX));
    return kind;
}

static uint8_t choose_separator(Finder *finder) {
    enum { LINES_TRIED = 24 };
    const SampleLines *lines = finder->lines;
    size_t best_score = 0;
    uint8_t best = ' ';
    for (const char *each = FIELD_SEPARATORS; *each; each++) {
        uint8_t separator = (uint8_t)*each;
        size_t score = 0, known;
        for (size_t i = 0; i < lines->count; i += 1 + lines->count / LINES_TRIED) {
            if (!may_be_cut_by(lines->items[i], separator))
                continue;
            size_t count = fields_cut(lines->items[i], separator, finder->fields, VARIABLES_MAX);
            looks_of_fields(finder->fields, count, &known);
            score += known;
        }
        /* A blank finds whatever a tab or a padded bar does, and more within fields such as agents.
         */
        score = separator == ' ' ? score * 4 : score * 5;
        if (score > best_score) {
            best_score = score;
            best = separator;
        }
    }
    return best;
}

static Bytes text_between(const uint8_t *start, const uint8_t *end) {
    return (Bytes){start, (size_t)(end - start)};
}

static Bytes text_before(const CutField *field, size_t layer) {
    return text_between(field->layers[LAYER_WHOLE].data, field->layers[layer].data);
}

static const uint8_t *end_of(Bytes text) {
    return text.data + text.size;
}

static Bytes text_after(const CutField *field, size_t layer) {
    return text_between(end_of(field->layers[layer]), end_of(field->layers[LAYER_WHOLE]));
}

typedef struct Outline {
    size_t field_count;
    uint64_t hash; /* of where the request is, and of the labels if it has many */
    size_t line_count;
} Outline;

static size_t cut_line(Finder *finder, Bytes line) {
    return finder->is_by_words ? fields_cut_words(line, finder->fields, VARIABLES_MAX)
                               : fields_cut(line, finder->separator, finder->fields, VARIABLES_MAX);
}

static Outline outline_line(Finder *finder, Bytes line) {
    Outline outline = {cut_line(finder, line)};
    uint64_t labels = 0;
    size_t label_count = 0;
    for (size_t i = 0; i < outline.field_count; i++) {
        Bytes value = finder->fields[i].layers[LAYER_VALUE];
        if (!outline.hash && value.size > 3 &&
            is_http_method(scan_first(value, scan_find(value, ' '))) &&
            scan_find(value, ' ') < value.size)
            outline.hash = i + 1;
        Bytes label = text_before(&finder->fields[i], LAYER_UNLABELLED);
        label_count += label.size > 0;
        for (size_t j = 0; j < label.size; j++)
            labels = labels * 31 + label.data[j];
    }
    if (label_count * 2 > outline.field_count)
        outline.hash += labels * VARIABLES_MAX;
    return outline;
}

static bool is_in_group(const Outline *line, const Outline *group) {
    return line->field_count == group->field_count && line->hash == group->hash;
}

/* What the lines of a group have in common at one field. */
typedef struct Consensus {
    size_t layer;      /* the deepest that they all reach by the same text */
    bool is_gap_fixed; /* they have the same text between it and the next field */
} Consensus;

static Bytes gap_after(const CutField *field) {
    return text_between(end_of(field->layers[LAYER_WHOLE]), field[1].layers[LAYER_WHOLE].data);
}

static void compare_with_first(const Finder *finder, size_t count, Consensus *consensus) {
    for (size_t i = 0; i < count; i++) {
        const CutField *first = &finder->first[i], *field = &finder->fields[i];
        while (!bytes_equal(text_before(first, consensus[i].layer),
                            text_before(field, consensus[i].layer)) ||
               (finder->is_by_words && !bytes_equal(text_after(first, consensus[i].layer),
                                                    text_after(field, consensus[i].layer))))
            consensus[i].layer--;
        if (i + 1 < count && !bytes_equal(gap_after(first), gap_after(field)))
            consensus[i].is_gap_fixed = false;
    }
}

static bool is_known_name(Bytes name) {
    uint8_t ranks[WEB_PART_COUNT];
    web_rank_name(name, ranks);
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++)
        if (ranks[part] < NAME_SILENT || (part == WEB_SIZE && ranks[part] == NAME_AGAINST))
            return true;
    return false;
}

/* Notes what the matcher must know of a column. A constant "size:" names the next one, and "bytes"
 * the number before it. */
static void describe_column(Table *table, size_t index, uint8_t separator) {
    const WebSample *sample = &table->sample;
    Variable *variable = &table->variables[index];
    Bytes first = sample->cells[index];
    bool is_constant = true, has_digits = false;
    variable->is_number = true;
    for (size_t row = 0; row < sample->row_count; row++) {
        Bytes value = sample->cells[row * sample->column_count + index];
        is_constant &= bytes_equal(value, first);
        variable->is_wordy |= may_be_cut_by(value, separator);
        Bytes rest = bytes_after(value, scan_count_digits(value));
        has_digits |= rest.size < value.size;
        variable->is_number &= scan_is_lacking(rest) ||
                               (scan_take(&rest, ".") && scan_count_digits(rest) == rest.size);
    }
    variable->is_number &= has_digits;
    if (is_constant && index + 1 < sample->column_count && table->names[index + 1].size == 0 &&
        (scan_ends(first, ":") || scan_holds(variable->after, ": ")) && is_known_name(first))
        table->names[index + 1] = first;
    else if (is_constant && scan_is(first, "bytes") && index > 0 && variable[-1].is_number &&
             table->names[index - 1].size == 0 &&
             (index + 1 == sample->column_count ||
              !looks_like(looks_of(sample->cells[index + 1]), LOOKS_NUMBER)))
        table->names[index - 1] = first;
}

/* The fixed text between two values: what closes one, the gap, and what opens the next. */
static Bytes join_fixed_text(Finder *finder, size_t index, size_t count,
                             const Consensus *consensus) {
    const uint8_t separator = finder->separator;
    const CutField *field = &finder->first[index];
    Buffer text = {finder->job};
    buffer_append(&text, text_after(field, consensus[index].layer));
    if (index + 1 == count)
        return buffer_bytes(&text);
    Bytes gap = gap_after(field), opening = text_before(field + 1, consensus[index + 1].layer);
    if (separator == ' ' || scan_is(gap, "/")) {
        buffer_append(&text, consensus[index].is_gap_fixed ? gap : bytes_of_text("  "));
    } else { /* a value is trimmed, so blanks need matching only beside other text */
        bool is_padded = !consensus[index].is_gap_fixed || gap.size > 1;
        if (is_padded && text.size > 0)
            buffer_append_text(&text, "  ");
        buffer_append_byte(&text, separator);
        if (is_padded && opening.size > 0)
            buffer_append_text(&text, "  ");
    }
    buffer_append(&text, opening);
    return buffer_bytes(&text);
}

static Table *tabulate_group(Finder *finder, const Outline *outlines, const Outline *group) {
    const SampleLines *lines = finder->lines;
    size_t count = group->field_count;
    Table *table = create_table(finder, count, group->line_count);
    Bytes *wholes = table ? table->cells : NULL;
    Consensus consensus[VARIABLES_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        consensus[i] = (Consensus){LAYER_VALUE, true};
    for (size_t i = 0; table && i < lines->count; i++) {
        if (!is_in_group(&outlines[i], group))
            continue;
        cut_line(finder, lines->items[i]);
        if (table->sample.row_count++ == 0)
            memcpy(finder->first, finder->fields, count * sizeof(CutField));
        compare_with_first(finder, count, consensus);
        for (size_t j = 0; j < count; j++)
            *wholes++ = finder->fields[j].layers[LAYER_WHOLE];
    }
    if (!table)
        return NULL;
    table->before = text_before(finder->first, consensus[0].layer);
    for (size_t j = 0; j < count; j++) {
        const CutField *first = &finder->first[j];
        Bytes opening = text_before(first, consensus[j].layer);
        size_t closing = text_after(first, consensus[j].layer).size;
        for (Bytes *cell = table->cells + j; cell < wholes; cell += count) {
            *cell = (Bytes){cell->data + opening.size,
                            cell->size - min_size(cell->size, opening.size + closing)};
            *cell = closing ? *cell : scan_unquote(*cell);
        }
        table->variables[j].after = join_fixed_text(finder, j, count, consensus);
        if (opening.size > 1 && is_known_name(opening))
            table->names[j] = opening;
    }
    for (size_t j = 0; j < count; j++)
        describe_column(table, j, finder->separator);
    return table;
}

static size_t count_parts(const WebLayout *layout) {
    size_t count = 0;
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++)
        count += layout->columns[part] && part != WEB_HEADER + HEADER_USER_AGENT;
    return count;
}

/* A further group must tell as much of a request as the first, and leave no doubt. Its lines may be
 * ones that were cut off, or another program's. */
static bool is_as_complete(const WebLayout *layout, const WebLayout *first) {
    for (WebPart part = WEB_REQUEST; part <= WEB_TIME; part++)
        if (layout->rivals[part] || (part != WEB_QUERY && part != WEB_HOST &&
                                     !layout->columns[part] != !first->columns[part]))
            return false;
    return true;
}

/* A pattern also fits lines that go on further, so those with more parts are tried first. */
static void put_last_in_place(Patterns *patterns) {
    for (size_t i = patterns->count - 1; i > 0; i--) {
        const Pattern *later = patterns->items[i];
        if (count_parts(&later->layout) <= count_parts(&patterns->items[i - 1]->layout))
            break;
        patterns->items[i] = patterns->items[i - 1];
        patterns->items[i - 1] = later;
    }
}

static bool try_group(Finder *finder, const Outline *outlines, const Outline *group) {
    Patterns *patterns = finder->patterns;
    Table *table = tabulate_group(finder, outlines, group);
    const char *log_format = table ? explain_table(finder, table) : NULL;
    if (!log_format || !web_layout_has_requests(&table->layout))
        return job_ok(finder->job);
    if (patterns->count == 0) {
        if (!web_refuse_doubts(finder->reader, &table->layout, &table->sample, log_format))
            return false;
    } else {
        Bytes line = text_between(table->cells[0].data - table->before.size, table->cells[0].data);
        line.size = strlen((const char *)line.data);
        size_t i = 0;
        while (i < patterns->count && !match_plainly(&finder->match, patterns->items[i], line))
            i++;
        if (!is_as_complete(&table->layout, &patterns->items[0]->layout) ||
            (i < patterns->count &&
             count_parts(&patterns->items[i]->layout) >= count_parts(&table->layout)))
            return true;
    }
    if (!patterns_compile(finder->job, log_format, patterns))
        return false;
    put_last_in_place(patterns);
    return true;
}

/* The largest group comes first, and of equal ones that with the most fields. But a URL may hold a
 * comma or a bar, so with those the fewest fields are right, if a fair share of the lines has them.
 */
static bool comes_before(const Outline *a, const Outline *b, uint8_t separator, size_t line_count) {
    bool are_common = a->line_count * 10 > line_count && b->line_count * 10 > line_count &&
                      a->line_count > 1 && b->line_count > 1;
    if (separator > ' ' && are_common)
        return a->field_count < b->field_count;
    return a->line_count != b->line_count ? a->line_count > b->line_count
                                          : a->field_count > b->field_count;
}

/* An outline for each line. The first line of a group keeps its count. */
static Outline *group_lines(Finder *finder) {
    const SampleLines *lines = finder->lines;
    Outline *outlines = memory_allocate(finder->job, lines->count, sizeof *outlines);
    for (size_t i = 0; outlines && i < lines->count; i++) {
        outlines[i] = outline_line(finder, lines->items[i]);
        Outline *group = outlines;
        while (!is_in_group(&outlines[i], group))
            group++;
        group->line_count += group->field_count > 1;
    }
    return outlines;
}

static Outline *next_group(const Finder *finder, Outline *outlines) {
    const size_t count = finder->lines->count;
    Outline *best = NULL;
    for (Outline *each = outlines; outlines && each < outlines + count; each++)
        if (each->line_count > 0 && (!best || comes_before(each, best, finder->separator, count)))
            best = each;
    return best;
}

#define PART(name) (1U << WEB_##name)

/* A bit for each part that matters. A request line is a method and a target. A target or a cache
 * status with blanks in it has run into the next field, and does not count. */
static unsigned parts_shown(const Table *table, uint8_t separator) {
    const uint16_t *columns = table->layout.columns;
    unsigned parts = columns[WEB_REQUEST] ? PART(METHOD) | PART(TARGET) : 0;
    for (WebPart part = WEB_TARGET; part <= WEB_CACHE_STATUS; part++) {
        const bool is_one_word = part == WEB_TARGET || part == WEB_CACHE_STATUS;
        if (columns[part] &&
            !(is_one_word && separator == ' ' && table->variables[columns[part] - 1].is_wordy))
            parts |= 1U << part;
    }
    return parts & ~(PART(QUERY) | PART(DAY) | PART(CLIENT));
}

/* What the first group's pattern shows of a request. */
typedef struct Survey {
    unsigned parts;
    size_t line_count;
    bool has_doubts, is_common;
} Survey;

static Survey survey_cut(Finder *finder) {
    Outline *outlines = group_lines(finder);
    const Outline *group = next_group(finder, outlines);
    Table *table = group ? tabulate_group(finder, outlines, group) : NULL;
    const char *log_format = table ? explain_table(finder, table) : NULL;
    Patterns own = {.is_tentative = true};
    Survey survey = {0};
    if (log_format && web_layout_has_requests(&table->layout) &&
        patterns_compile(finder->job, log_format, &own)) {
        const WebLayout *layout = &table->layout;
        survey.parts = parts_shown(table, finder->separator);
        for (size_t i = 0; i < finder->lines->count; i++)
            survey.line_count +=
                match_plainly(&finder->match, own.items[0], finder->lines->items[i]);
        survey.has_doubts = !is_as_complete(layout, layout);
        survey.is_common = is_common_log_format(layout);
    }
    memory_free(finder->job, table);
    memory_free(finder->job, outlines);
    return survey;
}

/* Lines are cut into words if that shows more of a request, in about as many lines. A method or a
 * status decides what may be cached, so it is worth a doubt about another part. */
static void choose_cut(Finder *finder) {
    const uint8_t separator = finder->separator = choose_separator(finder);
    const Survey fields = survey_cut(finder);
    if (fields.is_common)
        return;
    finder->separator = ' ';
    finder->is_by_words = true;
    const Survey words = survey_cut(finder);
    const unsigned gains =
        words.parts & ~fields.parts & (words.has_doubts ? PART(METHOD) | PART(STATUS) : ~0U);
    finder->is_by_words = gains && (words.parts & fields.parts) == fields.parts &&
                          10 * words.line_count >= 9 * fields.line_count;
    finder->separator = finder->is_by_words ? ' ' : separator;
}

bool try_groups(Finder *finder, size_t most) {
    enum { GROUPS_MAX = 12, LINES_PER_GROUP = 50 };
    choose_cut(finder);
    Outline *outlines = group_lines(finder);
    for (size_t tries = 0; tries < GROUPS_MAX; tries++) {
        Outline *best = next_group(finder, outlines);
        size_t found = finder->patterns->count;
        if (!best || found == most ||
            (found > 0 && best->line_count * LINES_PER_GROUP < finder->lines->count))
            break;
        if (!try_group(finder, outlines, best))
            return false;
        best->line_count = 0;
    }
    return job_ok(finder->job);
}

#include "source/formats/web/pattern.h"

#include "base/memory.h"
#include "source/formats/web/cutting.h"
#include "source/formats/web/names.h"
#include "source/input/scan.h"

enum { LAST_RESORT = 100 }; /* a rank */

typedef struct Compiler {
    Job *job;
    Pattern *pattern;
    bool is_tentative;
    Bytes rest;
    uint8_t *end; /* of the names and fixed texts so far, which are never longer than the source */

    /* For each part, two variables with nothing between them, one of which was that part. */
    Bytes run_together[WEB_PART_COUNT][2];
} Compiler;

static bool is_name_byte(uint8_t byte) {
    return scan_is_letter(byte) || scan_is_digit(byte) || byte == '_';
}

static uint8_t take_byte(Bytes *rest) {
    *rest = bytes_after(*rest, 1);
    return rest->data[-1];
}

/* Copies up to `quote`, or to the end if that is 0, undoing the escapes that both servers have.
 * Apache's configuration continues a line that ends in a backslash. */
static uint8_t *copy_unescaped(Bytes *rest, uint8_t quote, uint8_t *to) {
    while (rest->size > 0) {
        if (scan_take(rest, "\\\n") || scan_take(rest, "\\\r\n"))
            continue;
        uint8_t byte = take_byte(rest);
        if (byte == quote)
            break;
        if (byte == '\\' && rest->size > 0 && strchr("\"'\\tn", rest->data[0])) {
            byte = take_byte(rest);
            byte = byte == 't' ? '\t' : byte == 'n' ? '\n' : byte;
        }
        *to++ = byte;
    }
    return to;
}

static void take_comments(Bytes *rest) {
    for (*rest = bytes_trim(*rest); scan_begins(*rest, "#"); *rest = bytes_trim(*rest))
        scan_take_cell(rest, '\n');
}

static bool is_directive(Bytes text, const char *name) {
    size_t size = strlen(name);
    return text.size > size && text.data[size] <= ' ' && bytes_match(scan_first(text, size), name);
}

/* The string of `log_format main escape=json '...' '...';`, whose pieces need no quotes. */
static uint8_t *copy_nginx_directive(Bytes *rest, uint8_t *room) {
    uint8_t *end = room;
    for (size_t place = is_directive(*rest, "log_format") ? 0 : 2;; place++) {
        take_comments(rest);
        if (rest->size == 0 || scan_take(rest, ";"))
            return end;
        uint8_t *start = end;
        if (rest->data[0] == '\'' || rest->data[0] == '"')
            end = copy_unescaped(rest, take_byte(rest), end);
        else
            while (rest->size > 0 && rest->data[0] > ' ' && (end == start || rest->data[0] != ';'))
                *end++ = take_byte(rest);
        if (end == start && rest->size > 0 && rest->data[0] < ' ')
            take_byte(rest);
        if (place < 2 ||
            (place == 2 && scan_begins((Bytes){start, (size_t)(end - start)}, "escape=")))
            end = start;
    }
}

/* Takes a directive, or else all the text, and returns the string itself. */
static Bytes take_string(Bytes *rest, uint8_t *room) {
    Bytes text = *rest;
    take_comments(&text);
    uint8_t *end;
    if (is_directive(text, "log_format") ||
        (scan_begins(text, "'") && (scan_ends(text, "'") || scan_ends(text, "';")))) {
        end = copy_nginx_directive(&text, room);
        take_comments(&text);
        *rest = is_directive(text, "log_format") ? text : scan_first(text, 0);
    } else if (is_directive(text, "LogFormat") || is_directive(text, "CustomLog") ||
               (scan_begins(text, "\"") && scan_holds(text, "\\\""))) {
        while (scan_find(text, '"') < scan_find(text, '%')) /* a file's name may be quoted too */
            scan_take_cell(&text, '"');
        end = copy_unescaped(&text, '"', room);
        rest->size = 0;
    } else {
        end = copy_unescaped(rest, 0, room);
    }
    return bytes_trim((Bytes){room, (size_t)(end - room)});
}

static void emit(Compiler *compiler, Bytes text) {
    compiler->end = mempcpy(compiler->end, text.data, text.size);
}

/* $name or ${name}. */
static void take_nginx_name(Compiler *compiler) {
    bool has_braces = scan_take(&compiler->rest, "{");
    while (compiler->rest.size > 0 && is_name_byte(compiler->rest.data[0]))
        *compiler->end++ = take_byte(&compiler->rest);
    if (has_braces)
        scan_take(&compiler->rest, "}");
}

/* %, then any modifiers such as !200,304 or >, any {argument}, and a letter, or ^ and two. */
static void take_apache_name(Compiler *compiler) {
    Bytes *rest = &compiler->rest;
    bool is_final = false;
    while (rest->size > 0 && strchr("!<>,0123456789", rest->data[0]))
        is_final |= take_byte(rest) == '>';
    emit(compiler, bytes_of_text(is_final && scan_begins(*rest, "s") ? "%>" : "%"));
    if (scan_take(rest, "{")) {
        emit(compiler, bytes_of_text("{"));
        if (!scan_take(rest, "begin:"))
            scan_take(rest, "end:");
        while (rest->size > 0 && compiler->end[-1] != '}')
            *compiler->end++ = take_byte(rest);
    }
    Bytes letters = scan_first(*rest, min_size(rest->size, scan_begins(*rest, "^") ? 3 : 1));
    emit(compiler, letters);
    *rest = bytes_after(*rest, letters.size);
}

/* Such as %{%d/%b/%Y %T}t. */
static bool is_strftime(Bytes name) {
    return scan_begins(name, "%{") && scan_ends(name, "}t") &&
           scan_holds(bytes_after(name, 2), "%") && !scan_is(name, "%{%s}t");
}

static bool is_placeholder(Bytes name, const char *kind) {
    return scan_take(&name, kind) && scan_count_digits(name) == name.size;
}

static Variable describe(Pattern *pattern, Bytes name) {
    Variable variable = {name, .is_number = is_placeholder(name, "number")};
    variable.part = web_part_of_variable(name, &variable.rank);
    if (is_strftime(name)) {
        bool has_clock = scan_holds(name, "%T") || scan_holds(name, "%M") ||
                         scan_holds(name, "%X") || scan_holds(name, "%R") ||
                         scan_holds(name, "%r") || scan_holds(name, "%c");
        variable.part = has_clock ? WEB_TIME : WEB_DAY;
        variable.rank = LAST_RESORT;
    }
    pattern->layout.is_day_first |=
        variable.part && (scan_ends(name, DAY_FIRST_SUFFIX) || scan_holds(name, "%d/%m") ||
                          scan_holds(name, "%d-%m"));
    return variable;
}

/* Apache writes a time in pieces: %{%F}t %{%T}t.%{msec_frac}t %{%z}t. */
static bool join_times(Variable *last, const Variable *next) {
    bool is_piece =
        scan_ends(next->name, "_frac}t") || (is_strftime(last->name) && is_strftime(next->name));
    if ((last->part != WEB_TIME && last->part != WEB_DAY) || !is_piece || last->after.size > 1 ||
        (last->after.size == 1 && !strchr(" .,:T", last->after.data[0])))
        return false;
    last->part = next->part == WEB_TIME ? WEB_TIME : last->part;
    return true;
}

/* Two variables with nothing between can be read only as one. Unless they are the pieces of a URL,
 * what they held must then be found elsewhere in the line. */
static void join_neighbours(Compiler *compiler, Variable *last, Variable next) {
    if (last->part == WEB_TARGET && (next.part == WEB_QUERY || scan_is(next.name, "is_args"))) {
        last->adds_dash = next.part == WEB_QUERY && !scan_begins(next.name, "%");
    } else if (next.part == WEB_TARGET && last->part != WEB_TARGET) {
        next.has_preamble = last->part != WEB_HOST;
        next.rank = next.has_preamble ? LAST_RESORT : next.rank;
        *last = next;
    } else if (next.part == WEB_HOST && scan_is(last->name, "scheme")) {
        last->part = WEB_HOST;
        last->rank = LAST_RESORT;
    } else {
        for (int i = 0; i < 2; i++) {
            Bytes *pair = compiler->run_together[i ? next.part : last->part];
            pair[0] = last->name;
            pair[1] = next.name;
        }
        *last = (Variable){last->name};
    }
}

static bool add_variable(Compiler *compiler, Variable variable) {
    Pattern *pattern = compiler->pattern;
    Variable *last = pattern->count > 0 ? &pattern->variables[pattern->count - 1] : NULL;
    if (last && join_times(last, &variable))
        return true;
    if (last && last->after.size == 0)
        join_neighbours(compiler, last, variable);
    else if (pattern->count < VARIABLES_MAX)
        pattern->variables[pattern->count++] = variable;
    else
        return !compiler->is_tentative &&
               job_fail(compiler->job, "log_format has more than the limit of %d variables",
                        VARIABLES_MAX);
    return true;
}

static bool starts_variable(Bytes text, uint8_t sign) {
    return text.size > 1 && text.data[0] == sign &&
           (sign == '%' ? text.data[1] != '%' : is_name_byte(text.data[1]) || text.data[1] == '{');
}

static Bytes take_fixed_text(Compiler *compiler, uint8_t sign) {
    const uint8_t *start = compiler->end;
    while (compiler->rest.size > 0 && !starts_variable(compiler->rest, sign)) {
        if (sign == '%' && scan_begins(compiler->rest, "%%"))
            take_byte(&compiler->rest);
        *compiler->end++ = take_byte(&compiler->rest);
    }
    return (Bytes){start, (size_t)(compiler->end - start)};
}

static bool is_separator(uint8_t byte) {
    return byte_is_among(byte, FIELD_SEPARATORS);
}

/* The last variable has no text after it, so the separator before it tells where it ends. */
static void set_stop(Variable *variable, Bytes before) {
    uint8_t separator = ' ';
    for (size_t i = 0; i < before.size; i++)
        if (before.data[i] != ' ' && is_separator(before.data[i]))
            separator = before.data[i];
    variable->stop = variable->after.size > 0 ? variable->after.data[0] : separator;
    variable->is_bare = is_separator(variable->stop);
    variable->is_padded = scan_holds(variable->after, "  ");
    variable->is_wordy = variable->part == WEB_REQUEST || variable->part == WEB_TIME ||
                         variable->part == WEB_DAY || is_placeholder(variable->name, "text") ||
                         variable->part == WEB_HEADER + HEADER_USER_AGENT ||
                         variable->part == WEB_HEADER + HEADER_EXPIRES;
}

static void choose_variables(Pattern *pattern) {
    uint16_t *columns = pattern->layout.columns;
    for (uint16_t i = 0; i < (uint16_t)pattern->count; i++) {
        Variable *variable = &pattern->variables[i];
        uint16_t used = columns[variable->part];
        if (variable->part && (!used || variable->rank < pattern->variables[used - 1].rank))
            columns[variable->part] = i + 1;
        set_stop(variable, i > 0 ? variable[-1].after : pattern->before);
    }

    /* nginx's $uri is the path after any rewriting, so a request line is better. */
    if (columns[WEB_REQUEST] && columns[WEB_TARGET] &&
        pattern->variables[columns[WEB_TARGET] - 1].rank > 0)
        columns[WEB_TARGET] = 0;
    if (!columns[WEB_TIME])
        columns[WEB_DAY] = 0;
}

/* The request's own headers are of use only beside evidence of what the cache did. */
static void count_variables(Pattern *pattern) {
    const uint16_t *columns = pattern->layout.columns;
    bool has_evidence = columns[WEB_CACHE_STATUS] || columns[WEB_HIT_FLAG];
    for (WebPart part = WEB_HEADER + HEADER_RANGE; part < WEB_PART_COUNT; part++)
        has_evidence |= columns[part] != 0;
    for (WebPart part = WEB_REQUEST; part < WEB_PART_COUNT; part++) {
        if (part <= WEB_DAY && part != WEB_QUERY)
            pattern->needed_count = max_size(pattern->needed_count, columns[part]);
        if (part < WEB_HEADER || has_evidence)
            pattern->useful_count = max_size(pattern->useful_count, columns[part]);
    }
    const Variable *target = &pattern->variables[max_u64(columns[WEB_TARGET], 1) - 1];
    pattern->must_end =
        !columns[WEB_REQUEST] && target->is_bare && (target->stop > ' ' || target->after.size == 0);
    if (pattern->must_end || !(columns[WEB_REQUEST] || columns[WEB_TARGET]))
        pattern->useful_count = pattern->count;
    if (pattern->needed_count == 0)
        pattern->needed_count = pattern->count;
}

static bool check_run_together(const Compiler *compiler) {
    const uint16_t *columns = compiler->pattern->layout.columns;
    for (WebPart part = WEB_REQUEST; part <= WEB_TIME; part++) {
        const Bytes *pair = compiler->run_together[part];
        if (pair[0].data && !columns[part] && !(part <= WEB_METHOD && columns[WEB_REQUEST]))
            return !compiler->is_tentative &&
                   job_fail(compiler->job,
                            "log_format has nothing between %s and %s, so its lines cannot be cut "
                            "there; have the server put a blank between them",
                            bytes_quote(pair[0]).text, bytes_quote(pair[1]).text);
    }
    return true;
}

static bool begins_as_common(const Pattern *pattern) {
    static const struct {
        WebPart part;
        const char *after;
    } common[] = {{WEB_CLIENT, " "},  {WEB_NOTHING, " "},   {WEB_NOTHING, " ["},
                  {WEB_TIME, "] \""}, {WEB_REQUEST, "\" "}, {WEB_STATUS, " "}};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (pattern->variables[i].part != common[i].part ||
            !scan_is(pattern->variables[i].after, common[i].after))
            return false;
    return pattern->layout.columns[WEB_TIME] == 4 && pattern->useful_count > COUNT_OF(common);
}

static bool compile(Compiler *compiler) {
    Pattern *pattern = compiler->pattern;
    Bytes from_dollar = bytes_after(compiler->rest, scan_find(compiler->rest, '$'));
    uint8_t sign = starts_variable(from_dollar, '$') ? '$' : '%';
    pattern->before = take_fixed_text(compiler, sign);
    while (compiler->rest.size > 0) {
        const uint8_t *name = compiler->end;
        take_byte(&compiler->rest);
        (sign == '$' ? take_nginx_name : take_apache_name)(compiler);
        if (!add_variable(compiler,
                          describe(pattern, (Bytes){name, (size_t)(compiler->end - name)})))
            return false;
        pattern->variables[pattern->count - 1].after = take_fixed_text(compiler, sign);
    }
    choose_variables(pattern);
    count_variables(pattern);
    pattern->begins_as_common = begins_as_common(pattern);
    return check_run_together(compiler);
}

bool patterns_compile(Job *job, const char *text, Patterns *patterns) {
    Bytes rest = bytes_trim(bytes_of_text(text));
    do {
        if (patterns->count == PATTERNS_MAX)
            return !patterns->is_tentative &&
                   job_fail(job, "log_format has more than the limit of %d directives",
                            PATTERNS_MAX);
        size_t size = rest.size;
        Pattern *pattern = memory_allocate(job, 1, sizeof *pattern + 2 * size);
        if (!pattern)
            return false;
        uint8_t *room = (uint8_t *)(pattern + 1);
        if (!compile(&(Compiler){job, pattern, patterns->is_tentative, take_string(&rest, room),
                                 room + size}))
            return false;
        patterns->items[patterns->count++] = pattern;
    } while (rest.size > 0);
    return true;
}

void pattern_write_fixed(Buffer *text, Bytes fixed) {
    for (size_t i = 0; i < fixed.size; i++) {
        if (fixed.data[i] == '\t' || fixed.data[i] == '\'' || fixed.data[i] == '\\')
            buffer_append_byte(text, '\\');
        buffer_append_byte(text, fixed.data[i] == '\t' ? 't' : fixed.data[i]);
    }
}

void pattern_write_variable(Buffer *text, Bytes name, Bytes after) {
    bool needs_braces = after.size > 0 && is_name_byte(after.data[0]);
    buffer_printf(text, needs_braces ? "${%.*s}" : "$%.*s", (int)name.size, name.data);
    pattern_write_fixed(text, after);
}

void patterns_write(const Patterns *patterns, Buffer *text) {
    for (size_t i = 0; i < patterns->count; i++) {
        const Pattern *pattern = patterns->items[i];
        if (patterns->count > 1)
            buffer_printf(text, "%slog_format layout%zu '", i > 0 ? " " : "", i + 1);
        pattern_write_fixed(text, pattern->before);
        for (size_t j = 0; j < pattern->count; j++)
            pattern_write_variable(text, pattern->variables[j].name, pattern->variables[j].after);
        if (patterns->count > 1)
            buffer_append_text(text, "';");
    }
}

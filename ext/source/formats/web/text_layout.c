/* A few formats are tried first by their own patterns, since their lines alone would not show which
 * number is the size, or that a host is no part of the key. Any other is inferred. */
#include "source/formats/web/text_layout.h"

#include "base/memory.h"
#include "source/formats/web/line_groups.h"
#include "source/formats/web/looks.h"

#define COMMON "$remote_addr $field $field [$time] \"$request\" $status $body_bytes_sent"
#define ALB                                                                                        \
    "$time $balancer $remote_addr:$number $target $number $number $number $status $number "        \
    "$number $body_bytes_sent \"$request\""
#define HAPROXY(captured)                                                                          \
    "$remote_addr:$number [$time] $frontend $backend $number/$number/$number/$number/$number "     \
    "$status $body_bytes_sent $cookie $cookie $state $connections $queues " captured               \
    "\"$request\""
#define ENVOY(details)                                                                             \
    "[$time] \"$request\" $status $flags " details "$number $body_bytes_sent $number $number "     \
    "\"$remote_addr\" \"$http_user_agent\" \"$id\" \"$host\" \"$upstream_host\""

const char *const combined_formats[2] = {"$host " COMMON, COMMON};

/* A format may have several rows. Variables called $field are left to inference. */
static const struct Signature {
    const char *name;
    const char *mark; /* a text that its lines hold */
    const char *log_format;
} signatures[] = {
    {"squid", "_",
     "$time  $number $remote_addr $upstream_cache_status/$status $body_bytes_sent $request_method "
     "$request_uri $user $peer $content_type"},
    {"alb", "Z ", "$type " ALB},
    {"alb", "Z ", ALB},
    {"s3", " REST.",
     "$owner $bucket [$time] $remote_addr $requester $id $operation $object $request $status "
     "$error "
     "$body_bytes_sent"},
    {"haproxy", "} {", HAPROXY("{$field|$field} {$field} ")},
    {"haproxy", "} {", HAPROXY("{$field} {$field} ")},
    {"haproxy", "} \"", HAPROXY("{$field|$field} ")},
    {"haproxy", "} \"", HAPROXY("{$field} ")},
    {"haproxy", "/", HAPROXY("")},
    {"envoy", "] \"", ENVOY("")},
    {"envoy", "] \"", ENVOY("$details $termination \"$failure\" ")},
    {"lancache", " / ",
     "[$service] $remote_addr / $forwarded_for - $user [$time] \"$request\" $status "
     "$body_bytes_sent \"$referrer\" \"$http_user_agent\" \"$upstream_cache_status\" \"$mirror\" "
     "\"$http_range\""},
};

static void mark_read_lines(Finder *finder, const Pattern *pattern) {
    for (size_t i = 0; i < finder->lines->count; i++)
        finder->is_read[i] =
            finder->is_read[i] || match_plainly(&finder->match, pattern, finder->lines->items[i]);
}

static bool fits_signature(Finder *finder, const struct Signature *signature,
                           const Pattern *pattern, size_t index) {
    Bytes line = finder->lines->items[index];
    return !finder->is_read[index] &&
           memmem(line.data, line.size, signature->mark, strlen(signature->mark)) &&
           match_plainly(&finder->match, pattern, line);
}

/* Adds the signature's pattern if some line that is not yet read is a request by it. */
static bool try_signature(Finder *finder, const struct Signature *signature) {
    enum { FIRST_TRIES = 50 };
    Patterns own = {0};
    if (!patterns_compile(finder->job, signature->log_format, &own))
        return false;
    const Pattern *pattern = own.items[0];
    const uint16_t *columns = pattern->layout.columns;
    size_t count = finder->lines->count, first = 0;
    for (size_t tries = 0; first < count; first++) {
        if (fits_signature(finder, signature, pattern, first) &&
            may_hold_request(
                finder->match.values[columns[columns[WEB_REQUEST] ? WEB_REQUEST : WEB_METHOD] - 1]))
            break;
        if (!finder->is_read[first] && ++tries == FIRST_TRIES)
            return true;
    }
    Table *table = first < count ? create_table(finder, pattern->count, count) : NULL;
    if (!table)
        return job_ok(finder->job);
    for (size_t i = first; i < count; i++) {
        if (!fits_signature(finder, signature, pattern, i))
            continue;
        match_remainder(&finder->match);
        memcpy(table->cells + table->sample.row_count++ * pattern->count, finder->match.values,
               finder->match.count * sizeof(Bytes));
    }
    table->layout = pattern->layout;
    table->before = pattern->before;
    for (size_t i = 0; i < pattern->count; i++) {
        table->variables[i] = pattern->variables[i];
        Bytes *name = &table->variables[i].name;
        table->names[i] = bytes_of_text(scan_is(*name, "field") ? "" : IGNORED_NAME);
        if (scan_is(*name, "field") || scan_is(*name, "number"))
            name->size = 0;
    }
    const char *log_format = explain_table(finder, table);
    if (!log_format || !patterns_compile(finder->job, log_format, finder->patterns))
        return false;
    mark_read_lines(finder, pattern);
    return true;
}

/* Tries the rows with this name. They count if they read most of the lines, or are insisted on. */
static bool try_format(Finder *finder, const char *name, bool insists) {
    const struct Signature *first = NULL;
    for (const struct Signature *each = signatures; each < signatures + COUNT_OF(signatures);
         each++) {
        if (strcmp(each->name, name) != 0)
            continue;
        first = first ? first : each;
        if (!try_signature(finder, each))
            return false;
    }
    if (insists)
        return finder->patterns->count > 0 || !first ||
               patterns_compile(finder->job, first->log_format, finder->patterns);
    size_t read = 0, requests = 0;
    for (size_t i = 0; finder->patterns->count > 0 && i < finder->lines->count; i++) {
        read += finder->is_read[i];
        requests += finder->is_read[i] || may_hold_request(finder->lines->items[i]);
        finder->is_read[i] = false;
    }
    if (read * 2 < requests)
        finder->patterns->count = 0;
    return true;
}

static bool find_layout(Finder *finder, const char **name) {
    Patterns *patterns = finder->patterns;
    bool is_free = strcmp(*name, "web") == 0, is_combined = strcmp(*name, "combined") == 0;
    if (!is_free && !is_combined)
        return try_format(finder, *name, true);
    for (size_t i = 0; is_free && i < COUNT_OF(signatures); i++) {
        if (i > 0 && strcmp(signatures[i].name, signatures[i - 1].name) == 0)
            continue;
        if (!try_format(finder, signatures[i].name, false))
            return false;
        if (patterns->count > 0) {
            *name = signatures[i].name;
            return true;
        }
    }
    if (!try_groups(finder, PATTERNS_MAX - COUNT_OF(combined_formats)))
        return false;
    if (patterns->count > 0 && is_common_log_format(&patterns->items[0]->layout)) {
        *name = "combined";
        return true;
    }
    if (patterns->count > 0 && is_free)
        return true;

    /* The lines may be the Common Log Format's with nothing but noise for requests. */
    patterns->count = 0;
    if (!patterns_compile(finder->job, COMMON, patterns))
        return false;
    mark_read_lines(finder, patterns->items[0]);
    if (is_combined || memchr(finder->is_read, true, finder->lines->count))
        *name = "combined";
    else
        patterns->count = 0;
    return true;
}

bool text_layout_find(Job *scratch, const Reader *reader, const SampleLines *lines,
                      const char **name, Patterns *patterns) {
    Finder *finder = memory_allocate(scratch, 1, sizeof *finder + lines->count);
    if (!finder)
        return false;
    finder->job = scratch;
    finder->reader = reader;
    finder->lines = lines;
    finder->patterns = patterns;
    finder->is_read = (bool *)(finder + 1);
    finder->match.time = &finder->time;
    return find_layout(finder, name);
}

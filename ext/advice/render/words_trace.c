#include "advice/render/words.h"

enum { FILES_NAMED_MAX = 3, GROUPS_NAMED_MAX = 2 };

static Quoted quote(const char *text) {
    return bytes_quote(bytes_of_text(text));
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return strcmp(path, "/dev/stdin") == 0 ? "standard input" : slash ? slash + 1 : path;
}

void say_source(View advice, Buffer *text) {
    View files = view_list(view_object(advice, "reading"), "files");
    size_t count = list_size(files);
    if (count == 0)
        buffer_append_text(text, view_has(advice, "source")
                                     ? quote(view_text(advice, "source")).text
                                     : "a packed trace");
    else if (count > FILES_NAMED_MAX)
        buffer_printf(text, "%s files, %s to %s", show_count(count).text,
                      base_name(list_text(files, 0)), base_name(list_text(files, count - 1)));
    else
        for (size_t i = 0; i < count; i++)
            buffer_printf(text, "%s%s", joint(i, count), base_name(list_text(files, i)));
}

static void say_period(View reading, Buffer *text) {
    enum { DAY_SIZE = sizeof "2026-01-05" };
    if (!view_has(reading, "first_time"))
        return;
    double start = view_real(reading, "first_time");
    double end = view_real(reading, "last_time");
    bool is_dated = time_is_date(start) && time_is_date(end);
    Shown first = is_dated ? show_time(start) : show_seconds(start);
    Shown last = is_dated ? show_time(end) : show_seconds(end);
    bool is_one_day = is_dated && memcmp(first.text, last.text, DAY_SIZE) == 0;
    if (strcmp(first.text, last.text) == 0)
        buffer_printf(text, ", at %s", first.text);
    else
        buffer_printf(text, ", from %s to %s", first.text, last.text + (is_one_day ? DAY_SIZE : 0));
    buffer_append_text(text, is_dated ? " UTC" : "");
}

static void say_requests(View reading, Buffer *text) {
    static const char *const names[][2] = {
        {"read", "reads"}, {"write", "writes"}, {"delete", "deletes"}};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        count += view_count(reading, names[i][1]) > 0;
    for (size_t i = 0, said = 0; i < COUNT_OF(names); i++) {
        uint64_t requests = view_count(reading, names[i][1]);
        if (requests > 0)
            buffer_printf(text, "%s%s", joint(said++, count),
                          show_counted(requests, names[i][0], names[i][1]).text);
    }
}

static void say_counts(View reading, Buffer *text) {
    say_requests(reading, next_sentence(text));
    if (view_has(reading, "format"))
        buffer_printf(text, "; %s skipped, %s unreadable",
                      show_counted(view_count(reading, "skipped"), "line", "lines").text,
                      show_count(view_count(reading, "unreadable")).text);
    uint64_t guessed = view_count(reading, "guessed_sizes");
    if (guessed > 0)
        buffer_printf(text, "; %s guessed", show_counted(guessed, "size", "sizes").text);
    buffer_append_byte(text, '.');
    if (view_has(reading, "estimated_bytes_share") &&
        view_rate(reading, "estimated_bytes_share") > 0)
        buffer_printf(next_sentence(text),
                      "%s of the bytes are estimates, for values that are not strings.",
                      show_percent(view_rate(reading, "estimated_bytes_share")).text);
}

void say_reading(View advice, Buffer *text) {
    View reading = view_object(advice, "reading");
    say_source(advice, next_sentence(text));
    if (view_has(reading, "format"))
        buffer_printf(text, " (%s)", view_text(reading, "format"));
    say_period(reading, text);
    buffer_append_byte(text, '.');
    say_counts(reading, text);
    View keys = view_list(reading, "example_keys");
    buffer_append_text(next_sentence(text), "Keys look like ");
    for (size_t i = 0; i < list_size(keys); i++)
        buffer_printf(text, "%s%s", joint(i, list_size(keys)), quote(list_text(keys, i)).text);
    buffer_append_byte(text, '.');
}

void say_sample(View advice, Buffer *text) {
    if (!is_sampled(advice))
        return;
    View reading = view_object(advice, "reading");
    buffer_printf(next_sentence(text), "%s sample of %s of the keys was replayed.",
                  view_flag(reading, "is_sampled_to_fit") ? "The log would not fit in memory, so a"
                                                          : "A",
                  show_target(view_rate(reading, "sample")).text);
    buffer_append_text(next_sentence(text),
                       "The figures are estimates, and ± gives a 95% interval.");
}

void say_workload(View advice, Buffer *text) {
    View workload = view_object(advice, "workload");
    buffer_printf(next_sentence(text), "%s%s", is_sampled(advice) ? "About " : "",
                  show_counted(view_count(workload, "distinct_keys"), "key", "keys").text);
    if (view_has(workload, "distinct_bytes"))
        buffer_printf(text, " (%s)", show_bytes(view_count(workload, "distinct_bytes")).text);
    buffer_printf(text, " read, %s of them only once.",
                  show_count(view_count(workload, "one_hit_keys")).text);
    if (view_has(workload, "skew"))
        buffer_printf(next_sentence(text), "Skew is %s: the ten busiest draw %s of reads.",
                      view_text(workload, "skew"),
                      show_percent(view_rate(workload, "top10_share")).text);
}

void say_growth(View advice, Buffer *text) {
    View growth = view_object(advice, "growth");
    if (view_flag(growth, "is_growing"))
        buffer_printf(next_sentence(text),
                      "The working set is still growing, from %s to %s keys in the log's last "
                      "tenth, so a longer log may give another answer.",
                      show_count(view_count(growth, "keys_before")).text,
                      show_count(view_count(growth, "keys_at_end")).text);
}

/* Whether naming the group tells the reader anything. The group "/" is only the files at the top.
 */
static bool is_telling(View group) {
    return view_has(group, "group") && strlen(view_text(group, "group")) > 1 &&
           view_rate(group, "share_of_misses") < 0.99;
}

static void say_groups(View groups, Buffer *text) {
    size_t count = 0;
    while (count < min_u64(GROUPS_NAMED_MAX, list_size(groups)) &&
           is_telling(list_object(groups, count)))
        count++;
    for (size_t i = 0; i < count; i++) {
        View group = list_object(groups, i);
        buffer_printf(i == 0 ? next_sentence(text) : text, "%s%s %s %s%s", joint(i, count),
                      show_percent(view_rate(group, "share_of_misses")).text,
                      i == 0 ? "are under" : "under", quote(view_text(group, "group")).text,
                      i + 1 == count ? "." : "");
    }
}

void say_misses(View advice, Buffer *text) {
    if (!view_has(advice, "misses"))
        return;
    View misses = view_object(advice, "misses");
    if (view_count(misses, "total") == 0)
        return;
    say_causes(view_object(misses, "share_by_cause"), next_sentence(text));
    buffer_append_byte(text, '.');
    say_groups(view_list(misses, "by_group"), text);
}

static void say_parameters(View names, Buffer *text) {
    buffer_append_text(text, "Dropping ");
    for (size_t i = 0; i < list_size(names); i++)
        buffer_printf(text, "%s%s", joint(i, list_size(names)), list_text(names, i));
    buffer_append_text(text, " from the keys");
}

void say_change(View change, Buffer *text) {
    View members = view_object(change, "description");
    if (view_says(change, "change", "drop_query"))
        say_parameters(view_list(members, "drop_query"), text);
    else if (view_says(change, "change", "ttl"))
        buffer_printf(
            text, "A TTL of %s",
            duration_format(view_real(members, view_has(members, "valid") ? "valid" : "ttl")).text);
    else if (view_says(change, "change", "min_uses"))
        buffer_append_text(text, "Storing a key only from its second read");
    else if (view_says(change, "change", "doorkeeper"))
        buffer_printf(text, "A Bloom filter of %s that keeps out first reads",
                      show_capacity(view_count(members, "doorkeeper"), true).text);
    else
        buffer_printf(text,
                      view_says(change, "change", "item_size")
                          ? "Allowing items of up to %s with -I"
                          : "Storing no object over %s",
                      show_capacity(view_count(members, "max_object"), true).text);
}

void say_what_if(View advice, Buffer *text) {
    View changes = view_list(advice, "what_if");
    for (size_t i = 0; i < list_size(changes); i++) {
        View change = list_object(changes, i);
        say_change(change, next_sentence(text));
        buffer_printf(text, " adds %s.", show_points(view_rate(change, "gain")).text);
    }
}

void say_bloom(View advice, Buffer *text) {
    if (!view_has(advice, "bloom"))
        return;
    View bloom = view_object(advice, "bloom");
    uint64_t calls = view_count(bloom, "db_calls_lru_only");
    uint64_t entries = view_count(bloom, "cache_entries");
    bool saves = view_count(bloom, "db_calls_with_bloom") < calls;
    buffer_printf(next_sentence(text),
                  "A filter of the members %s: for %s it saves %s of the %s made with %s%s.",
                  view_flag(bloom, "pays") ? "pays" : "does not pay",
                  show_counted(view_count(bloom, "bytes"), "byte", "bytes").text,
                  saves ? show_count(view_count(bloom, "db_calls_saved")).text : "none",
                  show_counted(calls, "database call", "database calls").text,
                  entries > 0 ? "an LRU cache of " : "no cache",
                  entries > 0 ? show_capacity(entries, false).text : "");
}

#include "source/description.h"

const char *role_name(Role role) {
    static const char *const names[ROLE_COUNT] = {"key", "size", "time", "op",
                                                  "ttl", "cost", "count"};
    return names[role];
}

bool description_chooses_columns(const Description *description) {
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (description->choices[role].count > 0)
            return true;
    return false;
}

const char *description_option(const Description *description, Role role) {
    static const char *const flags[] = {"--key", "--size", "--time", "--op", "--ttl-column"};
    static const char *const arguments[] = {"trace_file's key_column", "trace_file's size_column",
                                            "trace_file's time_column"};
    static const char *const members[ROLE_COUNT] = {
        "the description's \"key\"",   "the description's \"size\"", "the description's \"time\"",
        "the description's \"op\"",    "the description's \"ttl\"",  "the description's \"cost\"",
        "the description's \"count\"",
    };
    if (description->is_from_flags && role < COUNT_OF(flags))
        return flags[role];
    bool is_argument = description->style != STYLE_DESCRIBED && role < COUNT_OF(arguments);
    return is_argument ? arguments[role] : members[role];
}

Need description_need(const Description *description, bool is_plain, Needs needs, Role role) {
    if (role == ROLE_KEY)
        return NEED_REQUIRED;
    if (description->choices[role].is_left_out)
        return NEED_IGNORED;
    if (role == ROLE_SIZE)
        return needs.size;
    if (role == ROLE_TIME && needs.time != NEED_IGNORED)
        return needs.time;
    return is_plain ? NEED_IGNORED : NEED_OPTIONAL;
}

bool description_check(Job *job, const Description *description) {
    if (!description->from)
        return description->file_count > 0 ||
               job_fail(job, "the source needs the member file or from, as in {\"file\": "
                             "\"access.log\"} or {\"from\": \"requests\"}");
    const char *misfit = description->file_count > 0 ? "file"
                         : description->format       ? "format"
                         : description->log_format   ? "log_format"
                         : description->separator    ? "separator"
                                                     : NULL;
    return !misfit || job_fail(job,
                               "the source has both from, which is for tables, and %s, which "
                               "is for files; leave one out",
                               misfit);
}

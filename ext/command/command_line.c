#include "command/command_line.h"

#include "advice/fields.h"
#include "advice/options.h"
#include "base/memory.h"

#include <limits.h>
#include <unistd.h>

const char command_help[] =
    " [options] FILE...\n"
    "Says how large a cache this log needs and what to put in the server's settings, and\n"
    "writes advice.json and advice.html. A file may be compressed, or - for standard input.\n"
    "\n"
    "The question\n"
    "  --server NAME        redis, valkey, memcached or nginx (default: an ideal cache)\n"
    "  --target RATE        the hit rate to reach, as 0.9 or 90% (default: 90%)\n"
    "  --capacity SIZE      instead, what this would give: 2GB, 512MiB, or a number of entries\n"
    "  --memory-price N     instead, the cheapest size, given the price of a GB for a month\n"
    "  --miss-price N       and that of a miss,\n"
    "  --missed-gb-price N  or of a GB missed, or both\n"
    "  --period DURATION    the time that the log stands for, in a cost (default: by its times)\n"
    "  --ttl DURATION       how long an entry lasts: seconds, 90s, 5m, 2h, 1d (default: for ever)\n"
    "  --warmup N           do not count the first N reads, or a share such as 10%\n"
    "  --members FILE       the keys that exist in the database: try a Bloom filter of them\n"
    "  --server-version N   the major version of Redis or Valkey\n"
    "  --cache-path DIR     the folder to name in nginx's settings\n"
    "\n"
    "The files\n"
    "  --format NAME        combined, monitor, w3c, jsonl, csv, lines... (default: recognised)\n"
    "  --log-format TEXT    the nginx log_format or Apache LogFormat that wrote them\n"
    "  --key COLUMN         the key's column, by name or by position from 1 (default: key)\n"
    "  --size COLUMN        sizes in bytes (default: size, if there is one)\n"
    "  --time COLUMN        times, in seconds or as dates (default: time, if there is one)\n"
    "  --op COLUMN          operations: get, set, delete...\n"
    "  --ttl-column COLUMN  each row's own TTL in seconds\n"
    "  --drop-query NAMES   parameters to cut from URLs, as 'utm_*,gclid', or all\n"
    "  --sample RATE        keep only this share of the keys, as 1% (default: all that fit in "
    "memory)\n"
    "  --describe JSON      any other member of a source's description: '{\"time_unit\": \"ms\"}'\n"
    "\n"
    "  --show-keys          show keys whole (default: mask ids, tokens and addresses)\n"
    "  --out DIR            where to write (default: build/advice in a checkout, or ./advice)\n"
    "  --help               print this\n"
    "\n"
    "Columns given only by position mean that the file has no header.\n";

static const char *absolute(Job *job, const char *path) {
    char folder[PATH_MAX];
    if (path[0] == '/' || !getcwd(folder, sizeof folder))
        return path;
    Buffer joined = {.job = job};
    buffer_printf(&joined, "%s/%s", strcmp(folder, "/") == 0 ? "" : folder, path);
    return buffer_text(&joined);
}

static const char *file_path(Job *job, const char *argument) {
    return strcmp(argument, "-") == 0 ? "/dev/stdin" : absolute(job, argument);
}

static bool spells(Bytes flag, const char *name) {
    if (flag.size != strlen("--") + strlen(name) || flag.data[1] != '-')
        return false;
    for (size_t i = 0; name[i]; i++)
        if (flag.data[2 + i] != (name[i] == '_' ? '-' : name[i]))
            return false;
    return true;
}

static bool set_option(Job *job, Bytes flag, const char *value, CommandLine *line) {
    size_t option = 0;
    while (option < OPTION_COUNT && !spells(flag, option_names[option]))
        option++;
    Buffer shown = {.job = job};
    buffer_append_printable(&shown, flag);
    if (option == OPTION_COUNT && !spells(flag, "out"))
        return job_fail(job, "unknown option %s", buffer_text(&shown));
    if (!*value)
        return job_fail(job, "%s needs a value", buffer_text(&shown));
    if (spells(flag, "out"))
        line->out = absolute(job, value);
    else if (spells(flag, "members"))
        line->members = file_path(job, value);
    else
        field_put(job, line->options, option_names[option], text_value(job, value));
    return job_ok(job);
}

/* Reads --name=value or --name value, and returns how many arguments that took. */
static size_t read_option(Job *job, char **arguments, CommandLine *line) {
    Bytes flag = {(const uint8_t *)arguments[0], strcspn(arguments[0], "=")};
    const char *attached = arguments[0] + flag.size;
    bool takes_next = !*attached && arguments[1] && strncmp(arguments[1], "--", 2) != 0;
    set_option(job, flag, takes_next ? arguments[1] : attached + (*attached == '='), line);
    return takes_next ? 2 : 1;
}

bool command_line_read(Job *job, char **arguments, CommandLine *line) {
    size_t count = 0;
    while (arguments[count])
        count++;
    *line = (CommandLine){.options = document_keep(job, json_object()),
                          .files = memory_allocate(job, count, sizeof *line->files),
                          .out = absolute(job, "advice")};
    bool takes_options = true;
    for (size_t i = 0; i < count && job_ok(job) && !line->asks_for_help;) {
        const char *argument = arguments[i];
        if (!takes_options || argument[0] != '-' || !argument[1])
            line->files[line->file_count++] = file_path(job, arguments[i++]);
        else if (strcmp(argument, "--") == 0)
            takes_options = false, i++;
        else if (strcmp(argument, "-h") == 0 || strcmp(argument, "--help") == 0)
            line->asks_for_help = true;
        else if (strcmp(argument, "--show-keys") == 0)
            i += field_put(job, line->options, "show_keys", json_true());
        else
            i += read_option(job, arguments + i, line);
    }
    if (job_ok(job) && line->file_count == 0 && !line->asks_for_help)
        return job_fail(job, "give a log or a trace file");
    return job_ok(job);
}

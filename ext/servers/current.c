#include "servers/current.h"

#include "base/memory.h"
#include "os/file.h"
#include "text/units.h"

#include <errno.h>

enum { CONFIG_BYTES_MAX = 16 << 20, CONFIG_FILES_MAX = 10000, READ_SIZE = 1 << 16 };

const char *config_line_name(Job *job, ConfigLine line) {
    Buffer name = {.job = job};
    buffer_printf(&name, "line %u of %s", line.number,
                  line.path ? bytes_quote(bytes_of_text(line.path)).text : "the configuration");
    return buffer_text(&name);
}

bool config_refuse(Job *job, ConfigLine line, const char *reason) {
    if (line.number == 0)
        return job_fail(job, "cannot read the current configuration: %s", reason);
    return job_fail(job, "cannot read %s: %s", config_line_name(job, line), reason);
}

bool config_count(ConfigReader *reader, const ConfigFile *file, ConfigLine included_at) {
    reader->bytes += strlen(file->text);
    return (reader->bytes <= CONFIG_BYTES_MAX && ++reader->files <= CONFIG_FILES_MAX &&
            job_advance(reader->job, 0)) ||
           config_refuse(reader->job, included_at,
                         "it is past the limit of 16 MiB in 10,000 files");
}

static void close_file(void *file) {
    file_close(file);
}

bool config_load(ConfigReader *reader, const char *path, ConfigLine included_at, ConfigFile *file) {
    Job *job = reader->job;
    File *opened =
        job_may_use_files(job) ? memory_allocate_resource(job, sizeof *opened, close_file) : NULL;
    Buffer text = {.job = job};
    bool is_read = opened && file_open(opened, path);
    for (size_t size = 1; is_read && size > 0 && text.size <= CONFIG_BYTES_MAX;) {
        const size_t room = size = opened->size > 0 ? min_size(opened->size, READ_SIZE) : READ_SIZE;
        uint8_t *end = buffer_extend(&text, room);
        is_read = end && file_read(job, opened, end, &size);
        text.size -= is_read ? room - size : 0;
    }
    Buffer reason = {.job = job};
    const int error = errno;
    memory_free(job, opened);
    if (!is_read) {
        buffer_printf(&reason, "cannot open %s (%s)%s", bytes_quote(bytes_of_text(path)).text,
                      strerror(error),
                      included_at.number ? "; give a whole configuration, such as nginx -T prints"
                                         : "");
        return config_refuse(job, included_at, buffer_text(&reason));
    }
    if (text.size >= 2 && text.data[0] >= 0xfe && text.data[1] >= 0xfe)
        return config_refuse(job, (ConfigLine){path, 1}, "it is in UTF-16; save it as UTF-8");
    for (size_t i = 0; i < text.size; i++) /* /proc/PID/cmdline has a NUL after each argument */
        text.data[i] = text.data[i] ? text.data[i] : ' ';
    *file = (ConfigFile){path, buffer_text(&text)};
    file->text += strncmp(file->text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    return job_ok(job) && config_count(reader, file, included_at);
}

const ConfigWord *config_words(Job *job, const ConfigFile *file) {
    static const char separators[] = " \t\r\n\"'\\";
    const size_t size = strlen(file->text) + 1;
    char *copy = memory_allocate(job, size, 1);
    ConfigWord *words = NULL, next = {.line = {file->path, 1}, .starts_line = true};
    size_t count = 0, room = 0;
    for (const char *at = file->text; copy;) {
        if (*at == '#') {
            at += strcspn(at, "\n");
        } else if (*at && strchr(separators, *at)) {
            next.line.number += *at == '\n';
            next.starts_line |= *at++ == '\n';
        } else {
            const size_t length = strcspn(at, separators);
            next.text = length > 0 ? memcpy(copy + (at - file->text), at, length) : NULL;
            if (!(words = memory_reserve(job, words, &room, count + 1, sizeof *words)))
                return NULL;
            words[count++] = next;
            if (!next.text)
                return words;
            next.starts_line = false;
            at += length;
        }
    }
    return NULL;
}

const char *config_flag(const ConfigWord *word, const char *flag) {
    if (strncmp(word->text, flag, strlen(flag)) != 0)
        return NULL;
    const char *rest = word->text + strlen(flag);
    rest += *rest == '=';
    return *rest ? rest : word[1].text ? word[1].text : "";
}

bool config_binary_size(const char *text, uint64_t *bytes) {
    Bytes size = bytes_of_text(text);
    if (size.size > 2 && strchr("bB", text[size.size - 1]) &&
        strchr("kKmMgGtT", text[size.size - 2]))
        size.size--;
    return size_parse(size, bytes);
}

bool current_set(Job *job, Current *current, const char *name, json_t *value) {
    return json_object_set_new(current->cache, name, value) == 0 || job_out_of_memory(job);
}

/* A sign that is a flag must begin the word. */
static bool has_sign(const Server *server, const ConfigWord *word) {
    for (; word->text; word++)
        for (const char *const *sign = server->signs; *sign; sign++)
            if (**sign == '-' ? config_flag(word, *sign) : strstr(word->text, *sign))
                return true;
    return false;
}

/* Later servers are tried first, since nginx.conf may well speak of memcached or Redis. */
static bool recognise(Job *job, const ConfigFile *file, const Server *named,
                      const Server **server) {
    const ConfigWord *words = config_words(job, file);
    const Server *found = NULL;
    for (size_t i = server_count; words && !found && i-- > 0;)
        found = has_sign(servers[i], words) ? servers[i] : NULL;
    *server = named ? named : found;
    if (!words)
        return false;
    if (named && found && named->read_current != found->read_current && !has_sign(named, words))
        return job_fail(
            job, "the current configuration is %s's, but the server is %s; leave out the server",
            found->title, named->title);
    return *server ||
           job_fail(job,
                    "cannot tell whose the current configuration is; give nginx.conf, varnishd's "
                    "or memcached's arguments, redis.conf or a size, or name the server");
}

/* Only one word, or several that name a file, can be a path. */
static bool is_path(const Job *job, const char *given) {
    if (given[0] == '-' || strpbrk(given, "\n;"))
        return false;
    return !strchr(given, ' ') || (!job->host->locked && path_is_regular(given));
}

bool current_read(Job *job, const char *given, const Server *server, const char *log_path,
                  Current *current) {
    *current = (Current){.settings = document_keep(job, json_array()),
                         .notes = document_keep(job, json_array())};
    if (size_parse(bytes_of_text(given), &current->capacity))
        return job_ok(job) && (current->capacity > 0 ||
                               config_refuse(job, (ConfigLine){0}, "a size must be above 0"));
    ConfigReader reader = {job, log_path};
    ConfigFile file = {NULL, given};
    if (!(is_path(job, given) ? config_load(&reader, given, (ConfigLine){0}, &file)
                              : config_count(&reader, &file, (ConfigLine){0})) ||
        !recognise(job, &file, server, &current->server))
        return false;
    current->cache = document_keep(job, json_pack("{ss}", "server", current->server->policy.name));
    return job_ok(job) && current->server->read_current(&reader, &file, current);
}

bool current_apply(Job *job, const Current *current, Trace *trace) {
    const Server *server = current->server;
    return !server || !server->apply_current || !trace->reading.is_log ||
           server->apply_current(job, current, trace);
}

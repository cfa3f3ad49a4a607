/* Reads the configuration that a user runs now, as --current gives it. */
#ifndef LRUBLOOM_SERVERS_CURRENT_H
#define LRUBLOOM_SERVERS_CURRENT_H

#include "servers/server.h"

/* `given` is a size, a file's path, or the configuration itself. `server` is the one that the user
 * named, or NULL to recognise it. `log_path`, which may be NULL, picks among several access logs.
 */
bool current_read(Job *job, const char *given, const Server *server, const char *log_path,
                  Current *current);

/* Gives a web log's rows the passes and TTLs that the configuration states and the log does not. */
bool current_apply(Job *job, const Current *current, Trace *trace);

/* The rest is for the servers' own readers. */

/* A configuration being read, over all the files that it includes. */
struct ConfigReader {
    Job *job;
    const char *log_path;
    uint64_t bytes, files; /* read so far */
};

struct ConfigFile {
    const char *path; /* NULL if the text itself was given */
    const char *text;
};

/* Where something is written, for errors and notes. */
typedef struct ConfigLine {
    const char *path;
    unsigned number;
} ConfigLine;

/* Such as "line 12 of '/etc/nginx/nginx.conf'". It lasts as long as the job. */
const char *config_line_name(Job *job, ConfigLine line);

/* Fails with "cannot read <the line>: <reason>". */
bool config_refuse(Job *job, ConfigLine line, const char *reason);

/* Counts a file against the limits on a configuration's size, which also end a cycle of includes.
 */
bool config_count(ConfigReader *reader, const ConfigFile *file, ConfigLine included_at);

/* Reads and counts a file. `included_at` is all zeros for the first. */
bool config_load(ConfigReader *reader, const char *path, ConfigLine included_at, ConfigFile *file);

typedef struct ConfigWord {
    const char *text; /* NULL after the last word */
    ConfigLine line;
    bool starts_line;
} ConfigWord;

/* Splits arguments or a simple file at blanks, quotes and backslashes, and drops # comments. */
const ConfigWord *config_words(Job *job, const ConfigFile *file);

/* The flag's value if the word is that flag, as in "-m 64", "-m64" or "--size=64"; else NULL. */
const char *config_flag(const ConfigWord *word, const char *flag);

/* Reads a size whose k, m, g or t is a power of 1024, with or without a b after it. */
bool config_binary_size(const char *text, uint64_t *bytes);

/* Sets a member of `current->cache`, and takes over the reference to the value. */
bool current_set(Job *job, Current *current, const char *name, json_t *value);

#endif

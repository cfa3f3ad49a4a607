/* A line of MONITOR's output, and what its command does to a cache.
 *
 *   1709287200.500000 [0 192.0.2.1:5000] "SET" "user:1" "a\"\xe9\n" "PX" "1500"
 *   time               database, client  the command and its arguments, with escapes as in C */
#ifndef LRUBLOOM_SOURCE_FORMATS_REDIS_MONITOR_LINE_H
#define LRUBLOOM_SOURCE_FORMATS_REDIS_MONITOR_LINE_H

#include "base/buffer.h"

typedef enum Effect {
    EFFECT_GET,
    EFFECT_GET_AND_EXPIRE, /* key [options] */
    EFFECT_GET_AND_DELETE,
    EFFECT_DELETE,
    EFFECT_SET,          /* key value [options] */
    EFFECT_SET_EXPIRING, /* key time value */
    EFFECT_SET_PAIRS,    /* key value key value ... */
    EFFECT_SET_COUNTED,  /* count key value key value ... [options] */
    EFFECT_STORE,        /* of a value whose size is unknown */
    EFFECT_APPEND,       /* key value */
    EFFECT_COUNT,        /* changes a number in place; key [options] */
    EFFECT_ADD_MEMBERS,  /* to a hash, list or set */
    EFFECT_SET_FIELDS,   /* key [options] FIELDS count field value ... */
    EFFECT_ADD_ENTRY,    /* to a stream, which is never a cache's fill */
    EFFECT_MOVE_MEMBER,  /* source destination ... */
    EFFECT_EXPIRE,       /* key time [condition] */
    EFFECT_PERSIST,
    EFFECT_RENAME, /* key new_key */
    EFFECT_COPY,   /* key new_key */
    EFFECT_FLUSH,  /* of the client's database, or with many keys of all */
} Effect;

/* How a command or an option counts the time to an expiry. */
typedef enum Expiry { IN_SECONDS, IN_MILLISECONDS, AT_SECOND, AT_MILLISECOND } Expiry;

enum { COMMAND_SIZE_MAX = 20 };

typedef struct Command {
    char name[COMMAND_SIZE_MAX]; /* padded with NULs */
    Effect effect;
    bool has_many_keys; /* every argument is one */
    Expiry expiry;
} Command;

typedef struct Argument {
    Bytes text;  /* with its escapes */
    size_t size; /* without */
} Argument;

typedef struct MonitorLine {
    double time;
    Bytes database, client, name;
    Bytes rest; /* the arguments */

    const Command *command;
    Argument *arguments;
    size_t argument_count, argument_capacity;
} MonitorLine;

/* Reads up to the end of the command's name. */
bool monitor_parse_line(Bytes text, MonitorLine *line);

/* The command of this name, in any letter case. NULL if it is no request to a cache. */
const Command *monitor_find_command(Bytes name);

/* Sets the arguments of a line whose command is known. False if they are cut off or too few, or if
 * the job has failed. */
bool monitor_split_arguments(Job *job, MonitorLine *line);

/* Writes the argument's own `size` bytes. */
void monitor_unescape(Argument argument, uint8_t *to);

/* The seconds from `now` to an expiry, which may be past. False unless the text is an integer. */
bool monitor_parse_ttl(Bytes text, Expiry expiry, double now, double *ttl);

#endif

/* A line of MONITOR's output, and what its command does to a cache.
 *
 *   1709287200.500000 [0 192.0.2.1:5000] "SET" "user:1" "a\"\xe9\n" "PX" "1500"
 *   time               database, client  the command and its arguments, with escapes as in C */
#ifndef LRUBLOOM_TRACE_FORMATS_MONITOR_LINE_H
#define LRUBLOOM_TRACE_FORMATS_MONITOR_LINE_H

#include "base/buffer.h"

typedef enum Effect {
    EFFECT_GET,
    EFFECT_GET_AND_DELETE,
    EFFECT_DELETE,
    EFFECT_SET,          /* key value [options] */
    EFFECT_SET_EXPIRING, /* key time value */
    EFFECT_SET_PAIRS,    /* key value key value ... */
    EFFECT_APPEND,       /* key value */
    EFFECT_COUNT,        /* changes a number in place */
    EFFECT_ADD_MEMBERS,  /* to a hash, list or set */
    EFFECT_EXPIRE,       /* key time [condition] */
} Effect;

/* How a command or an option counts the time to an expiry. */
typedef enum Expiry { IN_SECONDS, IN_MILLISECONDS, AT_SECOND, AT_MILLISECOND } Expiry;

typedef struct Command {
    char name[16];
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
} MonitorLine;

/* Reads up to the end of the command's name. */
bool monitor_parse_line(Bytes text, MonitorLine *line);

/* The command of this name, in any letter case. NULL if it is no request to a cache. */
const Command *monitor_find_command(Bytes name);

/* Takes an argument off the front. False if it is malformed or cut off. */
bool monitor_take_argument(Bytes *rest, Argument *argument);

/* Writes the argument's own `size` bytes. */
void monitor_unescape(Argument argument, uint8_t *to);

/* The seconds from `now` to an expiry, which may be past. False unless the text is an integer. */
bool monitor_parse_ttl(Bytes text, Expiry expiry, double now, double *ttl);

#endif

#include "source/formats/redis/monitor_line.h"

#include "base/memory.h"
#include "source/input/scan.h"

/* The commonest are first. */
static const Command commands[] = {
    {"get", EFFECT_GET},
    {"set", EFFECT_SET},
    {"setex", EFFECT_SET_EXPIRING, .expiry = IN_SECONDS},
    {"mget", EFFECT_GET, .has_many_keys = true},
    {"del", EFFECT_DELETE, .has_many_keys = true},
    {"expire", EFFECT_EXPIRE, .expiry = IN_SECONDS},
    {"pexpire", EFFECT_EXPIRE, .expiry = IN_MILLISECONDS},
    {"expireat", EFFECT_EXPIRE, .expiry = AT_SECOND},
    {"pexpireat", EFFECT_EXPIRE, .expiry = AT_MILLISECOND},
    {"unlink", EFFECT_DELETE, .has_many_keys = true},
    {"getdel", EFFECT_GET_AND_DELETE},
    {"psetex", EFFECT_SET_EXPIRING, .expiry = IN_MILLISECONDS},
    {"setnx", EFFECT_SET},
    {"getset", EFFECT_SET},
    {"mset", EFFECT_SET_PAIRS},
    {"msetnx", EFFECT_SET_PAIRS},
    {"append", EFFECT_APPEND},
    {"getex", EFFECT_GET_AND_EXPIRE},
    {"getrange", EFFECT_GET},
    {"substr", EFFECT_GET},
    {"strlen", EFFECT_GET},
    {"setrange", EFFECT_ADD_MEMBERS},
    {"msetex", EFFECT_SET_COUNTED},
    {"delex", EFFECT_DELETE},
    {"delifeq", EFFECT_DELETE},

    {"incr", EFFECT_COUNT},
    {"incrby", EFFECT_COUNT},
    {"increx", EFFECT_COUNT},
    {"incrbyfloat", EFFECT_COUNT},
    {"decr", EFFECT_COUNT},
    {"decrby", EFFECT_COUNT},
    {"hincrby", EFFECT_COUNT},
    {"hincrbyfloat", EFFECT_COUNT},
    {"zincrby", EFFECT_COUNT},

    {"hget", EFFECT_GET},
    {"hgetall", EFFECT_GET},
    {"hmget", EFFECT_GET},
    {"hgetex", EFFECT_GET},
    {"hkeys", EFFECT_GET},
    {"hvals", EFFECT_GET},
    {"hlen", EFFECT_GET},
    {"hexists", EFFECT_GET},
    {"hstrlen", EFFECT_GET},
    {"hrandfield", EFFECT_GET},
    {"hscan", EFFECT_GET},
    {"hset", EFFECT_ADD_MEMBERS},
    {"hmset", EFFECT_ADD_MEMBERS},
    {"hsetnx", EFFECT_ADD_MEMBERS},
    {"hsetex", EFFECT_SET_FIELDS},
    {"hgetdel", EFFECT_GET},

    {"lrange", EFFECT_GET},
    {"lindex", EFFECT_GET},
    {"llen", EFFECT_GET},
    {"lpos", EFFECT_GET},
    {"lpush", EFFECT_ADD_MEMBERS},
    {"lpushx", EFFECT_ADD_MEMBERS},
    {"rpushx", EFFECT_ADD_MEMBERS},
    {"linsert", EFFECT_ADD_MEMBERS},
    {"lset", EFFECT_ADD_MEMBERS},
    {"rpush", EFFECT_ADD_MEMBERS},
    {"lmove", EFFECT_MOVE_MEMBER},
    {"blmove", EFFECT_MOVE_MEMBER},
    {"rpoplpush", EFFECT_MOVE_MEMBER},
    {"brpoplpush", EFFECT_MOVE_MEMBER},
    {"smove", EFFECT_MOVE_MEMBER},

    {"smembers", EFFECT_GET},
    {"sismember", EFFECT_GET},
    {"smismember", EFFECT_GET},
    {"scard", EFFECT_GET},
    {"srandmember", EFFECT_GET},
    {"sscan", EFFECT_GET},
    {"sinter", EFFECT_GET, .has_many_keys = true},
    {"sunion", EFFECT_GET, .has_many_keys = true},
    {"sdiff", EFFECT_GET, .has_many_keys = true},
    {"sadd", EFFECT_ADD_MEMBERS},

    {"zrange", EFFECT_GET},
    {"zrevrange", EFFECT_GET},
    {"zrangebyscore", EFFECT_GET},
    {"zrevrangebyscore", EFFECT_GET},
    {"zrangebylex", EFFECT_GET},
    {"zrevrangebylex", EFFECT_GET},
    {"zscore", EFFECT_GET},
    {"zmscore", EFFECT_GET},
    {"zrank", EFFECT_GET},
    {"zrevrank", EFFECT_GET},
    {"zcard", EFFECT_GET},
    {"zcount", EFFECT_GET},
    {"zlexcount", EFFECT_GET},
    {"zrandmember", EFFECT_GET},
    {"zscan", EFFECT_GET},
    {"zadd", EFFECT_ADD_MEMBERS},

    {"json.get", EFFECT_GET},
    {"json.set", EFFECT_ADD_MEMBERS},

    {"xadd", EFFECT_ADD_ENTRY},
    {"xrange", EFFECT_GET},
    {"xrevrange", EFFECT_GET},
    {"xlen", EFFECT_GET},
    {"geoadd", EFFECT_ADD_MEMBERS},
    {"geopos", EFFECT_GET},
    {"geodist", EFFECT_GET},
    {"geohash", EFFECT_GET},
    {"geosearch", EFFECT_GET},
    {"pfadd", EFFECT_COUNT},
    {"pfcount", EFFECT_GET, .has_many_keys = true},
    {"setbit", EFFECT_COUNT},
    {"bitfield", EFFECT_COUNT},
    {"getbit", EFFECT_GET},
    {"bitcount", EFFECT_GET},
    {"bitpos", EFFECT_GET},
    {"bitfield_ro", EFFECT_GET},

    {"sinterstore", EFFECT_STORE},
    {"sunionstore", EFFECT_STORE},
    {"sdiffstore", EFFECT_STORE},
    {"zinterstore", EFFECT_STORE},
    {"zunionstore", EFFECT_STORE},
    {"zdiffstore", EFFECT_STORE},
    {"zrangestore", EFFECT_STORE},
    {"geosearchstore", EFFECT_STORE},
    {"pfmerge", EFFECT_STORE},
    {"restore", EFFECT_STORE},

    {"persist", EFFECT_PERSIST},
    {"rename", EFFECT_RENAME},
    {"renamenx", EFFECT_RENAME},
    {"copy", EFFECT_COPY},
    {"move", EFFECT_DELETE},
    {"flushdb", EFFECT_FLUSH},
    {"flushall", EFFECT_FLUSH, .has_many_keys = true},
};

const Command *monitor_find_command(Bytes name) {
    char lower[COMMAND_SIZE_MAX] = {0};
    if (name.size > sizeof lower)
        return NULL;
    for (size_t i = 0; i < name.size; i++)
        lower[i] = (char)(scan_is_letter(name.data[i]) ? name.data[i] | ' ' : name.data[i]);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (memcmp(commands[i].name, lower, sizeof lower) == 0)
            return &commands[i];
    return NULL;
}

bool monitor_parse_line(Bytes text, MonitorLine *line) {
    scan_take(&text, "+"); /* as the protocol has it, in a capture made with nc */
    int64_t number;
    if (!scan_timestamp(scan_take_cell(&text, ' '), &line->time) || !scan_take(&text, "["))
        return false;
    line->database = scan_take_cell(&text, ' ');
    line->client = scan_take_cell(&text, '"');
    if (!scan_integer(line->database, &number) || !scan_ends(line->client, "] "))
        return false;
    line->client.size -= strlen("] ");
    line->name = scan_first(text, scan_find(text, '"'));
    line->rest = bytes_after(text, line->name.size);
    return scan_take(&line->rest, "\"");
}

/* From 0 to 15, or more if it is no digit. */
static unsigned hex_value(uint8_t digit) {
    unsigned letter = (uint8_t)((digit | ' ') - 'a');
    return scan_is_digit(digit) ? (unsigned)digit - '0' : 10 + letter;
}

static bool take_argument(Bytes *rest, Argument *argument) {
    if (!scan_take(rest, " \""))
        return false;
    const Bytes text = *rest;
    size_t at = 0;
    size_t saved = 0; /* by undoing the escapes */
    for (;;) {
        if (at < text.size && text.data[at] != '\\')
            at += scan_find_either(bytes_after(text, at), '"', '\\');
        if (at >= text.size)
            return false;
        if (text.data[at] == '"')
            break;
        size_t escape_size = at + 1 < text.size && text.data[at + 1] == 'x' ? 4 : 2;
        at += escape_size;
        saved += escape_size - 1;
    }
    *argument = (Argument){scan_first(text, at), at - saved};
    *rest = bytes_after(text, at + 1);
    return true;
}

bool monitor_split_arguments(Job *job, MonitorLine *line) {
    line->argument_count = 0;
    for (Bytes rest = line->rest; rest.size > 0; line->argument_count++) {
        if (line->argument_count == line->argument_capacity) {
            Argument *arguments = memory_reserve(job, line->arguments, &line->argument_capacity,
                                                 line->argument_count + 1, sizeof *arguments);
            if (!arguments)
                return false;
            line->arguments = arguments;
        }
        if (!take_argument(&rest, &line->arguments[line->argument_count]))
            return false;
    }
    switch (line->command->effect) {
    case EFFECT_FLUSH: return true;
    case EFFECT_PERSIST:
    case EFFECT_GET:
    case EFFECT_GET_AND_EXPIRE:
    case EFFECT_GET_AND_DELETE:
    case EFFECT_DELETE:
    case EFFECT_COUNT: return line->argument_count >= 1;
    case EFFECT_SET_EXPIRING: return line->argument_count >= 3;
    default: return line->argument_count >= 2;
    }
}

void monitor_unescape(Argument argument, uint8_t *to) {
    static const char letters[] = "nrtab";
    static const char controls[] = "\n\r\t\a\b";
    const uint8_t *from = argument.text.data;
    if (argument.size == argument.text.size) {
        memcpy(to, from, argument.size);
        return;
    }
    for (size_t i = 0; i < argument.size; i++) {
        to[i] = *from++;
        if (to[i] != '\\')
            continue;
        to[i] = *from++;
        const char *letter = memchr(letters, to[i], sizeof letters - 1);
        if (letter) {
            to[i] = (uint8_t)controls[letter - letters];
        } else if (to[i] == 'x') {
            to[i] = (uint8_t)(hex_value(from[0]) << 4 | hex_value(from[1]));
            from += 2;
        }
    }
}

bool monitor_parse_ttl(Bytes text, Expiry expiry, double now, double *ttl) {
    bool is_negative = scan_take(&text, "-");
    int64_t count;
    if (!scan_integer(text, &count))
        return false;
    *ttl = (double)(is_negative ? -count : count);
    if (expiry == IN_MILLISECONDS || expiry == AT_MILLISECOND)
        *ttl /= 1000;
    if (expiry == AT_SECOND || expiry == AT_MILLISECOND)
        *ttl -= now;
    return true;
}

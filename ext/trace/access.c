#include "trace/access.h"

#include "base/hash.h"

static const int64_t ticks_per_second[] = {1, 1, 1000, 1000000, 1000000000, 10000000};

/* Whole seconds and the rest are converted apart where the count exceeds a double's 53 bits. */
double time_in_seconds(Number time, TimeUnit unit) {
    int64_t ticks = ticks_per_second[unit];
    int64_t epoch = unit == TIME_UNIT_FILETIME ? 11644473600 : 0; /* 1970, counted from 1601 */
    if (!time.is_whole || time.real < 0x1p53)
        return time.real / (double)ticks - (double)epoch;
    int64_t whole = time.integer / ticks - epoch;
    return (double)whole + (double)(time.integer % ticks) / (double)ticks;
}

TimeUnit time_unit_guess(double time, int64_t *undated) {
    for (TimeUnit unit = TIME_UNIT_S; unit <= TIME_UNIT_FILETIME && *undated <= UNDATED_TIMES_MAX;
         unit++) {
        double seconds = time_in_seconds((Number){time}, unit);
        if (seconds >= DATED_TIME_MIN && seconds < DATED_TIME_MAX) {
            --*undated;
            return unit;
        }
    }
    ++*undated;
    return TIME_UNIT_S;
}

const char *op_name(Op op) {
    static const char *const names[] = {"get", "pass", "set", "delete", "fill"};
    return names[op];
}

/* Every word fits 8 bytes, so each is compared as one integer. */
bool op_of_word(Bytes word, Op *op) {
    static const struct {
        char text[8];
        Op op;
    } words[] = {
        {"get", OP_GET},    {"set", OP_SET},     {"delete", OP_DELETE}, {"read", OP_GET},
        {"write", OP_SET},  {"gets", OP_GET},    {"head", OP_GET},      {"pass", OP_PASS},
        {"fill", OP_FILL},  {"add", OP_SET},     {"replace", OP_SET},   {"cas", OP_SET},
        {"append", OP_SET}, {"prepend", OP_SET}, {"incr", OP_SET},      {"decr", OP_SET},
        {"put", OP_SET},    {"del", OP_DELETE},  {"unlink", OP_DELETE}, {"purge", OP_DELETE},
    };
    if (word.size >= sizeof words[0].text)
        return false;
    uint64_t lowered = 0;
    for (size_t i = 0; i < word.size; i++)
        lowered |= (uint64_t)(word.data[i] | 0x20) << 8 * i;
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (lowered == load_le64((const uint8_t *)words[i].text)) {
            *op = words[i].op;
            return true;
        }
    }
    return false;
}

uint16_t client_hash(Bytes client) {
    return (uint16_t)(1 + hash_xxh3(client) % UINT16_MAX);
}

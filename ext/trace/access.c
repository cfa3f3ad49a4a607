#include "trace/access.h"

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

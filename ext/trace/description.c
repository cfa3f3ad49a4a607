#include "trace/description.h"

const char *role_name(Role role) {
    static const char *const names[ROLE_COUNT] = {"key", "size", "time", "op",
                                                  "ttl", "cost", "count"};
    return names[role];
}

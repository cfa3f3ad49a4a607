#include "cache/cache.h"

const char *const cause_names[CAUSE_COUNT] = {"first",   "evicted", "expired",
                                              "deleted", "refused", "pass"};

/* Real keys may have blanks or commas too, but they repeat. A record holds a time or a counter, so
 * it hardly does. */
#include "trace/records.h"

#include "trace/input/scan.h"

enum { SAMPLE_KEYS = 200 };

/* It has several fields, and a number among them. */
static bool is_shaped_like_record(Bytes key) {
    bool has_separator = false;
    bool has_digit = false;
    for (size_t i = 0; i < key.size; i++) {
        has_separator |= strchr(" \t,;|", key.data[i]) != NULL;
        has_digit |= key.data[i] >= '0' && key.data[i] <= '9';
    }
    return has_separator && has_digit;
}

Quoted records_find_example(const Trace *trace) {
    const Dictionary *keys = &trace->keys;
    uint64_t samples = min_u64(keys->count, SAMPLE_KEYS);
    uint64_t records = 0;
    uint64_t clocked = 0; /* samples that begin with a number no lower than the last one's */
    uint64_t last = 0;
    Bytes example = {0};
    for (uint64_t i = 0; i < samples; i++) {
        Bytes key = dictionary_key(keys, (KeyId)(i * keys->count / samples));
        if (is_shaped_like_record(key) && records++ == 0)
            example = key;
        uint64_t number;
        scan_read_digits(key, &number);
        clocked += number >= last && number > 0;
        last = number;
    }
    /* Where a clock of whole seconds leads each line, the lines of a hot key do repeat. */
    uint64_t least_distinct_percent = clocked * 100 >= samples * 95 ? 25 : 90;
    bool is_doubtful = samples >= 2 && records * 100 >= samples * 75 &&
                       keys->count * UINT64_C(100) >= trace->count * least_distinct_percent;
    return is_doubtful ? bytes_quote(example) : (Quoted){""};
}

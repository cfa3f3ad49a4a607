/* libCacheSim's binary format: no header, then records of 24 bytes, little-endian.
 *
 *   0      4              12     16             24
 *   | time |      id      | size |  next use    |
 *
 * The key is the id in decimal. A record of size 0 is no request. The next use is ignored, since
 * filtering a trace makes it wrong. */
#include "source/formats/format.h"

enum { ID_AT = 4, SIZE_AT = 12, RECORD_SIZE = 24 };

static bool next(Reader *reader, bool *found) {
    Input *input = reader->input;
    Access *access = &reader->access;
    const uint8_t *record;
    do {
        if (!input_gather(input, RECORD_SIZE))
            return false;
        size_t left = input->window.unread.size;
        *found = left >= RECORD_SIZE;
        if (!*found)
            return left == 0 || job_fail(input->job,
                                         "%s is truncated: its last record has %zu of %d bytes; "
                                         "copy or download it again, or check its format",
                                         input->name.text, left, RECORD_SIZE);
        record = input->window.unread.data;
        input_skip(input, RECORD_SIZE);
        access->size = load_le32(record + SIZE_AT);
    } while (access->size == 0);
    access->time = load_le32(record);
    reader_set_numeric_key(reader, load_le64(record + ID_AT));
    return true;
}

/* The row that next() found is the record just before the window. */
static void take_numbered(Reader *reader, NumberedRows *rows) {
    Input *input = reader->input;
    const size_t more = min_size(input->window.unread.size / RECORD_SIZE, NUMBERED_ROWS_MAX - 1);
    const uint8_t *record = input->window.unread.data - RECORD_SIZE;
    uint32_t count = 0;
    for (size_t i = 0; i <= more; i++, record += RECORD_SIZE) {
        const uint32_t size = load_le32(record + SIZE_AT);
        rows->keys[count] = load_le64(record + ID_AT);
        rows->times[count] = load_le32(record);
        rows->sizes[count] = size;
        count += size != 0;
    }
    rows->count = count;
    input_skip(input, more * RECORD_SIZE);
    input->accesses += count - 1;
}

const Format format_oracle_general = {
    "oracleGeneral",
    {".oracleGeneral", ".oracleGeneral.bin"},
    CONTENT_KEYS_SIZES_TIMES,
    .is_binary = true,
    .next = next,
    .take_numbered = take_numbered,
};

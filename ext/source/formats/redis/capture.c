#include "source/formats/redis/capture.h"

#include "base/memory.h"
#include "source/formats/log.h"
#include "text/mask.h"

#include <stdio.h>

enum { ID_DIGITS = 16 };

typedef struct CaptureFile {
    Capture capture;
    bool is_done, has_requests;
    double last_use; /* of the census so far */
    char key[KEY_FAMILY_NAME_MAX + sizeof "#" + ID_DIGITS];
    Bytes slot;
} CaptureFile;

Bytes captured_key_family(Bytes key) {
    return scan_first(key, scan_find(key, '#'));
}

uint64_t captured_key_id(Bytes key) {
    uint64_t id = 0;
    for (size_t i = key.size - min_size(key.size, ID_DIGITS); i < key.size; i++)
        id = id << 4 | ((key.data[i] & 15U) + 9 * (key.data[i] >> 6));
    return id;
}

/* A finite number from 0 up to 2^53. */
static bool take_number(Bytes *rest, double *value) {
    Number number = {0};
    bool is_number = number_parse(scan_take_word(rest), &number);
    *value = number.real;
    return is_number && number.real >= 0 && number.real <= 0x1p53;
}

static bool copy_text(char *to, size_t size, Bytes text) {
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] < ' ' || text.data[i] >= 0x7f)
            return false;
    snprintf(to, size, "%.*s", (int)text.size, text.data);
    return true;
}

static void add_lack(Capture *capture, Bytes sentence) {
    if (capture->lack_count < CAPTURE_LACKS_MAX)
        capture->lack_count +=
            copy_text(capture->lacks[capture->lack_count], CAPTURE_TEXT_SIZE, sentence);
}

static LineKind read_fact(Capture *capture, Bytes name, Bytes value) {
#define FACT(field)                                                                                \
    { #field, offsetof(Capture, field) }
    static const struct {
        const char *name;
        size_t offset;
    } texts[] = {FACT(server), FACT(version), FACT(policy)},
      numbers[] = {FACT(nodes),     FACT(rate),    FACT(capacity),      FACT(used),
                   FACT(evictions), FACT(samples), FACT(growth_factor), FACT(item_size),
                   FACT(start),     FACT(end),     FACT(hits),          FACT(misses),
                   FACT(reads)};
#undef FACT
    bool is_sound = true;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (scan_is(name, texts[i].name))
            is_sound = copy_text((char *)capture + texts[i].offset, CAPTURE_TEXT_SIZE, value);
    double number;
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (scan_is(name, numbers[i].name) && (is_sound = take_number(&value, &number)))
            memcpy((char *)capture + numbers[i].offset, &number, sizeof number);
    return is_sound && capture->rate >= SAMPLE_RATE_MIN && capture->rate <= 1 && capture->nodes >= 1
               ? LINE_ASIDE
               : LINE_UNREADABLE;
}

static bool read_row(CaptureFile *file, Bytes rest, Access *access) {
    const Bytes family = scan_take_word(&rest), id = scan_take_word(&rest);
    double length, size = ABSENT;
    *access = access_blank();
    if (family.size > KEY_FAMILY_NAME_MAX || id.size != ID_DIGITS || !take_number(&rest, &length))
        return false;
    file->slot = scan_take_word(&rest);
    if (!take_number(&rest, &access->time) ||
        !(scan_take(&rest, "- ") || take_number(&rest, &size)) ||
        !take_number(&rest, &access->ttl) || rest.size == 0)
        return false;
    memcpy(mempcpy(mempcpy(file->key, family.data, family.size), "#", 1), id.data, id.size);
    access->key = (Bytes){(const uint8_t *)file->key, family.size + 1 + id.size};
    access_set_key_size(access, (uint64_t)length);
    access->size = (int64_t)size;
    access->evidence.cache = scan_is(rest, "hit")    ? CACHE_HIT
                             : scan_is(rest, "miss") ? CACHE_MISS
                                                     : CACHE_NOT_LOGGED;
    int64_t counter;
    access->evidence.client = scan_integer(rest, &counter) ? (uint8_t)counter : 0;
    return true;
}

static LineKind read_touch(Reader *reader, bool is_flush, Bytes rest) {
    const Bytes subject = scan_take_word(&rest);
    int64_t database;
    Touch touch = {!is_flush                          ? captured_key_id(subject)
                   : scan_integer(subject, &database) ? (uint64_t)database
                                                      : ALL_DATABASES,
                   .ttl = TOUCH_FLUSH};
    if (!take_number(&rest, &touch.time) || (!is_flush && !take_number(&rest, &touch.ttl)))
        return LINE_UNREADABLE;
    return reader_add_touch(reader, touch) ? LINE_ASIDE : LINE_FAILED;
}

/* Its keys must come first and in order, since they are known by their positions. */
static LineKind read_census_row(CaptureFile *file, bool is_extra, Access *access) {
    Capture *capture = &file->capture;
    if (is_extra && capture->extra_count < CAPTURE_EXTRAS_MAX) {
        capture->extras[capture->extra_count].has_ttl = access->ttl > 0;
        capture->extra_count +=
            copy_text(capture->extras[capture->extra_count].family, sizeof capture->extras->family,
                      captured_key_family(access->key));
    }
    if (is_extra)
        return LINE_ASIDE;
    if (file->has_requests || access->time < file->last_use)
        return LINE_UNREADABLE;
    file->last_use = access->time;
    capture->census_count++;
    access->op = OP_SET;
    return LINE_ROW;
}

static LineKind read_line(Reader *reader, Bytes line) {
    CaptureFile *file = reader->state;
    Access *access = &reader->access;
    if (line.data[line.size] == '\0' && !scan_is(line, "done"))
        return LINE_UNREADABLE; /* the file was cut within it */
    Bytes rest = line;
    const Bytes word = scan_take_word(&rest);
    if (scan_is(word, "lrubloom-capture"))
        return (scan_is(line, CAPTURE_FIRST_LINE) && !file->capture.server[0]) ||
                       text_fail(
                           reader->input, reader->input->line,
                           "begins a second capture, or one that only a later release can read; "
                           "give one capture, or upgrade lrubloom")
                   ? LINE_ASIDE
                   : LINE_FAILED;
    if (scan_is(word, "key") || scan_is(word, "extra"))
        return read_row(file, rest, access) ? read_census_row(file, scan_is(word, "extra"), access)
                                            : LINE_UNREADABLE;
    Op op;
    if (op_of_word(word, &op)) {
        if (!read_row(file, rest, access))
            return LINE_UNREADABLE;
        access->op = op;
        access->time = access->time < file->last_use ? file->last_use : access->time;
        file->has_requests = true;
        return LINE_ROW;
    }
    if (scan_is(word, "touch") || scan_is(word, "flush"))
        return read_touch(reader, scan_is(word, "flush"), rest);
    if (scan_is(word, "lack"))
        add_lack(&file->capture, rest);
    file->capture.has_census |= scan_is(word, "census");
    file->is_done |= scan_is(word, "done");
    return read_fact(&file->capture, word, rest);
}

static bool start(Reader *reader) {
    CaptureFile *file = reader->state;
    file->capture.rate = file->capture.nodes = 1;
    reader->capture = &file->capture;
    return true;
}

static bool next(Reader *reader, bool *found) {
    CaptureFile *file = reader->state;
    Capture *capture = &file->capture;
    if (!log_next(reader, found, KEY_SIZE_MAX, read_line))
        return false;
    if (*found)
        return true;
    reader->tally.skipped = 0; /* its other lines are all of use */
    if (!file->is_done)
        add_lack(capture,
                 bytes_of_text("The capture is cut short, and was read as far as it is whole."));
    file->is_done = true;
    return (capture->rate >= SAMPLE_RATE_MIN && capture->rate <= 1 && capture->nodes >= 1) ||
           job_fail(reader->input->job,
                    "%s has an impossible rate or number of nodes; capture again",
                    reader->input->name.text);
}

static void list_fields(Reader *reader, Fields *fields) {
    fields_add(fields, bytes_of_text("family"), captured_key_family(reader->access.key));
    fields_add(fields, bytes_of_text("slot"), ((const CaptureFile *)reader->state)->slot);
}

static LineKind recognise(Job *job, Bytes line) {
    (void)job;
    return scan_begins(line, "lrubloom-capture ") ? LINE_NO_REQUEST : LINE_UNREADABLE;
}

const Format format_capture = {
    "capture",
    .content = CONTENT_FIELDS,
    .is_log = true,
    .is_keyspace = true,
    .state_size = sizeof(CaptureFile),
    .recognise = recognise,
    .start = start,
    .next = next,
    .list_fields = list_fields,
};

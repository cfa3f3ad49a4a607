#include "source/formats/wrappers.h"

#include "base/memory.h"
#include "source/input/json_picker.h"
#include "source/input/text.h"
#include "text/date_spelling.h"

enum { ESCAPE = 0x1b, LAYERS_MAX = 6, MESSAGE_PATH_COUNT = 9 };

static const char *const envelope_paths[] = {"log",
                                             "MESSAGE",
                                             "message",
                                             "@message",
                                             "textPayload",
                                             "_raw",
                                             "result._raw",
                                             "line",
                                             "msg",
                                             "time",
                                             "timestamp",
                                             "@timestamp",
                                             "__REALTIME_TIMESTAMP"};

static Bytes without_colours(Unwrapper *unwrapper, Bytes line) {
    if (scan_find(line, ESCAPE) == line.size)
        return line;
    Buffer *plain = &unwrapper->colourless;
    plain->job = unwrapper->job;
    plain->size = 0;
    for (Bytes rest = line; rest.size > 0;) {
        buffer_append(plain, scan_take_cell(&rest, ESCAPE));
        size_t size = scan_begins(rest, "[");
        while (size > 0 && size < rest.size && rest.data[size++] < '@')
            continue;
        rest = bytes_after(rest, size);
    }
    buffer_text(plain); /* so that it has an address even if it is empty */
    return job_ok(unwrapper->job) ? text_trim(buffer_bytes(plain)) : line;
}

static bool open_envelope(Unwrapper *unwrapper, Bytes *line) {
    if (!scan_begins(*line, unwrapper->keeps_json ? "{\"log\":\"" : "{"))
        return false;
    JsonPicker *picker = unwrapper->picker;
    if (!picker) {
        if (!(picker = unwrapper->picker = memory_allocate(unwrapper->job, 1, sizeof *picker)))
            return false;
        picker->copy.job = unwrapper->job;
        for (size_t i = 0; i < COUNT_OF(envelope_paths); i++)
            json_picker_add_path(picker, envelope_paths[i]);
    }
    bool is_valid;
    if (!json_picker_read(picker, *line, &is_valid) || !is_valid ||
        picker->found % (1U << MESSAGE_PATH_COUNT) == 0)
        return false;
    *line = text_trim(json_picker_value(picker, (size_t)__builtin_ctzll(picker->found)));
    PathSet stamps = picker->found >> MESSAGE_PATH_COUNT << MESSAGE_PATH_COUNT;
    if (stamps)
        unwrapper->stamp = json_picker_value(picker, (size_t)__builtin_ctzll(stamps));
    return true;
}

static bool is_name(Bytes word) {
    for (size_t i = 0; i < word.size; i++)
        if (!scan_is_letter(word.data[i]) && !scan_is_digit(word.data[i]) &&
            !byte_is_among(word.data[i], "-_./@"))
            return false;
    return word.size > 0;
}

static bool ends_in_capital(Bytes word) {
    return word.data[word.size - 1] >= 'A' && word.data[word.size - 1] <= 'Z';
}

/* A log whose own fields are cut by bars has more of them, or begins with a word such as GET or
 * HIT. */
static bool take_service(Bytes *line) {
    Bytes rest = *line;
    Bytes name = scan_take_word(&rest);
    bool is_pod = scan_begins(name, "[pod/") && scan_ends(name, "]");
    if (!is_pod && !(scan_take(&rest, "|") && scan_is_letter(name.data[0]) && is_name(name) &&
                     !ends_in_capital(name) && !memmem(rest.data, rest.size, " | ", 3)))
        return false;
    *line = rest;
    return true;
}

/* "nginx[7]:" or "nginx:", but not a label such as "status:" that begins a log's own fields. */
static bool is_tag(Bytes word) {
    static const char *const labels[] = {
        "client:", "ip:",   "host:",   "method:", "request:", "url:",
        "uri:",    "path:", "status:", "size:",   "bytes:",   "cache:"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (bytes_match(word, labels[i]))
            return false;
    return scan_ends(word, ":") && is_name(scan_first(word, scan_find_either(word, '[', ':'))) &&
           scan_is_letter(word.data[0]);
}

/* What follows syslog's time: perhaps a host, and a tag. */
static bool take_tag(Bytes *rest) {
    Bytes after = *rest;
    Bytes word = scan_take_word(&after);
    if (!is_tag(word) && !(is_name(word) && is_tag(scan_take_word(&after))))
        return false;
    *rest = after;
    return true;
}

/* What follows the time in RFC 5424: host, program, process, message id, [structured data]. */
static void take_syslog_header(Bytes *rest) {
    for (int i = 0; i < 4; i++)
        scan_take_word(rest);
    if (!scan_begins(*rest, "["))
        scan_take_word(rest);
    else
        do
            scan_take_cell(rest, ']');
        while (scan_begins(*rest, "["));
}

/* Docker and Kubernetes write nine decimals, which no web server does. */
static bool is_containers_stamp(Bytes stamp) {
    Bytes fraction = bytes_after(stamp, scan_find(stamp, '.'));
    return scan_take(&fraction, ".") && scan_count_digits(fraction) == 9;
}

static bool take_stamp(Unwrapper *unwrapper, Bytes *line) {
    Bytes rest = *line;
    bool is_rfc_5424 = false;
    if (scan_take(&rest, "<")) {
        rest = bytes_after(rest, scan_count_digits(rest));
        if (!scan_take(&rest, ">"))
            return false;
        is_rfc_5424 = scan_take(&rest, "1 ");
    }
    bool may_be_date = rest.size > 15 && (rest.data[3] == ' ' || rest.data[4] == '-');
    double time;
    Bytes stamp = scan_first(rest, may_be_date ? date_measure(rest, false, &time) : 0);
    rest = bytes_after(rest, stamp.size);
    if (stamp.size == 0 || !scan_take(&rest, " "))
        return false;
    if (is_rfc_5424) {
        take_syslog_header(&rest);
    } else if (scan_take(&rest, "stdout ") || scan_take(&rest, "stderr ")) {
        if (scan_begins(rest, "P ")) /* the first part of a long line, which may end anywhere */
            return false;
        scan_take(&rest, "F");
    } else if (!take_tag(&rest) && !is_containers_stamp(stamp)) {
        return false;
    }
    unwrapper->stamp = stamp;
    *line = rest;
    return true;
}

Bytes unwrap_line(Unwrapper *unwrapper, Bytes line) {
    unwrapper->stamp = (Bytes){0};
    line = without_colours(unwrapper, line);
    bool is_opened = false; /* a second envelope would overwrite the first */
    for (int layer = 0; layer < LAYERS_MAX && line.size > 0; layer++) {
        if (!is_opened && open_envelope(unwrapper, &line)) {
            is_opened = true;
            line = without_colours(unwrapper, line);
        } else if (!take_stamp(unwrapper, &line) && !take_service(&line)) {
            break;
        }
        line = text_trim(text_without_bom(line));
    }
    return line;
}

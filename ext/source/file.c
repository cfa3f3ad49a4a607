#include "source/file.h"

#include "source/input/text.h"
#include "source/reader.h"
#include "source/recognition.h"
#include "source/slices.h"

static const Format *settle_format(Input *input, Bytes name, const Format *given,
                                   const Description *description) {
    if (description->log_format)
        given = &format_log_format;
    if (!given)
        return recognise_format(input, name, description);
    return given->is_binary || text_start(input) ? given : NULL;
}

Reader *trace_file_open(Job *job, const char *path, const Format *format, ReadOptions options) {
    Bytes name = bytes_of_text(path);
    Input *input = input_open(job, path, codec_take_ending(&name));
    format = input ? settle_format(input, name, format, options.description) : NULL;
    Reader *reader = format ? reader_start(input, format, options) : NULL;
    return reader && slices_attach(reader) ? reader : NULL;
}

bool trace_file_fields(Reader *reader, Buffer *json) {
    if (!reader_list_fields(reader))
        return false;
    fields_write(&reader->fields, json);
    return job_ok(json->job);
}

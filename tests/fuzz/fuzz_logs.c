/* The recognition of formats, and the readers of servers' logs. A byte chooses the format or leaves
 * it to be recognised, another chooses columns, and the rest are the file. */
#include "fuzz/reading.h"

static const Description by_default = {0};
static const Description by_fields = {
    .choices = {[ROLE_KEY] = {{{"url"}, {"client"}}, 2}, [ROLE_TTL] = {{{"status"}}, 1}}};
static const Description by_array = {
    .choices = {[ROLE_KEY] = {{{"hash_ids"}}, 1}, [ROLE_REPEATS] = {{{"timestamp"}}, 1}},
    .time_unit = TIME_UNIT_NS};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Description *const descriptions[] = {&by_default, &by_fields, &by_array};
    Bytes text = {data, size};
    uint8_t choice = take_choice(&text);
    const Format *format = choice < 128 ? NULL : trace_formats[choice % FORMAT_COUNT];
    ReadOptions options = {descriptions[take_choice(&text) % COUNT_OF(descriptions)],
                           {NEED_OPTIONAL, NEED_OPTIONAL},
                           .wants_fields = true};
    if (!codec_recognize(text))
        read_whole_and_in_pieces(text, format, options);
    return 0;
}

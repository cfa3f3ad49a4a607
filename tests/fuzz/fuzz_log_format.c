/* The first line is a log_format, and the rest are the file that it is said to have written. */
#include "fuzz/reading.h"

#include "source/input/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes text = {data, size};
    Bytes first_line = scan_take_cell(&text, '\n');
    char *string = strndup((const char *)first_line.data, first_line.size);
    CHECK(string);
    ReadOptions options = {&(Description){.log_format = string}, .wants_fields = true};
    if (!codec_recognize(text))
        read_whole_and_in_pieces(text, NULL, options);
    free(string);
    return 0;
}

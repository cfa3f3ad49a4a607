/* The oracleGeneral reader, and the decompressors, whose output it takes whatever that is. */
#include "fuzz/reading.h"

#include <inttypes.h>

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

enum { RECORD_SIZE = 24, UNPACKED_MAX = ACCESSES_READ_MAX * RECORD_SIZE };

static Outcome model_of_records(Bytes data) {
    Outcome outcome = {.is_refused = data.size % RECORD_SIZE != 0};
    for (; data.size >= RECORD_SIZE; data = bytes_after(data, RECORD_SIZE)) {
        char key[24];
        snprintf(key, sizeof key, "%" PRIu64, load_le64(data.data + 4));
        Access access = {bytes_of_text(key), false, load_le32(data.data + 12),
                         load_le32(data.data)};
        if (access.size > 0)
            outcome_add(&outcome, access);
    }
    return outcome;
}

/* These unpack in one go, and return the size, or more than UNPACKED_MAX if they cannot. */
static size_t gunzip(Bytes packed, uint8_t *out) {
    z_stream stream = {packed.data, (unsigned)packed.size, 0, out, UNPACKED_MAX};
    int code = inflateInit2(&stream, MAX_WBITS + 16);
    while (code == Z_OK && stream.avail_in > 0)
        code = inflate(&stream, Z_FINISH) == Z_STREAM_END ? inflateReset(&stream) : Z_DATA_ERROR;
    inflateEnd(&stream);
    return code == Z_OK ? UNPACKED_MAX - stream.avail_out : SIZE_MAX;
}

static size_t unzstd(Bytes packed, uint8_t *out) {
    return ZSTD_decompress(out, UNPACKED_MAX, packed.data, packed.size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static uint8_t unpacked[UNPACKED_MAX];
    const Format *format = &format_oracle_general;
    Bytes file = {data, size};
    const Codec *codec = codec_recognize(file);
    if (!codec) {
        Outcome outcome = read_whole_and_in_pieces(file, format, default_options());
        CHECK(outcomes_equal(outcome, model_of_records(file)));
        return 0;
    }
    Outcome outcome = read_whole(file, format, default_options());
    bool is_gzip = strcmp(codec->name, "gzip") == 0;
    size_t unpacked_size = is_gzip ? gunzip(file, unpacked) : unzstd(file, unpacked);
    /* A stream needs room for the window that a zstd frame asks for, so it may refuse more. */
    if (unpacked_size <= UNPACKED_MAX && (is_gzip || !outcome.is_refused))
        CHECK(outcomes_equal(outcome, model_of_records((Bytes){unpacked, unpacked_size})));
    return 0;
}

#include "source/input/codec.h"

#include "base/memory.h"
#include "source/input/scan.h"

#include <bzlib.h>
#include <lzma.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

struct Decoder {
    Job *job;
    const Codec *codec;
    union {
        z_stream gzip;
        struct {
            ZSTD_DCtx *context;
            void *ballast; /* as large as the context, and never touched */
            size_t size;
        } zstd;
        struct {
            lzma_stream stream;
            lzma_allocator allocator;
        } xz;
        bz_stream bzip2;
    };
};

static void *allocate(void *job, size_t count, size_t item_size) {
    return memory_resize(job, NULL, count, item_size);
}

static void release(void *job, void *block) {
    memory_free(job, block);
}

static void *gzip_allocate(void *job, unsigned count, unsigned item_size) {
    return allocate(job, count, item_size);
}

static bool gzip_start(Decoder *decoder) {
    enum { GZIP_WRAPPER = 16 };
    decoder->gzip = (z_stream){.zalloc = gzip_allocate, .zfree = release, .opaque = decoder->job};
    return inflateInit2(&decoder->gzip, MAX_WBITS + GZIP_WRAPPER) == Z_OK;
}

static Decoded gzip_decode(Decoder *decoder, Bytes packed, uint8_t *out, size_t room) {
    z_stream *stream = &decoder->gzip;
    stream->next_in = packed.data;
    stream->avail_in = (unsigned)packed.size;
    stream->next_out = out;
    stream->avail_out = (unsigned)room;
    int code = inflate(stream, Z_NO_FLUSH);
    Decoded decoded = {packed.size - stream->avail_in, room - stream->avail_out,
                       .ends_member = code == Z_STREAM_END};
    if (decoded.ends_member)
        inflateReset(stream);
    else if (code != Z_OK && code != Z_BUF_ERROR)
        decoded.fault = stream->msg ? stream->msg : zError(code);
    return decoded;
}

/* The budget limits the window, so that the output of `zstd --long=31` can be read. */
static bool zstd_start(Decoder *decoder) {
    decoder->zstd.context = ZSTD_createDCtx();
    if (decoder->zstd.context)
        ZSTD_DCtx_setParameter(decoder->zstd.context, ZSTD_d_windowLogMax,
                               ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return decoder->zstd.context != NULL;
}

/* The shared library promises no allocator hooks. So the budget is charged for ballast, after each
 * call, by when the library has touched little of any new window. */
static Decoded zstd_decode(Decoder *decoder, Bytes packed, uint8_t *out, size_t room) {
    ZSTD_inBuffer source = {packed.data, packed.size, 0};
    ZSTD_outBuffer target = {out, room, 0};
    size_t code = ZSTD_decompressStream(decoder->zstd.context, &target, &source);
    size_t size = ZSTD_sizeof_DCtx(decoder->zstd.context);
    if (ZSTD_getErrorCode(code) == ZSTD_error_memory_allocation) {
        job_out_of_memory(decoder->job);
    } else if (size > decoder->zstd.size) {
        memory_free(decoder->job, decoder->zstd.ballast);
        decoder->zstd.ballast = allocate(decoder->job, size, 1);
        decoder->zstd.size = size;
    }
    return (Decoded){source.pos, target.pos, .ends_member = code == 0,
                     .fault = ZSTD_isError(code) ? ZSTD_getErrorName(code) : NULL};
}

static void zstd_end(Decoder *decoder) {
    ZSTD_freeDCtx(decoder->zstd.context);
}

static bool xz_start(Decoder *decoder) {
    decoder->xz.allocator = (lzma_allocator){allocate, release, decoder->job};
    decoder->xz.stream.allocator = &decoder->xz.allocator;
    return lzma_stream_decoder(&decoder->xz.stream, UINT64_MAX, 0) == LZMA_OK;
}

static Decoded xz_decode(Decoder *decoder, Bytes packed, uint8_t *out, size_t room) {
    lzma_stream *stream = &decoder->xz.stream;
    stream->next_in = packed.data;
    stream->avail_in = packed.size;
    stream->next_out = out;
    stream->avail_out = room;
    lzma_ret code = lzma_code(stream, LZMA_RUN);
    Decoded decoded = {packed.size - stream->avail_in, room - stream->avail_out,
                       .ends_member = code == LZMA_STREAM_END};
    if (decoded.ends_member)
        xz_start(decoder);
    else if (code != LZMA_OK && code != LZMA_BUF_ERROR)
        decoded.fault = code == LZMA_OPTIONS_ERROR ? "unsupported options" : "corrupt data";
    return decoded;
}

static void *bzip2_allocate(void *job, int count, int item_size) {
    return allocate(job, (size_t)count, (size_t)item_size);
}

static bool bzip2_start(Decoder *decoder) {
    decoder->bzip2 =
        (bz_stream){.bzalloc = bzip2_allocate, .bzfree = release, .opaque = decoder->job};
    return BZ2_bzDecompressInit(&decoder->bzip2, 0, 0) == BZ_OK;
}

static Decoded bzip2_decode(Decoder *decoder, Bytes packed, uint8_t *out, size_t room) {
    bz_stream *stream = &decoder->bzip2;
    stream->next_in = (char *)packed.data;
    stream->avail_in = (unsigned)packed.size;
    stream->next_out = (char *)out;
    stream->avail_out = (unsigned)room;
    int code = BZ2_bzDecompress(stream);
    Decoded decoded = {packed.size - stream->avail_in, room - stream->avail_out,
                       .ends_member = code == BZ_STREAM_END};
    if (decoded.ends_member) {
        BZ2_bzDecompressEnd(stream);
        bzip2_start(decoder);
    } else if (code != BZ_OK) {
        decoded.fault = "corrupt data";
    }
    return decoded;
}

bool codec_take_ending(Bytes *name) {
    static const char *const endings[] = {".gz", ".gzip", ".zst", ".zstd", ".xz", ".bz2", ".bzip2"};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (scan_ends_in_any_case(*name, endings[i])) {
            name->size -= strlen(endings[i]);
            return true;
        }
    return false;
}

/* A key may begin with BZh9, so bzip2 is known by the magic of its first block or end too. */
size_t codec_magic_size(Bytes start) {
    return scan_begins(start, "BZh") ? sizeof "BZh91AY&SY" - 1 : CODEC_MAGIC_SIZE;
}

const Codec *codec_recognize(Bytes start) {
    static const Codec gzip = {"gzip", gzip_start, gzip_decode};
    static const Codec zstd = {"zstd", zstd_start, zstd_decode, zstd_end};
    static const Codec xz = {"xz", xz_start, xz_decode};
    static const Codec bzip2 = {"bzip2", bzip2_start, bzip2_decode};
    if (start.size < CODEC_MAGIC_SIZE)
        return NULL;
    uint32_t magic = load_le32(start.data);
    Bytes rest = bytes_after(start, CODEC_MAGIC_SIZE);
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return &zstd;
    if (scan_begins(start, "\3757zX"))
        return &xz;
    if (scan_begins(start, "BZh") &&
        (scan_begins(rest, "1AY&SY") || scan_begins(rest, "\x17rE8P\x90")))
        return &bzip2;
    /* Two bytes of magic, the one method there is, and flags whose top three are never set. */
    return (magic & 0xe0ffffff) == 0x00088b1f ? &gzip : NULL;
}

static void close_decoder(void *resource) {
    Decoder *decoder = resource;
    if (decoder->codec->end)
        decoder->codec->end(decoder);
}

Decoder *codec_start(Job *job, const Codec *codec) {
    Decoder *decoder = memory_allocate_resource(job, sizeof *decoder, close_decoder);
    if (!decoder)
        return NULL;
    decoder->job = job;
    decoder->codec = codec;
    return codec->start(decoder) || job_out_of_memory(job) ? decoder : NULL;
}

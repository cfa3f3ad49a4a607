#include "trace/input/codec.h"

#include "base/memory.h"

#define ZLIB_CONST
#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for its allocator hooks */
#include <zstd.h>

static void release(void *job, void *block) {
    memory_free(job, block);
}

static void *gzip_allocate(void *job, unsigned count, unsigned item_size) {
    return memory_resize(job, NULL, count, item_size);
}

static void *gzip_start(Job *job) {
    enum { GZIP_WRAPPER = 16 };
    z_stream *stream = memory_allocate(job, 1, sizeof *stream);
    if (!stream)
        return NULL;
    *stream = (z_stream){.zalloc = gzip_allocate, .zfree = release, .opaque = job};
    if (inflateInit2(stream, MAX_WBITS + GZIP_WRAPPER) == Z_OK)
        return stream;
    job_out_of_memory(job);
    return NULL;
}

static Decoded gzip_decode(void *decoder, Bytes packed, uint8_t *out, size_t room) {
    z_stream *stream = decoder;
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

static void gzip_end(void *decoder) {
    inflateEnd(decoder);
}

static void *zstd_allocate(void *job, size_t size) {
    return memory_resize(job, NULL, size, 1);
}

static void *zstd_start(Job *job) {
    ZSTD_DCtx *context = ZSTD_createDCtx_advanced((ZSTD_customMem){zstd_allocate, release, job});
    /* The budget limits the window, so that the output of `zstd --long=31` can be read. */
    if (context)
        ZSTD_DCtx_setParameter(context, ZSTD_d_windowLogMax, ZSTD_WINDOWLOG_MAX);
    return context;
}

static Decoded zstd_decode(void *decoder, Bytes packed, uint8_t *out, size_t room) {
    ZSTD_inBuffer source = {packed.data, packed.size, 0};
    ZSTD_outBuffer target = {out, room, 0};
    size_t code = ZSTD_decompressStream(decoder, &target, &source);
    return (Decoded){source.pos, target.pos, .ends_member = code == 0,
                     .fault = ZSTD_isError(code) ? ZSTD_getErrorName(code) : NULL};
}

static void zstd_end(void *decoder) {
    ZSTD_freeDCtx(decoder);
}

const Codec *codec_recognize(Bytes start) {
    static const Codec gzip = {"gzip", gzip_start, gzip_decode, gzip_end};
    static const Codec zstd = {"zstd", zstd_start, zstd_decode, zstd_end};
    if (start.size < CODEC_MAGIC_SIZE)
        return NULL;
    uint32_t magic = load_le32(start.data);
    if (magic == ZSTD_MAGICNUMBER ||
        (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return &zstd;
    /* Two bytes of magic, the one method there is, and flags whose top three are never set. */
    return (magic & 0xe0ffffff) == 0x00088b1f ? &gzip : NULL;
}

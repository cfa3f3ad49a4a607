# The advice as a WebAssembly module, for the page and the npm package. web.py configures this.
# SOURCES has a folder for each library that is compiled in.
set(CMAKE_EXECUTABLE_SUFFIX .wasm)
add_compile_options(-ferror-limit=0 -O3 -msimd128 -mnontrapping-fptoint -mbulk-memory)

# Only the decoders are needed.
set(xz ${SOURCES}/xz-utils/src/liblzma)
file(GLOB zstd_sources ${SOURCES}/libzstd/lib/common/*.c ${SOURCES}/libzstd/lib/decompress/*.c)
file(GLOB jansson_sources ${SOURCES}/jansson/src/*.c)
file(GLOB xz_sources ${xz}/*/*_decoder.c ${xz}/simple/*.c ${xz}/check/*_fast.c ${xz}/check/*_table.c
     ${xz}/check/check.c ${xz}/check/sha256.c ${xz}/common/*common.c ${xz}/common/block_util.c
     ${xz}/common/index_hash.c ${xz}/common/vli_size.c ${xz}/delta/delta_common.c)
list(FILTER xz_sources EXCLUDE REGEX "_encoder|micro|lzip|_buffer_")
set(zlib_sources adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
set(bzip2_sources bzlib.c crctable.c decompress.c huffman.c randtable.c)
list(TRANSFORM zlib_sources PREPEND ${SOURCES}/zlib/)
list(TRANSFORM bzip2_sources PREPEND ${SOURCES}/bzip2/)

add_library(libraries STATIC ${zstd_sources} ${jansson_sources} ${xz_sources} ${zlib_sources}
            ${bzip2_sources})
target_compile_options(libraries PRIVATE -w)
target_compile_definitions(
  libraries PRIVATE BZ_NO_STDIO ZSTD_DISABLE_ASM HAVE_STDINT_H HAVE_STDBOOL_H HAVE_INTTYPES_H
  HAVE_UNISTD_H HAVE_CHECK_CRC32 HAVE_CHECK_CRC64 HAVE_CHECK_SHA256 HAVE_DECODERS HAVE_DECODER_LZMA1
  HAVE_DECODER_LZMA2 HAVE_DECODER_DELTA HAVE_DECODER_X86 MYTHREAD_H)
file(CONFIGURE OUTPUT jansson_private_config.h CONTENT "")
target_include_directories(libraries PRIVATE ${PROJECT_BINARY_DIR})
foreach(folder common check lz rangecoder lzma delta simple api ../common)
  target_include_directories(libraries PRIVATE ${xz}/${folder})
endforeach()
target_include_directories(
  libraries SYSTEM PUBLIC ${xz}/api ${SOURCES}/libzstd/lib ${SOURCES}/zlib ${SOURCES}/bzip2
  ${SOURCES}/jansson/src ${SOURCES}/headers)

file(GLOB_RECURSE module_sources CONFIGURE_DEPENDS ext/*.c)
list(FILTER module_sources EXCLUDE REGEX
     "/ext/(api/|command/|os/|live/|chart/|trace/packed/|bloom/(set/|sha256)|lrubloom\\.c)")
list(FILTER module_sources EXCLUDE REGEX "/ext/hll/(postgres|redis|rolling|intersection)")
add_executable(lrubloom ${module_sources} ext/command/advise.c ext/command/command.c
               ext/command/capture/address.c $<TARGET_OBJECTS:json_events>)
target_link_libraries(json_events PRIVATE libraries)
target_link_libraries(lrubloom PRIVATE libraries)

# These are never called, and are left as imports.
file(WRITE ${PROJECT_BINARY_DIR}/unused.txt "bloom_sha256_walk\nbz_internal_error\n")
target_link_options(
  lrubloom PRIVATE -mexec-model=reactor -s LINKER:--export=malloc,--export=fflush
  LINKER:--export=__main_argc_argv,--stack-first,-z,stack-size=2097152,--max-memory=4294967296
  LINKER:--allow-undefined-file=${PROJECT_BINARY_DIR}/unused.txt)

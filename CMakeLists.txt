cmake_minimum_required(VERSION 3.18)
project(lrubloom VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Exact cache simulator, Bloom filters and HyperLogLog for SQLite")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(LRUBLOOM_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(LRUBLOOM_WERROR "Treat warnings as errors" OFF)
option(LRUBLOOM_COVERAGE "Count the lines that run" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Fused multiply-adds would make estimates differ from one machine to the next.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                    -ffp-contract=off)
add_compile_definitions(_GNU_SOURCE LRUBLOOM_VERSION="${PROJECT_VERSION}")
if(LRUBLOOM_WERROR)
  add_compile_options(-Werror)
endif()
if(LRUBLOOM_SANITIZE)
  add_compile_options(-fsanitize=${LRUBLOOM_SANITIZE} -fno-sanitize-recover=all -g
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${LRUBLOOM_SANITIZE})
endif()
if(LRUBLOOM_COVERAGE)
  add_compile_options(--coverage -fprofile-update=atomic)
  add_link_options(--coverage)
endif()

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(SQLite3 REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_library(JANSSON_LIBRARY jansson REQUIRED)
find_path(RAPIDJSON_INCLUDE_DIR rapidjson/reader.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ext/*.c)
file(GLOB_RECURSE api_sources CONFIGURE_DEPENDS ext/api/*.c)
list(APPEND api_sources "${PROJECT_SOURCE_DIR}/ext/lrubloom.c")
file(GLOB command_sources CONFIGURE_DEPENDS ext/command/*.c)
list(REMOVE_ITEM core_sources ${api_sources} ${command_sources})

# The one C++ file needs no C++ runtime, so the C compiler's driver builds it and links it.
add_library(json_events OBJECT ext/trace/input/json_events.cpp)
set_source_files_properties(ext/trace/input/json_events.cpp PROPERTIES LANGUAGE C)
set_property(TARGET json_events PROPERTY C_STANDARD)
set_property(TARGET json_events PROPERTY C_EXTENSIONS)
target_compile_options(json_events PRIVATE -std=c++17 -fno-exceptions -fno-rtti)
target_include_directories(json_events PRIVATE ext)
target_include_directories(json_events SYSTEM PRIVATE ${RAPIDJSON_INCLUDE_DIR})

# The core knows nothing of SQLite.
add_library(core STATIC ${core_sources} $<TARGET_OBJECTS:json_events>)
target_include_directories(core PUBLIC ext ${XXHASH_INCLUDE_DIR})
target_link_libraries(core PUBLIC Threads::Threads OpenSSL::Crypto ZLIB::ZLIB ${ZSTD_LIBRARY}
                                  BZip2::BZip2 LibLZMA::LibLZMA ${JANSSON_LIBRARY} m)

if(command_sources)
  add_executable(lrubloom-advise ${command_sources})
  target_link_libraries(lrubloom-advise PRIVATE core)
endif()

add_library(lrubloom MODULE ${api_sources})
target_include_directories(lrubloom PRIVATE ${SQLite3_INCLUDE_DIRS})
target_link_libraries(lrubloom PRIVATE core)
target_link_options(lrubloom PRIVATE LINKER:--exclude-libs,ALL) # export nothing of an archive's
# SQLite unloads a library whose load failed, though some of its functions may stay registered.
target_link_options(lrubloom PRIVATE LINKER:-z,nodelete)
set_target_properties(lrubloom PROPERTIES PREFIX "")

# The same code for programs that link SQLite in, which it then calls directly.
add_library(lrubloom_objects OBJECT ${api_sources})
target_compile_definitions(lrubloom_objects PRIVATE SQLITE_CORE)
target_link_libraries(lrubloom_objects PUBLIC core SQLite::SQLite3)
set_target_properties(lrubloom_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# Our names have no prefix, so the static library is one object in which all but one are local.
add_custom_command(
  OUTPUT lrubloom.o
  COMMAND ${CMAKE_LINKER} -r -o lrubloom.o $<TARGET_OBJECTS:lrubloom_objects> $<TARGET_FILE:core>
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=sqlite3_lrubloom_init lrubloom.o
  DEPENDS lrubloom_objects $<TARGET_OBJECTS:lrubloom_objects> core
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(lrubloom_static STATIC lrubloom.o)
set_target_properties(lrubloom_static PROPERTIES OUTPUT_NAME lrubloom LINKER_LANGUAGE C)

include(scripts/install/install.cmake)

enable_testing()
add_subdirectory(tests)
add_subdirectory(scripts/benchmarks)

cmake_minimum_required(VERSION 3.18)
# The library, the commands and every package take their version from here.
project(lrubloom VERSION 0.3.0 LANGUAGES C
        DESCRIPTION "Cache sizing from access logs, Bloom filters and HyperLogLog for SQLite")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(LRUBLOOM_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
option(LRUBLOOM_WERROR "Treat warnings as errors" OFF)
option(LRUBLOOM_COVERAGE "Count the lines that run" OFF)
option(LRUBLOOM_STANDALONE "Link in every dependency but the C library" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Fused multiply-adds would make estimates differ from one machine to the next.
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                    -ffp-contract=off)
# An enum is how C names a constant, though a recent clang would treat it as C++ does.
add_compile_options("$<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-conversion>")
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

include_directories(ext)
if(APPLE)
  add_compile_options(-include ${PROJECT_SOURCE_DIR}/ext/os/macos.h)
endif()

# The one C++ file needs no C++ runtime, so the C compiler's driver builds it and links it.
add_library(json_events OBJECT ext/source/input/json_events.cpp)
set_source_files_properties(ext/source/input/json_events.cpp PROPERTIES LANGUAGE C)
set_property(TARGET json_events PROPERTY C_STANDARD)
set_property(TARGET json_events PROPERTY C_EXTENSIONS)
target_compile_options(json_events PRIVATE -std=c++17 -fno-exceptions -fno-rtti)
# objcopy, below, cannot make one of GCC's "unique" symbols local.
target_compile_options(json_events PRIVATE $<$<C_COMPILER_ID:GNU>:-fno-gnu-unique>)

if(CMAKE_C_COMPILER_TARGET MATCHES wasm)
  include(scripts/install/web.cmake)
  return()
endif()

find_package(Threads REQUIRED)
find_package(SQLite3 REQUIRED)

# add_dependency(LIST HEADER [LIBRARY]). Each needs a notice in scripts/install/notices.py.
function(add_dependency list header)
  find_path(folder_of_${header} ${header} REQUIRED)
  include_directories(SYSTEM ${folder_of_${header}})
  foreach(library ${ARGN})
    if(LRUBLOOM_STANDALONE)
      set(library lib${library}.a)
    endif()
    find_library(path_of_${library} ${library} REQUIRED)
    set(${list} ${${list}} ${path_of_${library}} PARENT_SCOPE)
  endforeach()
endfunction()

add_dependency(dependencies bzlib.h bz2)
add_dependency(dependencies jansson.h jansson)
add_dependency(dependencies lzma.h lzma)
add_dependency(dependencies openssl/sha.h crypto)
add_dependency(dependencies rapidjson/reader.h)
add_dependency(dependencies xxhash.h)
add_dependency(dependencies zlib.h z)
add_dependency(dependencies zstd.h zstd)
add_dependency(network_dependencies hiredis/hiredis.h hiredis)
add_dependency(network_dependencies openssl/ssl.h ssl)
include_directories(SYSTEM ${SQLite3_INCLUDE_DIRS})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ext/*.c)
file(GLOB_RECURSE api_sources CONFIGURE_DEPENDS ext/api/*.c)
list(APPEND api_sources "${PROJECT_SOURCE_DIR}/ext/lrubloom.c")
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS ext/command/*.c)
list(REMOVE_ITEM core_sources ${api_sources} ${command_sources})
list(FILTER core_sources EXCLUDE REGEX "/ext/web/[^/]*$")

# The core knows nothing of SQLite.
add_library(core STATIC ${core_sources} $<TARGET_OBJECTS:json_events>)
target_link_libraries(core PUBLIC ${dependencies} Threads::Threads m)

# Only the commands open sockets.
list(FILTER command_sources EXCLUDE REGEX "ext/command/(advise|capture)\\.c$")
add_library(command STATIC ${command_sources})
target_link_libraries(command PUBLIC ${network_dependencies} core)
foreach(name advise capture)
  add_executable(lrubloom-${name} ext/command/${name}.c)
  target_link_libraries(lrubloom-${name} PRIVATE command)
endforeach()

if(APPLE)
  include(scripts/install/macos.cmake)
  return()
endif()

add_library(lrubloom MODULE ${api_sources})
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

# A standalone build is for shipping, so it is stripped. streams.c and hypot.c say why they wrap.
if(LRUBLOOM_STANDALONE)
  foreach(target lrubloom lrubloom-advise lrubloom-capture)
    target_sources(${target} PRIVATE scripts/install/hypot.c)
    target_link_options(${target} PRIVATE LINKER:--wrap=hypot,--no-undefined -s)
  endforeach()
  set(wrap_streams -Wl,--wrap=stdin,--wrap=stdout,--wrap=stderr)
  target_sources(lrubloom PRIVATE scripts/install/streams.c)
  target_sources(lrubloom_objects PRIVATE scripts/install/streams.c)
  target_link_options(lrubloom PRIVATE ${wrap_streams})
  set(linked_in ${dependencies} ${wrap_streams})
endif()

# Our names have no prefix, so the static library is one object in which all but one are local.
# Common symbols (-d) and C++ section groups must be resolved before they can be made local.
add_custom_command(
  OUTPUT lrubloom.o
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,-d,--force-group-allocation -o lrubloom.o
          $<TARGET_OBJECTS:lrubloom_objects> $<TARGET_FILE:core> ${linked_in}
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=sqlite3_lrubloom_init lrubloom.o
  DEPENDS lrubloom_objects $<TARGET_OBJECTS:lrubloom_objects> core
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(lrubloom_static STATIC lrubloom.o)
set_target_properties(lrubloom_static PROPERTIES OUTPUT_NAME lrubloom LINKER_LANGUAGE C)

include(scripts/install/install.cmake)

enable_testing()
add_subdirectory(tests)
add_subdirectory(scripts/benchmarks)

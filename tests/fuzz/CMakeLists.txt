# Each fuzz_NAME.c is a libFuzzer target, which scripts/fuzz builds with clang and runs.
# Other builds can only compile them, which is enough for the linters.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_library(fuzz_reading STATIC EXCLUDE_FROM_ALL reading.c)
target_link_libraries(fuzz_reading PUBLIC core)
target_include_directories(fuzz_reading PUBLIC ..)

# This check needs the C++ runtime, which nothing here is linked with.
if(LRUBLOOM_SANITIZE MATCHES "fuzzer")
  target_compile_options(json_events PRIVATE -fno-sanitize=function)
endif()

foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  if(LRUBLOOM_SANITIZE MATCHES "fuzzer")
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT EXCLUDE_FROM_ALL ${source})
    add_dependencies(test_programs ${name})
  endif()
  target_link_libraries(${name} PRIVATE fuzz_reading)
endforeach()

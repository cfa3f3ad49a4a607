# A file in unit/ or sql/ whose name starts with test_ is a test. scripts/test builds and runs them.
add_custom_target(test_programs)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(${name} PRIVATE core)
  add_dependencies(test_programs ${name})
  add_test(NAME unit/${name} COMMAND ${name})
endforeach()

# The shell is not built with the sanitizers, so the harness preloads their runtime into it.
if(LRUBLOOM_SANITIZE MATCHES "address|thread")
  string(SUBSTRING ${CMAKE_MATCH_0} 0 1 initial)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${initial}san.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

file(GLOB sql_tests CONFIGURE_DEPENDS sql/test_*.py)
foreach(source ${sql_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME sql/${name} COMMAND python3 -B ${source})
  set_tests_properties(sql/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900 ENVIRONMENT
                       "LRUBLOOM_BUILD=${PROJECT_BINARY_DIR};LRUBLOOM_PRELOAD=${runtime}")
endforeach()

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/fuzz)
  add_subdirectory(fuzz)
endif()

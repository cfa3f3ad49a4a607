# A file in unit/, host/ or sql/ whose name starts with test_ is a test. scripts/test builds and runs them.
add_custom_target(test_programs)

function(add_c_tests folder library)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/test_*.c)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${source})
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name} PRIVATE ${library})
    add_dependencies(test_programs ${name})
    add_test(NAME ${folder}/${name} COMMAND ${name} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 900)
  endforeach()
endfunction()

add_c_tests(unit core)
add_c_tests(host lrubloom_objects)
foreach(function malloc calloc realloc free pthread_create)
  target_link_options(test_faults PRIVATE LINKER:--wrap=${function})
endforeach()
target_compile_definitions(test_load PRIVATE LIBRARY="$<TARGET_FILE:lrubloom>")
file(GLOB fault_scripts CONFIGURE_DEPENDS host/scripts/*.sql)
foreach(script ${fault_scripts})
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME host/faults/${name} COMMAND test_faults ${script}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(host/faults/${name} PROPERTIES TIMEOUT 900)
endforeach()

# The shell is not built with the sanitizers, so the harness preloads their runtime into it.
if(LRUBLOOM_SANITIZE MATCHES "address|thread")
  string(SUBSTRING ${CMAKE_MATCH_0} 0 1 initial)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${initial}san.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

set(environment PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR} LRUBLOOM_BUILD=${PROJECT_BINARY_DIR}
                LRUBLOOM_PRELOAD=${runtime})
file(GLOB sql_tests CONFIGURE_DEPENDS sql/test_*.py)
foreach(source ${sql_tests})
  get_filename_component(name ${source} NAME_WE)
  add_test(NAME sql/${name} COMMAND python3 -B ${source})
  set_tests_properties(sql/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900
                       ENVIRONMENT "${environment}")
endforeach()

add_subdirectory(fuzz)

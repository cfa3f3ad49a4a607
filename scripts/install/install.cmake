# What `cmake --install` lays out and scripts/package packs. The layout is the same under every
# prefix, since the commands find the library and the SQL by their own position in it.
set(staging ${PROJECT_BINARY_DIR}/staging)
file(MAKE_DIRECTORY ${staging})

function(install_link folder name target)
  file(CREATE_LINK ${target} ${staging}/${name} SYMBOLIC)
  install(FILES ${staging}/${name} DESTINATION ${folder})
endfunction()

# `.load lrubloom` asks the dynamic loader for lrubloom.so. ldconfig passes over files whose names
# do not begin with "lib", but lists the others by their SONAME.
target_link_options(lrubloom PRIVATE LINKER:-soname,lrubloom.so)
install(FILES $<TARGET_FILE:lrubloom> DESTINATION lib RENAME liblrubloom.so)
install_link(lib lrubloom.so liblrubloom.so)

install(TARGETS lrubloom_static ARCHIVE DESTINATION lib)
install(FILES ext/lrubloom.h DESTINATION include)
if(NOT LRUBLOOM_STANDALONE)
  list(JOIN dependencies " " pkg_config_libraries)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/lrubloom.pc.in ${staging}/lrubloom.pc @ONLY)
install(FILES ${staging}/lrubloom.pc DESTINATION lib/pkgconfig)

# share/lrubloom is a part of the checkout, so that the SQL's relative paths hold in both.
install(DIRECTORY sql DESTINATION share/lrubloom)
install(DIRECTORY tests/fixtures/lab DESTINATION share/lrubloom/tests/fixtures)
install(FILES scripts/command.sh DESTINATION share/lrubloom/scripts)
install(PROGRAMS scripts/report scripts/advise DESTINATION share/lrubloom/scripts)
install_link(bin lrubloom-report ../share/lrubloom/scripts/report)

# Version 0.1.0 put a link here, which an install over it must not write through.
install(CODE [[file(REMOVE "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/bin/lrubloom-advise")]])
install(TARGETS lrubloom-advise lrubloom-capture RUNTIME DESTINATION bin)

# scripts/package writes these, for the libraries that it links in.
install(FILES ${PROJECT_BINARY_DIR}/NOTICES.txt DESTINATION share/lrubloom OPTIONAL)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/lrubloom)
install(DIRECTORY docs DESTINATION share/doc/lrubloom PATTERN node_modules EXCLUDE)
install(SCRIPT ${CMAKE_CURRENT_LIST_DIR}/announce.cmake)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The lrubloom project")
set(CPACK_SYSTEM_NAME linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "sqlite3 (>= 3.40.1)")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_PACKAGE_DESCRIPTION
    "A loadable extension, its static library, and the commands lrubloom-advise,
lrubloom-capture and lrubloom-report.")
include(CPack)

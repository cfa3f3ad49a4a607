# On macOS there are the extension and the two commands. The static library, the packages and the
# tests need a linker for ELF.
add_library(lrubloom SHARED ${api_sources})
target_link_libraries(lrubloom PRIVATE core)
set_target_properties(lrubloom PROPERTIES PREFIX "")
install(TARGETS lrubloom lrubloom-advise lrubloom-capture)

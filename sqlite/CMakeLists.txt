# The target `sidekey_sqlite`: sidekey_sqlite.so, beside the command. It links no SQLite, so the
# linker refuses any call that would go past the host's.
set(root ${PROJECT_SOURCE_DIR})
add_library(sk_sql_hosted OBJECT $<TARGET_PROPERTY:sk_sql,SOURCES> ${root}/src/api/open.c)
set_target_properties(sk_sql_hosted PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # linted once is enough
target_compile_options(sk_sql_hosted PUBLIC "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/api.h\"")
target_include_directories(sk_sql_hosted SYSTEM PUBLIC ${sqlite3_INCLUDE_DIRS})
get_target_property(below sk_sql LINK_LIBRARIES)
list(REMOVE_ITEM below PkgConfig::sqlite3)
target_link_libraries(sk_sql_hosted PUBLIC ${below})

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sidekey_sqlite MODULE ${sources})
target_link_libraries(sidekey_sqlite PRIVATE sk_sql_hosted)
sidekey_export(sidekey_sqlite exports.map)
# SQLite would unload it with each connection, and with it what libraries keep for the process.
target_link_options(sidekey_sqlite PRIVATE LINKER:--no-undefined,-z,nodelete)
set_target_properties(sidekey_sqlite PROPERTIES PREFIX ""
                                                LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

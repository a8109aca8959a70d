# The foreign data wrapper. It holds the library, so a server needs only these three files.
find_program(PG_CONFIG pg_config)
foreach(setting includedir-server pkglibdir sharedir version)
  execute_process(COMMAND ${PG_CONFIG} --${setting} OUTPUT_VARIABLE pg_${setting}
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endforeach()
string(REGEX MATCH "[0-9]+" major "${pg_version}")
if(NOT EXISTS "${pg_includedir-server}/postgres.h" OR NOT major EQUAL 15)
  sidekey_missing(POSTGRES "the server headers of PostgreSQL 15, which pg_config did not find")
endif()
set(POSTGRES_MAJOR ${major} CACHE INTERNAL "")
set(POSTGRES_PKGLIBDIR ${pg_pkglibdir} CACHE INTERNAL "")
set(POSTGRES_SHAREDIR ${pg_sharedir} CACHE INTERNAL "")

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sidekey_fdw MODULE ${sources})
target_include_directories(sidekey_fdw SYSTEM PRIVATE ${pg_includedir-server})
target_compile_options(sidekey_fdw PRIVATE -fno-strict-aliasing -fwrapv) # as its headers expect
target_link_libraries(sidekey_fdw PRIVATE sk_api)
sidekey_export(sidekey_fdw exports.map)
set_target_properties(sidekey_fdw PROPERTIES PREFIX "" C_VISIBILITY_PRESET default)

configure_file(sidekey_fdw.control . COPYONLY)
configure_file(sidekey_fdw--0.1.sql . COPYONLY)

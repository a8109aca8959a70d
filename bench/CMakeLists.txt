if(NOT SIDEKEY_DEVELOP)
  return()
endif()

# Both contestants are linked as shared libraries, and reached through their public headers alone.
file(GLOB sources CONFIGURE_DEPENDS embedded/*.c)
add_executable(bench_embedded ${sources})
target_link_libraries(bench_embedded PRIVATE sidekey PkgConfig::sqlite3)

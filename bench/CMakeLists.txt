if(NOT SIDEKEY_DEVELOP)
  return()
endif()

# Both contestants are linked as shared libraries, and reached through their public headers alone.
file(GLOB sources CONFIGURE_DEPENDS embedded/*.c)
add_executable(bench_embedded ${sources})
target_link_libraries(bench_embedded PRIVATE sidekey PkgConfig::sqlite3)

add_executable(bench_hot hot/main.c)
target_link_libraries(bench_hot PRIVATE sidekey m)

file(GLOB sources CONFIGURE_DEPENDS hbase/c/*.c)
add_executable(bench_hbase ${sources})
target_link_libraries(bench_hbase PRIVATE sidekey Threads::Threads)

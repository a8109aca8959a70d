pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# NAME_test.c is a program, and so is a folder NAME_test/.
function(test_programs folder)
  file(GLOB programs CONFIGURE_DEPENDS ${folder}/*_test.c ${folder}/*_test)
  foreach(program ${programs})
    get_filename_component(name ${program} NAME_WE)
    file(GLOB sources CONFIGURE_DEPENDS ${program}/*.c)
    if(NOT sources)
      set(sources ${program})
    endif()
    add_executable(${name} ${sources})
    target_include_directories(${name} PRIVATE .)
    target_link_libraries(${name} PRIVATE ${ARGN} PkgConfig::cmocka)
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES LABELS ${folder} TIMEOUT 900)
  endforeach()
endfunction()

# Tests in unit/LAYER see that layer and those below it.
foreach(layer base core io store catalog search index sql server)
  test_programs(unit/${layer} sk_${layer})
endforeach()

# Tests in api/ call the public API, and reach below it only to stage faults.
file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support})
target_include_directories(test_support PRIVATE .)
target_link_libraries(test_support PUBLIC sk_api PkgConfig::cmocka)
test_programs(api test_support)
pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq)
target_link_libraries(property_test PRIVATE PkgConfig::libpq)

# Tests in hbase/ run the HBase store against the cluster that $SIDEKEY_TEST_HBASE names.
test_programs(hbase sk_store)
target_link_libraries(adopt_test PRIVATE test_support)
target_link_libraries(spread_test PRIVATE test_support)

add_subdirectory(sim)
if(SIDEKEY_COPROCESSOR)
  add_subdirectory(fuzz)
endif()

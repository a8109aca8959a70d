# The simulator has its own copy of the files that ask which rules to keep, so that it can switch
# one off. Coming first on the link line, they stand in for those in the libraries.
file(GLOB_RECURSE ruled CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/index/*.c)
file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(simulate|sim_test)\\.c$")

add_library(simulator OBJECT ${sources} ${ruled})
target_compile_definitions(simulator PUBLIC SK_SIMULATION
  PRIVATE SIMULATE_PATH="${CMAKE_CURRENT_BINARY_DIR}/simulate")
target_link_libraries(simulator PUBLIC sk_api)

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE simulator)

add_executable(sim_test sim_test.c)
target_link_libraries(sim_test PRIVATE simulator PkgConfig::cmocka)
add_test(NAME sim_test COMMAND sim_test)
set_tests_properties(sim_test PROPERTIES LABELS sim TIMEOUT 900)

# The simulator has its own copy of src/index, in which a rule of the protocol can be switched off.
# Coming first on the link line, it stands in for the library's.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/index/*.c)
add_library(simulated_index OBJECT ${sources})
target_compile_definitions(simulated_index PUBLIC SK_SIMULATION)
target_link_libraries(simulated_index PUBLIC sk_api)
set_target_properties(simulated_index PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # lint it only once

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/(simulate|sim_test)\\.c$")
add_library(simulator OBJECT ${sources})
target_compile_definitions(simulator PRIVATE SIMULATE_PATH="${CMAKE_CURRENT_BINARY_DIR}/simulate")
target_link_libraries(simulator PUBLIC simulated_index)
target_sources(simulator INTERFACE $<TARGET_OBJECTS:simulated_index>)

add_executable(simulate simulate.c)
target_link_libraries(simulate PRIVATE simulator)

add_executable(sim_test sim_test.c)
target_link_libraries(sim_test PRIVATE simulator PkgConfig::cmocka)
add_test(NAME sim_test COMMAND sim_test)
set_tests_properties(sim_test PROPERTIES LABELS sim TIMEOUT 900)

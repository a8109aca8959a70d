add_library(fuzz_target OBJECT hook_fuzz.c inputs.c ${PROJECT_SOURCE_DIR}/src/server/jni.c)
target_include_directories(fuzz_target PUBLIC ..)
target_link_libraries(fuzz_target PUBLIC sk_server jni)

add_executable(hook_seeds seeds.c)
target_link_libraries(hook_seeds PRIVATE fuzz_target)
add_test(NAME hook_seeds COMMAND hook_seeds)
set_tests_properties(hook_seeds PROPERTIES LABELS fuzz TIMEOUT 900)

# It needs clang, and the flags that `make fuzz` sets.
add_executable(hook_fuzz EXCLUDE_FROM_ALL)
target_link_libraries(hook_fuzz PRIVATE fuzz_target -fsanitize=fuzzer)

# cmake -S . -B build -DCMAKE_PREFIX_PATH=WHERE_SIDEKEY_IS && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(orders LANGUAGES C)

find_package(sidekey 0.1 REQUIRED)
add_executable(orders orders.c)
target_link_libraries(orders PRIVATE sidekey::sidekey)

cmake_minimum_required(VERSION 3.20)
project(sidekey VERSION 0.1.0 LANGUAGES C)

option(SIDEKEY_DEVELOP "Also build the tests and benchmarks, and fail on warnings" OFF)
option(SIDEKEY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(SIDEKEY_DAEMON "Also build sidekey-serve, with ZooKeeper, librdkafka and libmicrohttpd" ON)
option(SIDEKEY_COPROCESSOR "Also build the jars for HBase and Spark, which need a JDK and Maven" ON)
option(SIDEKEY_POSTGRES "Also build the foreign data wrapper, which needs PostgreSQL's headers" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O2 -g") # assertions stay on

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -Wformat=2 -Wno-format-truncation -Wno-missing-field-initializers
                    -Wno-unknown-warning-option -fno-semantic-interposition)
if(SIDEKEY_DEVELOP)
  add_compile_options(-Werror)
endif()
if(SIDEKEY_SANITIZE)
  set(CMAKE_C_FLAGS_RELWITHDEBINFO "-O1 -g")
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/functions.cmake)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
sidekey_need(ALL lmdb sqlite3 jansson libxxhash libutf8proc libedit libprotobuf-c expat zlib
             libcurl libsasl2 krb5-gssapi libssl)

# HBase's messages. The generated code stays in the build folder.
find_program(PROTOC_C protoc-c)
if(NOT PROTOC_C)
  sidekey_missing(ALL "protoc-c, protobuf-c's compiler")
endif()
file(GLOB protos CONFIGURE_DEPENDS src/store/hbase/*.proto)
set(generated ${PROJECT_BINARY_DIR}/generated)
list(TRANSFORM protos REPLACE ".*/(.+)\\.proto" "${generated}/\\1.pb-c.c" OUTPUT_VARIABLE sources)
list(TRANSFORM sources REPLACE "c$" "h" OUTPUT_VARIABLE headers)
file(MAKE_DIRECTORY ${generated})
add_custom_command(OUTPUT ${sources} ${headers} DEPENDS ${protos}
  COMMAND ${PROTOC_C} -I${PROJECT_SOURCE_DIR}/src/store/hbase --c_out=${generated} ${protos})
add_library(sk_messages STATIC ${sources} ${headers})
target_include_directories(sk_messages SYSTEM PUBLIC ${generated})
target_link_libraries(sk_messages PUBLIC PkgConfig::libprotobuf-c)

# A layer is a folder of src/. It links only to the layers named here, so dependencies point one way.
function(layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.c)
  list(FILTER sources EXCLUDE REGEX "/jni\\.c$") # coprocessor/ builds that
  add_library(sk_${name} STATIC ${sources})
  target_include_directories(sk_${name} PUBLIC include src)
  target_link_libraries(sk_${name} PUBLIC ${ARGN})
  set(layers ${layers} sk_${name} PARENT_SCOPE)
endfunction()

layer(base)
layer(core sk_base m)
layer(io sk_base Threads::Threads ${CMAKE_DL_LIBS}) # it loads libcurl when first needed
target_include_directories(sk_io PRIVATE ${libcurl_INCLUDE_DIRS})
layer(store sk_core sk_io sk_messages PkgConfig::lmdb PkgConfig::expat PkgConfig::zlib
      PkgConfig::jansson)
# It loads these three when a cluster first asks for Kerberos or TLS.
target_include_directories(sk_store SYSTEM PRIVATE ${libsasl2_INCLUDE_DIRS}
                           ${krb5-gssapi_INCLUDE_DIRS} ${libssl_INCLUDE_DIRS})
layer(catalog sk_store)
layer(search sk_catalog)
layer(index sk_search)
layer(query sk_search)
layer(sql sk_index sk_query PkgConfig::sqlite3)
layer(health sk_index sk_query)
layer(api sk_sql sk_health)

list(TRANSFORM layers REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
add_library(sidekey SHARED ${objects})
target_include_directories(sidekey PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(sidekey PRIVATE sk_api)
set_target_properties(sidekey PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
sidekey_export(sidekey src/api/exports.map)

add_subdirectory(sqlite)

# The command holds the library, so it runs anywhere.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.c)
list(FILTER sources EXCLUDE REGEX "/cli/main\\.c$")
add_library(sk_cli STATIC ${sources})
target_include_directories(sk_cli PUBLIC cli)
target_link_libraries(sk_cli PUBLIC sk_api PkgConfig::libedit PkgConfig::libutf8proc)
add_executable(sidekey_cli cli/main.c)
target_link_libraries(sidekey_cli PRIVATE sk_cli)
set_target_properties(sidekey_cli PROPERTIES OUTPUT_NAME sidekey)

# `sidekey serve` runs a program of its own, so that nothing else loads these libraries.
if(SIDEKEY_DAEMON)
  sidekey_need(DAEMON rdkafka libcrypto libmicrohttpd)
  find_library(ZOOKEEPER zookeeper_mt)
  if(NOT ZOOKEEPER)
    sidekey_missing(DAEMON "ZooKeeper's C client")
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS daemon/*.c)
  include(daemon/web/page.cmake)
  add_executable(sidekey-serve ${sources})
  target_include_directories(sidekey-serve PRIVATE daemon)
  target_link_libraries(sidekey-serve PRIVATE sk_cli ${ZOOKEEPER} PkgConfig::rdkafka
                                              PkgConfig::libcrypto PkgConfig::libmicrohttpd)
  add_dependencies(sidekey_cli sidekey-serve)
endif()

if(SIDEKEY_POSTGRES)
  add_subdirectory(postgres)
endif()

# What runs inside region servers is no part of the library.
layer(server sk_catalog)
if(SIDEKEY_COPROCESSOR)
  add_subdirectory(coprocessor)
  if(NOT SIDEKEY_SANITIZE) # a JVM cannot load sanitized code
    add_subdirectory(spark)
  endif()
endif()

add_subdirectory(packaging)
add_subdirectory(bench)
if(SIDEKEY_DEVELOP)
  enable_testing()
  add_subdirectory(tests)
endif()

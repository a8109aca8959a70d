# The target `coprocessor`: sidekey-coprocessor.jar, beside the command, with its native library.
find_program(JAVAC javac)
find_program(MAVEN mvn)
if(NOT JAVAC OR NOT MAVEN)
  sidekey_missing(COPROCESSOR "a JDK and Maven")
endif()
file(REAL_PATH ${JAVAC} javac)
get_filename_component(jdk ${javac}/../.. ABSOLUTE)
find_path(JNI_INCLUDE jni.h HINTS ${jdk}/include ENV JAVA_HOME PATH_SUFFIXES include REQUIRED)
add_library(jni INTERFACE)
target_include_directories(jni SYSTEM INTERFACE ${JNI_INCLUDE} ${JNI_INCLUDE}/linux)

set(root ${PROJECT_SOURCE_DIR})
add_library(sidekey_hook MODULE ${root}/src/server/jni.c)
target_link_options(sidekey_hook PRIVATE
  LINKER:--as-needed,--no-undefined,--gc-sections,--strip-debug,-z,noexecstack
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(sidekey_hook PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(SIDEKEY_SANITIZE)
  # A JVM cannot load sanitized code, so the layers that the library draws on are compiled again.
  add_library(sk_unsanitized STATIC)
  foreach(layer base core catalog server)
    target_sources(sk_unsanitized PRIVATE $<TARGET_PROPERTY:sk_${layer},SOURCES>)
  endforeach()
  target_include_directories(sk_unsanitized PUBLIC ${root}/include ${root}/src)
  target_compile_options(sk_unsanitized PUBLIC -fno-sanitize=all)
  target_link_options(sk_unsanitized PUBLIC -fno-sanitize=all)
  target_link_libraries(sk_unsanitized PUBLIC PkgConfig::jansson m)
  target_link_libraries(sidekey_hook PRIVATE sk_unsanitized jni)
else()
  target_link_libraries(sidekey_hook PRIVATE sk_server jni)
endif()

string(REPLACE x86_64 amd64 arch ${CMAKE_SYSTEM_PROCESSOR}) # as Java's os.arch
file(GLOB java CONFIGURE_DEPENDS src/sidekey/hbase/*.java)
set(jar ${PROJECT_BINARY_DIR}/sidekey-coprocessor.jar)
add_custom_command(OUTPUT ${jar}
  DEPENDS sidekey_hook ${java} ${jansson_LINK_LIBRARIES} pom.xml LICENSE.jansson
          ${CMAKE_CURRENT_SOURCE_DIR}/package # by its path, as CPack has a target of that name
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package ${jar} ${PROJECT_VERSION} ${arch}
          $<TARGET_FILE:sidekey_hook> ${jansson_LINK_LIBRARIES}
  VERBATIM)
add_custom_target(coprocessor ALL DEPENDS ${jar})

# The target `spark`: sidekey-spark.jar, beside the command, with its native library.
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(sidekey_spark MODULE ${sources})
target_link_libraries(sidekey_spark PRIVATE sk_api jni)
target_link_options(sidekey_spark PRIVATE
  LINKER:--as-needed,--no-undefined,--gc-sections,--strip-debug,-z,noexecstack)
sidekey_export(sidekey_spark ../coprocessor/exports.map)
# The libraries that come with it are unpacked beside it.
set_target_properties(sidekey_spark PROPERTIES BUILD_RPATH "$ORIGIN")

string(REPLACE x86_64 amd64 arch ${CMAKE_SYSTEM_PROCESSOR}) # as Java's os.arch
file(GLOB java CONFIGURE_DEPENDS src/sidekey/spark/*.java)
set(jar ${PROJECT_BINARY_DIR}/sidekey-spark.jar)
set(bundled ${jansson_LINK_LIBRARIES} ${libprotobuf-c_LINK_LIBRARIES})
add_custom_command(OUTPUT ${jar}
  DEPENDS sidekey_spark ${java} ${bundled} pom.xml LICENSE.protobuf-c
          ${CMAKE_CURRENT_SOURCE_DIR}/package
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package ${jar} ${PROJECT_VERSION} ${arch}
          $<TARGET_FILE:sidekey_spark> ${bundled}
  VERBATIM)
add_custom_target(spark ALL DEPENDS ${jar})

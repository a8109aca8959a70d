# The Debian packages, which `cpack` makes in packages/ under the build folder. dpkg-shlibdeps finds
# the libraries that each links. Those that are loaded when first needed are listed here.
set(loaded libcurl4 libsasl2-2 libsasl2-modules-gssapi-mit libgssapi-krb5-2 libssl3)
set(same "(= ${PROJECT_VERSION})")

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The Sidekey project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Secondary indexes for Apache HBase")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
                                                GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)

# package(COMPONENT NAME DESCRIPTION [DEPENDS ...] [RECOMMENDS ...] [SUGGESTS ...] [CONTROL FILE...])
macro(package component name description)
  cmake_parse_arguments(given "" "" "DEPENDS;RECOMMENDS;SUGGESTS;CONTROL" ${ARGN})
  string(TOUPPER CPACK_DEBIAN_${component} own)
  set(${own}_PACKAGE_NAME ${name})
  set(${own}_DESCRIPTION "${description}")
  foreach(field DEPENDS RECOMMENDS SUGGESTS)
    list(JOIN given_${field} ", " ${own}_PACKAGE_${field})
  endforeach()
  list(TRANSFORM given_CONTROL PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/debian/
       OUTPUT_VARIABLE ${own}_PACKAGE_CONTROL_EXTRA)
  install(FILES debian/copyright DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/${name}
          COMPONENT ${component})
endmacro()

set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
package(library libsidekey0 "The C library." DEPENDS tzdata RECOMMENDS ${loaded})
file(CONFIGURE OUTPUT shlibs CONTENT "libsidekey 0 libsidekey0 (>= ${PROJECT_VERSION})\n")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${here}/shlibs)
package(development libsidekey-dev "The header, and files for pkg-config and CMake."
        DEPENDS "libsidekey0 ${same}")
package(command sidekey "The command, with the coprocessor and the manual."
        DEPENDS tzdata ${loaded} SUGGESTS sidekey-serve)
package(sqlite sidekey-sqlite "The loadable extension for SQLite."
        DEPENDS tzdata RECOMMENDS ${loaded} SUGGESTS sqlite3)
if(SIDEKEY_DAEMON)
  package(daemon sidekey-serve "The daemon for asynchronous indexes, with its systemd unit."
          DEPENDS "sidekey ${same}" CONTROL postinst prerm)
endif()
if(SIDEKEY_POSTGRES)
  package(postgresql postgresql-${POSTGRES_MAJOR}-sidekey "The foreign data wrapper for PostgreSQL."
          DEPENDS postgresql-${POSTGRES_MAJOR} tzdata RECOMMENDS ${loaded})
endif()
if(TARGET spark) # dpkg-shlibdeps does not look into a jar
  package(spark sidekey-spark "The Spark job that builds and verifies indexes."
          DEPENDS libexpat1 zlib1g tzdata RECOMMENDS ${loaded})
endif()

include(CPack)

# What `cmake --install` puts where. Each component is also a Debian package: see debian.cmake.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(root ${PROJECT_SOURCE_DIR})
set(here ${CMAKE_CURRENT_BINARY_DIR})

# The command finds the daemon and the jars beside itself, as in the build folder. So they share a
# folder, and bin/ has a link.
set(private lib/sidekey)

# Installs NAME.in as NAME, filled in with what is known only then, such as the prefix.
function(install_template name folder component)
  configure_file(template.cmake.in ${name}.cmake @ONLY)
  install(SCRIPT ${here}/${name}.cmake COMPONENT ${component})
endfunction()

# Installs what `sidekey generate WHAT` prints.
function(install_generated what folder name)
  add_custom_command(OUTPUT ${what} COMMAND sidekey_cli generate ${what} > ${what}
                     DEPENDS sidekey_cli)
  add_custom_target(sidekey_${what} ALL DEPENDS ${what})
  install(FILES ${here}/${what} DESTINATION ${folder} RENAME ${name} COMPONENT command)
endfunction()

install(TARGETS sidekey EXPORT sidekey LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sidekey)
write_basic_package_version_file(sidekeyConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT sidekey NAMESPACE sidekey:: FILE sidekeyConfig.cmake DESTINATION ${package_folder}
        COMPONENT development)
install(FILES ${here}/sidekeyConfigVersion.cmake DESTINATION ${package_folder}
        COMPONENT development)
install(FILES ${root}/include/sidekey.h TYPE INCLUDE COMPONENT development)
install_template(sidekey.pc ${CMAKE_INSTALL_LIBDIR}/pkgconfig development)

file(RELATIVE_PATH command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_PREFIX}/${private}/sidekey)
file(CREATE_LINK ${command} ${here}/sidekey SYMBOLIC)
install(TARGETS sidekey_cli DESTINATION ${private} COMPONENT command)
install(FILES ${here}/sidekey TYPE BIN COMPONENT command)
install_generated(man ${CMAKE_INSTALL_MANDIR}/man1 sidekey.1)
install_generated(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions sidekey)
install(PROGRAMS ${root}/scripts/demo ${root}/scripts/orders
        DESTINATION ${CMAKE_INSTALL_DATADIR}/sidekey COMPONENT command)
install(FILES ${root}/README.md ${root}/LICENSE TYPE DOC COMPONENT command)
install(DIRECTORY ${root}/docs ${root}/examples TYPE DOC COMPONENT command
        PATTERN __pycache__ EXCLUDE)
if(SIDEKEY_COPROCESSOR)
  install(FILES ${PROJECT_BINARY_DIR}/sidekey-coprocessor.jar DESTINATION ${private}
          COMPONENT command)
endif()

if(SIDEKEY_DAEMON)
  install(TARGETS sidekey-serve DESTINATION ${private} COMPONENT daemon)
  install_template(sidekey.service lib/systemd/system daemon)
endif()

# It lies where the dynamic linker looks, so that SQLite can load it by its name alone.
install(TARGETS sidekey_sqlite DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT sqlite)

# PostgreSQL's folders, as they would be if the prefix were /usr.
if(SIDEKEY_POSTGRES)
  string(REGEX REPLACE "^/(usr/)?(.*)" "\\2" modules ${POSTGRES_PKGLIBDIR})
  string(REGEX REPLACE "^/(usr/)?(.*)" "\\2/extension" extensions ${POSTGRES_SHAREDIR})
  file(GLOB scripts CONFIGURE_DEPENDS ${root}/postgres/*.control ${root}/postgres/*.sql)
  install(TARGETS sidekey_fdw DESTINATION ${modules} COMPONENT postgresql)
  install(FILES ${scripts} DESTINATION ${extensions} COMPONENT postgresql)
endif()

if(TARGET spark)
  install(FILES ${PROJECT_BINARY_DIR}/sidekey-spark.jar DESTINATION ${private} COMPONENT spark)
endif()

include(debian.cmake)

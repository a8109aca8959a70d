# What several of the CMakeLists.txt call.

# sidekey_missing(PART WHAT) stops, and says how to build without the part that needs WHAT. PART is
# an option without its SIDEKEY_, or ALL for what no build can do without.
function(sidekey_missing part what)
  set(advice "On Debian or Ubuntu, `make deps` installs what is missing.")
  if(NOT part STREQUAL "ALL")
    string(APPEND advice "\nOr leave that part out:\n  make ${part}=OFF\n"
                         "which for CMake is -DSIDEKEY_${part}=OFF.")
  endif()
  message(FATAL_ERROR "The build needs ${what}.\n${advice}")
endfunction()

# sidekey_need(PART PACKAGE...) defines PkgConfig::PACKAGE for each.
macro(sidekey_need part)
  set(lacking)
  foreach(package ${ARGN})
    pkg_check_modules(${package} QUIET IMPORTED_TARGET ${package})
    if(NOT ${package}_FOUND)
      list(APPEND lacking ${package})
    endif()
  endforeach()
  if(lacking)
    list(JOIN lacking ", " lacking)
    sidekey_missing(${part} "the development files of ${lacking}, which pkg-config did not find")
  endif()
endmacro()

# sidekey_export(TARGET MAP) hides every symbol that the linker's version script does not list.
function(sidekey_export target map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${map})
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${map})
endfunction()

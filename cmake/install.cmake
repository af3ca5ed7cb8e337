# What `cmake --install` copies. Nothing in it names the prefix, so the installed tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/package)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pixfuse)

# Hidden visibility does not reach a codec that is linked in from a static library.
target_link_options(pixfuse PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set_property(TARGET pixfuse APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)

# The names of the installed package serve under add_subdirectory too.
add_library(pixfuse::pixfuse ALIAS pixfuse)
add_library(pixfuse::static ALIAS pixfuse_static)
set_target_properties(pixfuse_static PROPERTIES EXPORT_NAME static)
foreach(dependency PNG::PNG JPEG::JPEG Threads::Threads m ${CMAKE_DL_LIBS})
  target_link_libraries(pixfuse_static INTERFACE $<INSTALL_INTERFACE:$<LINK_ONLY:${dependency}>>)
endforeach()

# Each library has a file of its own, so that only the static one's users need the codecs' development files.
foreach(library pixfuse pixfuse_static)
  install(TARGETS ${library} EXPORT ${library} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${library} NAMESPACE pixfuse:: DESTINATION ${package_dir} FILE ${library}_targets.cmake)
endforeach()
write_basic_package_version_file(${staging}/pixfuse-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/pixfuse-config.cmake ${staging}/pixfuse-config-version.cmake DESTINATION ${package_dir})

foreach(folder LIBDIR INCLUDEDIR)
  set(pc_${folder} ${CMAKE_INSTALL_${folder}})
  if(NOT IS_ABSOLUTE ${pc_${folder}})
    set(pc_${folder} \${prefix}/${pc_${folder}})
  endif()
endforeach()
file(RELATIVE_PATH pc_way_up ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX}/)
string(REGEX REPLACE "/$" "" pc_way_up ${pc_way_up})
configure_file(cmake/pixfuse.pc.in ${staging}/pixfuse.pc @ONLY)
install(FILES ${staging}/pixfuse.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(TARGETS pixfuse_command)
install(DIRECTORY include/pixfuse TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN *.py EXCLUDE PATTERN __pycache__ EXCLUDE PATTERN CMakeLists.txt EXCLUDE)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(WARNING "No man page or shell completion: a program writes them. Set CMAKE_CROSSCOMPILING_EMULATOR")
  return()
endif()
add_executable(pixfuse_fill_template cli/manual/fill_template.c cli/commands.c cli/help.c)
target_link_libraries(pixfuse_fill_template PRIVATE pixfuse_static)
string(TIMESTAMP date %Y-%m-%d UTC) # SOURCE_DATE_EPOCH, where that is set
foreach(name pixfuse.1 pixfuse.bash pixfuse.zsh pixfuse.fish)
  set(template ${PROJECT_SOURCE_DIR}/cli/manual/${name}.in)
  add_custom_command(OUTPUT ${staging}/${name} COMMAND pixfuse_fill_template ${template} ${staging}/${name} ${date}
                     DEPENDS pixfuse_fill_template ${template} VERBATIM)
  list(APPEND manual_files ${staging}/${name})
endforeach()
add_custom_target(pixfuse_manual ALL DEPENDS ${manual_files})
install(FILES ${staging}/pixfuse.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${staging}/pixfuse.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME pixfuse)
install(FILES ${staging}/pixfuse.zsh DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions RENAME _pixfuse)
install(FILES ${staging}/pixfuse.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)

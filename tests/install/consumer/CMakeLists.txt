# A user's project, in C or in C++ alone, that builds each of SOURCES against both installed libraries.
cmake_minimum_required(VERSION 3.18)
project(consumer LANGUAGES ${LANGUAGE})

find_package(pixfuse 0.1 REQUIRED)
if(TARGET PNG::PNG)
  message(FATAL_ERROR "The shared library's users should not need libpng's development files")
endif()
find_package(pixfuse REQUIRED COMPONENTS static)

foreach(source ${SOURCES})
  get_filename_component(name ${source} NAME_WE)
  set_source_files_properties(${source} PROPERTIES LANGUAGE ${LANGUAGE})
  add_executable(${name}-shared ${source})
  target_link_libraries(${name}-shared PRIVATE pixfuse::pixfuse)
  add_executable(${name}-static ${source})
  target_link_libraries(${name}-static PRIVATE pixfuse::static)
endforeach()

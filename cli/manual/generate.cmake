# Writes the man page and the completion scripts from what the command prints, so that neither can fall behind it.
#   cmake -DPIXFUSE=build/pixfuse -DVERSION=1.2.3 -DOUTPUT=FOLDER -P generate.cmake
cmake_minimum_required(VERSION 3.18)
string(REPLACE "|" ";" PIXFUSE "${PIXFUSE}")

# CMake's lists give a meaning to ; [ and ], so prose carries stand-ins for them until it is written.
function(protect variable)
  string(REPLACE ";" "<semicolon>" text "${${variable}}")
  string(REPLACE "[" "<open>" text "${text}")
  string(REPLACE "]" "<close>" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Fills in the template NAME.in from the caller's variables.
function(write name)
  file(READ ${CMAKE_CURRENT_LIST_DIR}/${name}.in text)
  string(CONFIGURE "${text}" text @ONLY)
  string(REPLACE "<semicolon>" ";" text "${text}")
  string(REPLACE "<open>" "[" text "${text}")
  string(REPLACE "<close>" "]" text "${text}")
  file(WRITE ${OUTPUT}/${name} "${text}")
endfunction()

# ask(VARIABLE WORD...): what `pixfuse WORD...` prints.
function(ask variable)
  execute_process(COMMAND ${PIXFUSE} ${ARGN} OUTPUT_VARIABLE text RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${PIXFUSE} ${ARGN} failed: ${status}")
  endif()
  protect(text)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# take(TEXT PATTERN VARIABLE...): one variable for each group. Text of another form stops the build.
function(take text pattern)
  if(NOT text MATCHES "${pattern}")
    message(FATAL_ERROR "cli/manual expected '${pattern}' in:\n${text}")
  endif()
  set(group 0)
  foreach(variable ${ARGN})
    math(EXPR group "${group} + 1")
    set(${variable} "${CMAKE_MATCH_${group}}" PARENT_SCOPE)
  endforeach()
endfunction()

# From lines of "  NAME  summary": the list LIST of the names, and LIST_NAME for each summary.
macro(take_summaries text list)
  string(REGEX MATCHALL "\n  [^\n]+" lines "${${text}}")
  foreach(line IN LISTS lines)
    take("${line}" "^\n  ([^ ]+) +(.+)" name summary)
    list(APPEND ${list} ${name})
    set(${list}_${name} "${summary}")
  endforeach()
endmacro()

ask(text --help)
take("${text}" "^pixfuse: ([^\n]+)\n\nusage: [^\n]+\n(.+)\nexamples:(\n(  [^\n]+\n)+)" purpose listing examples)
take_summaries(listing commands)
ask(listing ops)
take_summaries(listing stages)

foreach(command IN LISTS commands)
  ask(text ${command} --help)
  take("${text}" "^usage: ([^\n]+)\n\n(.+)\n\noptions:(.+)" usage_${command} details_${command} listing)
  string(REGEX MATCHALL "[^\n]+" lines "${listing}")
  foreach(line IN LISTS lines)
    take("${line}" "^ +(-(.), )?--([a-z0-9-]+) ([^ ]*) +(.+)" short letter option value help)
    list(APPEND options_${command} ${option})
    set(letter_${option} "${letter}")
    set(value_${option} "${value}")
    set(help_${option} "${help}")
  endforeach()
endforeach()

include(${CMAKE_CURRENT_LIST_DIR}/man_page.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/completion.cmake)

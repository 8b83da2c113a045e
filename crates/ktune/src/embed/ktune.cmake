# Written by `ktune embed --cmake`. Needs CMake 3.20.
#
# ktune_embed(<target> DATABASE <file> [KERNELS <file>...] [HEADER <name>] [ANY_SIZE] [DENY_STALE])
#
# Makes the header (kernels.h by default) available to <target>, and writes it again whenever
# the database or a kernel changes.
find_program(KTUNE ktune REQUIRED)

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

function(ktune_embed target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "ANY_SIZE;DENY_STALE" "DATABASE;HEADER" "KERNELS")
  if(NOT arg_DATABASE OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ktune_embed(<target> DATABASE <file> [KERNELS <file>...] "
                        "[HEADER <name>] [ANY_SIZE] [DENY_STALE])")
  endif()
  if(NOT arg_HEADER)
    set(arg_HEADER kernels.h)
  endif()
  set(flags "")
  if(arg_ANY_SIZE)
    list(APPEND flags --any-size)
  endif()
  if(arg_DENY_STALE)
    list(APPEND flags --deny-stale)
  endif()

  set(directory "${CMAKE_CURRENT_BINARY_DIR}/ktune/${target}")
  set(header "${directory}/${arg_HEADER}")
  cmake_path(GET header PARENT_PATH header_directory)
  cmake_path(ABSOLUTE_PATH arg_DATABASE)
  add_custom_command(
    OUTPUT "${header}"
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${header_directory}"
    COMMAND "${KTUNE}" embed --db "${arg_DATABASE}" -o "${header}" --depfile "${header}.d"
            ${flags} ${arg_KERNELS}
    DEPENDS "${arg_DATABASE}" "${KTUNE}"
    DEPFILE "${header}.d"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    COMMENT "Embedding tuned kernels in ${arg_HEADER}"
    VERBATIM)
  target_sources(${target} PRIVATE "${header}")
  target_include_directories(${target} PRIVATE "${directory}")
endfunction()

cmake_policy(POP)
